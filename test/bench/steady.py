"""What a scheduler costs between bursts, and how long an urgent pod waits during one."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

import builders
import meter
import state
import trial
from control_plane import Cluster, Object, object_path
from mixed import mixed
from observer import BindingCounter
from plan import PEER, Figures, Plan, Spoilt
from workloads import STANDARD_NODES, basic

IDLE_SECONDS = 60
TITLES = {  # Figure: title, decimals.
    "idle": ("Idle, % of a core", 3),
    "heartbeat": ("CPU for a node's heartbeat, µs", 0),
    "status": ("CPU for a pod's status update, µs", 0),
    "overtakers": ("Pods bound between an urgent pod's creation and its binding", 0),
    "unwritten": ("Events unwritten at the burst's last binding", 0),
    "lost": ("Events never written", 0),
}


@contextmanager
def _running(cluster: Cluster, nodes: int, scheduler: str) -> Iterator[tuple[trial.Process, partial[int]]]:
    """Yields the scheduler, and a function that waits until it has bound so many pods."""
    with closing(BindingCounter(cluster)) as counter:
        process = trial.starter(cluster, nodes, scheduler)()
        try:
            yield process, partial(trial.await_bindings, counter, process, deadline=time.monotonic() + 600)
        except trial.DidNotFinish as reason:
            raise Spoilt(f"{scheduler}: {reason}") from reason


def _microseconds_each(cluster: Cluster, pid: int, items: list[Object], status: Object) -> float:
    before = meter.cpu_seconds(pid)
    state.patch_statuses(cluster, items, status)
    meter.wait_until_quiet([pid, cluster.apiserver.pid], limit=10)
    return (meter.cpu_seconds(pid) - before) * 1e6 / len(items)


def _between_bursts(plan: Plan, scheduler: str) -> Figures:
    nodes, pods, idle_seconds = plan.size(STANDARD_NODES), plan.size(500), IDLE_SECONDS / plan.shrink
    hosts, residents = list(mixed(nodes, pods).nodes), list(mixed(nodes, pods).residents)
    with state.cluster_with(mixed(nodes, pods)) as cluster:
        # A pod's start is news, since preemption reads it.
        state.patch_statuses(cluster, residents, {"phase": "Running", "startTime": "2026-01-01T00:00:00Z"})
        with _running(cluster, nodes, scheduler) as (process, await_bindings):
            await_bindings(pods)
        trial.await_events(cluster, pods)
        before = meter.cpu_seconds(process.pid)
        time.sleep(idle_seconds)
        return {
            "idle": (meter.cpu_seconds(process.pid) - before) * 100 / idle_seconds,
            "heartbeat": _microseconds_each(cluster, process.pid, hosts, {
                "conditions": [{"type": "Ready", "lastHeartbeatTime": "2026-01-01T00:00:10Z"}]}),
            "status": _microseconds_each(cluster, process.pid, residents, {
                "conditions": [{"type": "Ready", "status": "True"}], "podIP": "10.1.0.1"}),
        }


def _version(obj: Object) -> int:
    """With one etcd, resource versions give the order of all writes."""
    return int(obj["metadata"]["resourceVersion"])


def _in_a_burst(plan: Plan, scheduler: str) -> Figures:
    nodes, head, pods = plan.size(STANDARD_NODES), plan.size(1000), plan.size(11_000)
    workload = basic(nodes, pods)
    workload.support = [*workload.support, builders.resource("scheduling.k8s.io/v1", "PriorityClass", "high", value=9)]
    urgent = builders.pod("urgent", spec={"priorityClassName": "high", "priority": 9})
    with state.cluster_with(workload) as cluster:
        with _running(cluster, nodes, scheduler) as (_, await_bindings):
            await_bindings(head)
            state.count(cluster.api, trial.EVENTS)  # Makes sure of a live connection.
            created = _version(cluster.api.create(urgent))
            await_bindings(pods + 1)
        early = state.count(cluster.api, trial.EVENTS)
        trial.await_events(cluster, pods + 1)
        bound = _version(cluster.api.get(object_path(urgent)))
        bindings = map(_version, state.list_all(cluster.api, "/api/v1/pods"))
        return {"overtakers": sum(created < version < bound for version in bindings),
                "unwritten": pods + 1 - early, "lost": pods + 1 - state.count(cluster.api, trial.EVENTS)}


def rows(plan: Plan) -> Iterator[list[str]]:
    yield ["", "usher", PEER]
    for experiment in _between_bursts, _in_a_burst:
        usher, peer = plan.medians(partial(experiment, plan), [plan.scheduler, PEER])
        for key in usher:
            title, decimals = TITLES[key]
            yield [title, f"{usher[key]:.{decimals}f}", f"{peer[key]:.{decimals}f}"]
