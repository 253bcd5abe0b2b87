"""A start and a clean handover, in a large cluster of running pods."""

from __future__ import annotations

import shlex
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count

import meter
import state
from builders import node_name, pod
from control_plane import Cluster, Object, program, wait_until
from mixed import mixed
from plan import PEER, Figures, Plan
from replica import Replica

NODES, PODS = 4000, 40_000
TITLES = {"start": "From the start to the first binding, s", "control_plane": "The control plane's CPU for that, s",
          "handover": "From the leader's exit on SIGTERM to its successor's binding, s"}


def _await_binding(cluster: Cluster, created: Object) -> None:
    next(each for each in cluster.api.versions_after(created) if "nodeName" in each["spec"])


def _measure(cluster: Cluster, numbers: Iterator[int], scheduler: str) -> Figures:
    servers, (path,) = [cluster.apiserver.pid, cluster.etcd.pid], shlex.split(scheduler)
    waiting = cluster.api.create(pod(f"probe-{next(numbers)}"))
    meter.wait_until_quiet(servers, limit=30)
    began, spent = time.monotonic(), sum(map(meter.cpu_seconds, servers))
    leader = Replica(cluster, program(path))
    _await_binding(cluster, waiting)
    found = {"start": time.monotonic() - began, "control_plane": sum(map(meter.cpu_seconds, servers)) - spent}

    standby = Replica(cluster, program(path))
    wait_until("the standby is ready", standby.is_ready, 300)
    meter.wait_until_quiet([*servers, standby.process.pid], limit=30)
    leader.stop()
    began = time.monotonic()
    _await_binding(cluster, cluster.api.create(pod(f"probe-{next(numbers)}")))
    found["handover"] = time.monotonic() - began
    standby.stop()
    return found


def rows(plan: Plan) -> Iterator[list[str]]:
    nodes, workload = plan.size(NODES), mixed(plan.size(NODES), plan.size(PODS))
    placed = ({**each, "spec": {**each["spec"], "nodeName": node_name(i % nodes)}}
              for i, each in enumerate(workload.pending))
    yield [f"{nodes:,} nodes and {plan.size(PODS):,} pods of mixed", "usher", PEER]
    with state.cluster_with(replace(workload, residents=placed, pending=())) as cluster:
        usher, peer = plan.medians(partial(_measure, cluster, count()), [plan.scheduler, PEER])
    for key, title in TITLES.items():
        yield [title, f"{usher[key]:.2f}", f"{peer[key]:.2f}"]
