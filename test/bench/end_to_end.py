"""Every workload at its standard size: usher, kube-scheduler and the API server's ceiling."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import trial
from plan import PEER, Figures, Plan, Spoilt
from workloads import STANDARD_SIZES, WORKLOADS

TIMEOUT_SECONDS = 600
SERVER_CPU = "control_plane_cpu_ms_per_pod"
NO_CEILING = ("preemption", "unschedulable", "devices")  # They take other writes than a Binding and an Event a pod.


def _figures(course: trial.Course, scheduler: str) -> Figures:
    result = trial.run(course, scheduler)
    if result.problems:
        raise Spoilt(f"{scheduler} on {course.workload}: {result.problems[0]}")
    return result.figures


def _row(workload: str, usher: Figures, peer: Figures, ceiling: Figures | None = None) -> list[str]:
    def pair(key: str, decimals: int) -> str:
        return f"{usher[key]:.{decimals}f} / {peer[key]:.{decimals}f}"

    def with_ratio(key: str, decimals: int) -> str:
        return f"{pair(key, decimals)} = {usher[key] / peer[key]:.{decimals or 2}f}"

    return [workload, with_ratio("total_cpu_ms_per_pod", 2), with_ratio("peak_rss_mib", 0),
            pair("first_binding_s", 1), pair("last_binding_s", 1), pair("last_event_s", 1),
            f"{ceiling['last_event_s']:.1f}" if ceiling else "-",
            f"{ceiling['last_event_s'] / usher['last_event_s']:.0%}" if ceiling else "-",
            f"{usher[SERVER_CPU] / ceiling[SERVER_CPU]:.2f}" if ceiling else "-"]


def rows(plan: Plan) -> Iterator[list[str]]:
    yield ["usher / peer", "CPU a pod, ms", "Peak memory, MiB", "First binding, s", "Last binding, s", "Last Event, s",
           "Ceiling, s", "Pace", "Server's CPU"]
    for workload in WORKLOADS:
        course = trial.Course(workload, *map(plan.size, STANDARD_SIZES[workload]), TIMEOUT_SECONDS)
        rivals = [plan.scheduler, PEER, *([] if workload in NO_CEILING else ["limit+events"])]
        yield _row(workload, *plan.medians(partial(_figures, course), rivals))
