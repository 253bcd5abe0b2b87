"""The workloads, by name. Each is a pure function of (nodes, pods).

All but `mixed` and `unique` have the shape of a case in upstream's scheduler_perf. A starting scheduler lists pods
in name order, so pending pods are named in the order in which they are meant to be queued.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import builders
from builders import HOPELESS, HOSTNAME, ZONE, ZONES, Labels, Workload, node_name, require_room
from claim_workloads import devices, volumes
from control_plane import Object
from mixed import mixed

PODS_PER_NODE = 40  # 100m pods on a 4-CPU node.
GROUP = {"group": "one"}
OLD, NEW = "residents", "default"  # The affinity cases match across two namespaces.


def _nodes(count: int, zones: Sequence[str] = ()) -> Iterator[Object]:
    for index in range(count):
        yield builders.node(node_name(index), {ZONE: zones[index % len(zones)]} if zones else {})


def _uniform(nodes: int, pods: int, residents: int, zones: Sequence[str] = (), labels: Labels | None = None,
             spec: Object | None = None, plain_residents: bool = False) -> Workload:
    """Identical pods on identical nodes, the first `residents` of which already hold one pod."""
    require_room(pods, nodes * PODS_PER_NODE - residents)
    old_labels, old_spec = (None, {}) if plain_residents else (labels, spec or {})
    return Workload(
        support=[builders.resource("v1", "Namespace", OLD)],
        nodes=_nodes(nodes, zones),
        residents=(builders.pod(f"old-{i:07}", old_labels, namespace=OLD, spec={**old_spec, "nodeName": node_name(i)})
                   for i in range(residents)),
        pending=(builders.pod(f"pod-{i:07}", labels, namespace=NEW, spec=spec) for i in range(pods)))


def basic(nodes: int, pods: int) -> Workload:
    return _uniform(nodes, pods, nodes // 5)


def replicas(nodes: int, pods: int) -> Workload:
    """`basic` in three zones, owned by one ReplicaSet, so that default spreading applies."""
    template = {"metadata": {"labels": GROUP}, "spec": builders.pod("template")["spec"]}
    owner = builders.resource("apps/v1", "ReplicaSet", "web", {"namespace": NEW},
                              spec={"replicas": pods, "selector": {"matchLabels": GROUP}, "template": template})
    owned = {"ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web",
                                  "uid": owner["metadata"]["uid"], "controller": True}]}
    workload = _uniform(nodes, pods, nodes // 5, ZONES, GROUP, plain_residents=True)
    workload.support = [*workload.support, owner]
    workload.pending = ({**pod, "metadata": pod["metadata"] | owned} for pod in workload.pending)
    return workload


def node_affinity(nodes: int, pods: int) -> Workload:
    return _uniform(nodes, pods, nodes, ZONES[:1], spec=builders.node_affinity(ZONE, ZONES[:2]))


def spread(nodes: int, pods: int) -> Workload:
    require_room(pods, nodes // 3 * 3 * (PODS_PER_NODE - 1))
    return _uniform(nodes, pods, nodes, ZONES, GROUP, builders.spread(GROUP, ZONE, 5, hard=True), plain_residents=True)


def preferred_spread(nodes: int, pods: int) -> Workload:
    return _uniform(nodes, pods, nodes, ZONES, GROUP, builders.spread(GROUP, ZONE, 5, hard=False), plain_residents=True)


def anti_affinity(nodes: int, pods: int) -> Workload:
    require_room(pods, nodes - nodes // 5)
    spec = builders.pod_affinity("podAntiAffinity", GROUP, HOSTNAME, hard=True, namespaces=(OLD, NEW))
    return _uniform(nodes, pods, nodes // 5, labels=GROUP, spec=spec)


def affinity(nodes: int, pods: int) -> Workload:
    spec = builders.pod_affinity("podAffinity", GROUP, ZONE, hard=True, namespaces=(OLD, NEW))
    return _uniform(nodes, pods, nodes, ZONES[:1], GROUP, spec)


def preferred_affinity(nodes: int, pods: int) -> Workload:
    spec = builders.pod_affinity("podAffinity", GROUP, HOSTNAME, hard=False, namespaces=(OLD, NEW))
    return _uniform(nodes, pods, nodes, labels=GROUP, spec=spec)


def preemption(nodes: int, pods: int) -> Workload:
    """Every pending pod has to evict three of a node's four residents."""
    require_room(pods, nodes)
    return Workload(
        support=[builders.resource("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=10)],
        nodes=_nodes(nodes),
        residents=(builders.pod(f"old-{i:07}", cpu="900m", spec={"nodeName": node_name(i // 4)})
                   for i in range(4 * nodes)),
        pending=(builders.pod(f"pod-{i:07}", cpu="3", spec={"priorityClassName": "urgent", "priority": 10})
                 for i in range(pods)))


def unschedulable(nodes: int, pods: int) -> Workload:
    """`basic`, with a pod larger than any node queued before every second pod."""
    def pending() -> Iterator[Object]:
        for index in range(pods):
            if index % 2 == 0:
                giant = builders.pod(f"pod-{index:07}-giant", cpu="9")
                giant["metadata"]["annotations"] = {HOPELESS: "true"}
                yield giant
            yield builders.pod(f"pod-{index:07}-small")

    workload = basic(nodes, pods)
    workload.pending = pending()
    return workload


def unique(nodes: int, pods: int) -> Workload:
    """`basic` in three zones, but no two pods have the same requests or the same labels."""
    require_room(pods, nodes * 20)
    workload = _uniform(nodes, pods, nodes // 5, ZONES)
    workload.pending = (
        builders.pod(f"pod-{i:07}", {"app": f"app-{i}", f"shard-{i % 97}": str(i)},
                     cpu=f"{20 + i * 37 % 151}m", memory=f"{(64 + i * 53 % 701) * 1024 + i // 701}Ki")
        for i in range(pods))
    return workload


STANDARD_NODES = 5000
STANDARD_SIZES = defaultdict(lambda: (STANDARD_NODES, 5000), {  # Nodes and pods.
    "anti-affinity": (STANDARD_NODES, 3000), "preemption": (STANDARD_NODES, 1000), "devices": (500, 3900)})

WORKLOADS: dict[str, Callable[[int, int], Workload]] = {
    build.__name__.replace("_", "-"): build
    for build in (basic, replicas, node_affinity, spread, preferred_spread, anti_affinity, affinity,
                  preferred_affinity, preemption, unschedulable, mixed, unique, volumes, devices)
}
