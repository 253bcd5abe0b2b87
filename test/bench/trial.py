"""One scheduler on one workload, in a control plane of its own."""

from __future__ import annotations

import shlex
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import audit
import limit
import meter
import state
from builders import Workload
from claim_audit import COLLECTIONS, Claims
from control_plane import Cluster
from observer import BindingCounter
from workloads import WORKLOADS

POLL_SECONDS = 0.005
STALL_SECONDS = 180  # kube-scheduler may evict for over a minute before it binds.
EVENT_POLL_SECONDS = 0.1
EVENTS_REQUIRED = 0.99  # Events are best effort.
EVENTS = "/api/v1/events"

Process = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Course:
    """What is the same for every scheduler in a race."""

    workload: str
    nodes: int
    pods: int
    timeout: float

    def build(self) -> Workload:
        return WORKLOADS[self.workload](self.nodes, self.pods)


@dataclass
class Result:
    scheduler: str
    figures: dict[str, float] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Reading:
    """The clock, and the CPU seconds used so far."""

    time: float
    scheduler: float
    control_plane: float
    observer: float
    machine: float

    @staticmethod
    def take(cluster: Cluster, scheduler: Process | None) -> Reading:
        return Reading(time.monotonic(), meter.cpu_seconds(scheduler.pid) if scheduler else 0.0,
                       meter.cpu_seconds(cluster.apiserver.pid) + meter.cpu_seconds(cluster.etcd.pid),
                       time.process_time(), meter.machine_busy_seconds())


class DidNotFinish(Exception):
    pass


def split_scheduler(scheduler: str) -> tuple[list[str], int | None]:
    """Takes `PROGRAM [FLAGS][@PERCENT]` apart."""
    command, _, percent = scheduler.rpartition("@")
    return (shlex.split(command), int(percent)) if command and percent.isdigit() else (shlex.split(scheduler), None)


def starter(cluster: Cluster, nodes: int, scheduler: str) -> Callable[[], Process]:
    if scheduler in limit.WRITES_EVENTS:
        return partial(cluster.spawn, "scheduler", limit.prepare(cluster, nodes, limit.WRITES_EVENTS[scheduler]))
    argv, percent = split_scheduler(scheduler)
    config = {} if percent is None else {"percentageOfNodesToScore": percent}
    return partial(cluster.run_scheduler, argv, config, cluster.kubeconfig)


def await_bindings(counter: BindingCounter, process: Process, target: int, deadline: float) -> int:
    seen, progressed = 0, time.monotonic()
    while (bound := counter.poll()) < target:
        now = time.monotonic()
        if bound > seen:
            seen, progressed = bound, now
        if process.poll() is not None:
            raise DidNotFinish(f"exited with status {process.returncode} after {bound} bindings")
        if now > min(deadline, progressed + STALL_SECONDS):
            raise DidNotFinish(f"{'timed out' if now > deadline else 'stalled'} after {bound} bindings")
        time.sleep(POLL_SECONDS)
    return bound


def await_events(cluster: Cluster, expected: int) -> float:
    """Returns when the last Event arrived. Waiting for them means that putting them off saves no CPU time."""
    seen, arrived = -1, time.monotonic()
    while True:
        if (current := state.count(cluster.api, EVENTS)) != seen:
            seen, arrived = current, time.monotonic()
        elif time.monotonic() - arrived > (1 if seen >= expected else 5):
            return arrived
        time.sleep(EVENT_POLL_SECONDS)


def _measure(cluster: Cluster, course: Course, start_scheduler: Callable[[], Process]) -> dict[str, float]:
    with closing(BindingCounter(cluster)) as counter:
        meter.wait_until_quiet([cluster.apiserver.pid, cluster.etcd.pid], limit=5)
        start = Reading.take(cluster, None)
        process = start_scheduler()
        head = await_bindings(counter, process, 1, start.time + course.timeout)
        first = Reading.take(cluster, process)
        await_bindings(counter, process, course.pods, start.time + course.timeout)
        last = Reading.take(cluster, process)
    early_events = state.count(cluster.api, EVENTS)
    last_event = await_events(cluster, course.pods)
    if process.poll() is not None:
        raise DidNotFinish(f"exited with status {process.returncode} after its last binding")
    end, peak_rss = Reading.take(cluster, process), meter.peak_rss_mib(process.pid)
    process.kill()
    ours = last.scheduler + last.control_plane - start.control_plane + last.observer - start.observer
    per_pod = 1000 / course.pods
    return {
        "first_binding_s": first.time - start.time,
        "last_binding_s": last.time - start.time,
        "last_event_s": last_event - start.time,
        "pods_per_s": (course.pods - head) / (last.time - first.time),
        "startup_cpu_s": first.scheduler,
        "steady_cpu_ms_per_pod": (end.scheduler - first.scheduler) * per_pod,
        "total_cpu_ms_per_pod": end.scheduler * per_pod,
        "peak_rss_mib": peak_rss,
        "control_plane_cpu_ms_per_pod": (end.control_plane - first.control_plane) * per_pod,
        "events_by_last_binding": early_events,
        "scheduled_events": sum(1 for _ in state.list_all(cluster.api, EVENTS, fieldSelector="reason=Scheduled")),
        "observer_cores": (last.observer - start.observer) / (last.time - start.time),
        "foreign_cores": max(0.0, last.machine - start.machine - ours) / (last.time - start.time),
    }


def _judge(cluster: Cluster, course: Course, result: Result) -> None:
    workload = course.build()
    created = list(chain(workload.residents, workload.pending))
    pods = list(state.list_all(cluster.api, "/api/v1/pods"))
    result.figures["evicted_pods"] = len(created) - len(pods)
    result.problems += audit.completeness(created, pods)
    if result.scheduler not in limit.WRITES_EVENTS:
        nodes = list(workload.nodes)
        result.problems += audit.Placements(nodes, pods).violations()
        result.problems += Claims(nodes, pods, state.list_kinds(cluster.api, COLLECTIONS)).violations()
        if (events := result.figures["scheduled_events"]) < EVENTS_REQUIRED * course.pods:
            result.problems.append(f"only {events:g} Scheduled Events for {course.pods} pods")


def run(course: Course, scheduler: str) -> Result:
    result = Result(scheduler)
    with state.cluster_with(course.build()) as cluster:
        try:
            result.figures = _measure(cluster, course, starter(cluster, course.nodes, scheduler))
        except DidNotFinish as reason:
            log = (cluster.dir / "scheduler.log").read_text(errors="replace")[-1000:]
            result.problems.append(f"{reason}; its log ends:\n{log}")
        else:
            _judge(cluster, course, result)
    return result
