"""Presents the results of a race, with ratios against the first scheduler."""

from __future__ import annotations

import json
from dataclasses import asdict

from grid import grid
from trial import Course, Result

PROBLEMS_SHOWN = 5
ROWS = {  # Figure: title, decimals, whether a ratio means anything.
    "first_binding_s": ("start to first binding, s", 2, True),
    "last_binding_s": ("start to last binding, s", 2, True),
    "last_event_s": ("start to last Event, s", 2, True),
    "pods_per_s": ("pods/s, first to last binding", 1, True),
    "startup_cpu_s": ("scheduler CPU, start-up, s", 2, True),
    "steady_cpu_ms_per_pod": ("scheduler CPU, steady, ms/pod", 3, True),
    "total_cpu_ms_per_pod": ("scheduler CPU, in all, ms/pod", 3, True),
    "peak_rss_mib": ("scheduler peak RSS, MiB", 0, True),
    "control_plane_cpu_ms_per_pod": ("API server + etcd CPU, ms/pod", 3, True),
    "events_by_last_binding": ("Events by the last binding", 0, False),
    "scheduled_events": ("Scheduled Events", 0, False),
    "evicted_pods": ("pods evicted", 0, False),
    "observer_cores": ("observer load, cores", 3, False),
    "foreign_cores": ("unrelated load, cores", 2, False),
}


def _ratios(result: Result, base: Result) -> dict[str, float]:
    """A run that failed has no ratios, and none are taken against one."""
    if result is base or result.problems or base.problems:
        return {}
    return {key: result.figures[key] / base.figures[key]
            for key, (_, _, comparable) in ROWS.items() if comparable and base.figures[key]}


def as_json(course: Course, results: list[Result]) -> str:
    return json.dumps({**asdict(course), "results": [
        {"scheduler": result.scheduler, "ok": not result.problems, **result.figures,
         "ratios": _ratios(result, results[0]),
         "problem_count": len(result.problems), "problems": result.problems[:PROBLEMS_SHOWN]}
        for result in results]}, indent=2)


def as_table(course: Course, results: list[Result]) -> str:
    def cell(result: Result, key: str, decimals: int) -> str:
        ratio = _ratios(result, results[0]).get(key)
        value = f"{result.figures[key]:.{decimals}f}" if key in result.figures else "-"
        return value if ratio is None else f"{value} ({ratio:.3g}x)"

    rows = [[f"{course.workload}: {course.nodes} nodes, {course.pods} pods", *(r.scheduler for r in results)],
            *([title, *(cell(r, key, decimals) for r in results)] for key, (title, decimals, _) in ROWS.items()),
            ["audit", *(f"FAILED ({len(r.problems)})" if r.problems else "ok" for r in results)]]
    problems = [f"{r.scheduler}: {problem}" for r in results for problem in r.problems[:PROBLEMS_SHOWN]]
    return "\n".join([grid(rows), *problems])
