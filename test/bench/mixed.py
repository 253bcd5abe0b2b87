"""The `mixed` workload: many ReplicaSets scaling up at once on a heterogeneous cluster."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator

import builders
import lifelike
from builders import HOSTNAME, ZONE, ZONES, Workload, node_name, require_room
from control_plane import Object

APPS = 200
POOL = "bench/pool"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
SHAPES = {"small": (8, 32), "medium": (16, 64), "large": (32, 128), "highmem": (16, 128)}  # CPUs, GiB.
REQUESTS = ((50, 128), (100, 128), (100, 256), (250, 512), (250, 1024), (500, 1024), (1000, 2048), (2000, 4096))
# An app's rule follows from its rank by size. Apps without a spread rule get default spreading through their owner.
RULES = ("none", "none", "zone-spread", "none", "soft-anti-affinity", "none", "node-affinity", "anti-affinity",
         "none", "soft-spread", "none", "batch")


def _app(rank: int) -> str:
    return f"app-{rank:03}"


def _rule(rank: int) -> str:
    return RULES[rank % len(RULES)]


def _is_batch(node_index: int) -> bool:
    return node_index % 10 == 9


def _nodes(count: int, apps: int) -> Iterator[Object]:
    chance = random.Random(1)
    shapes = list(SHAPES)
    for index in range(count):
        shape = shapes[index // 3 % len(shapes)]
        labels = {ZONE: ZONES[index % 3], INSTANCE_TYPE: shape, POOL: "batch" if _is_batch(index) else "general"}
        cached = ["proxy", *map(_app, chance.sample(range(apps), 7))]
        node = lifelike.node(node_name(index), labels, *SHAPES[shape], cached)
        if _is_batch(index):
            node["spec"]["taints"] = [{"key": POOL, "value": "batch", "effect": "NoSchedule"}]
        elif index % 25 == 0:
            node["spec"]["taints"] = [{"key": "bench/spot", "effect": "PreferNoSchedule"}]
        yield node


def _constraints(rank: int) -> Object:
    own = {"app": _app(rank)}
    return {
        "none": {},
        "zone-spread": builders.spread(own, ZONE, 1, hard=True),
        "soft-spread": builders.spread(own, HOSTNAME, 1, hard=False),
        "anti-affinity": builders.pod_affinity("podAntiAffinity", own, HOSTNAME, hard=True),
        "soft-anti-affinity": builders.pod_affinity("podAntiAffinity", own, HOSTNAME, hard=False),
        "node-affinity": builders.node_affinity(INSTANCE_TYPE, ("large", "highmem")),
        "batch": {"nodeSelector": {POOL: "batch"},
                  "tolerations": [{"key": POOL, "operator": "Equal", "value": "batch", "effect": "NoSchedule"}]},
    }[_rule(rank)]


def _replica_set(rank: int, replicas: int, own_requests: bool) -> Object:
    app = _app(rank)
    selector = {"app": app, "pod-template-hash": lifelike.digest(app, 10)}
    labels = {**selector, "team": f"team-{rank % 17}", "tier": ("web", "api", "worker")[rank % 3]}
    millicpu, mebibytes = REQUESTS[(2 + rank * 3) % len(REQUESTS)]
    template = lifelike.template(app, labels, millicpu, mebibytes + (rank // len(REQUESTS) if own_requests else 0),
                                 sidecar=rank % 3 == 0, init=rank % 5 == 1)
    template["spec"].update(_constraints(rank))
    spec = {"replicas": replicas, "selector": {"matchLabels": selector}, "template": template}
    name = f"{app}-{selector['pod-template-hash']}"
    return builders.resource("apps/v1", "ReplicaSet", name, {"namespace": "default"}, spec=spec)


def _replica(prefix: str, owner: Object, placement: Object) -> Object:
    template, name = owner["spec"]["template"], owner["metadata"]["name"]
    reference = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "uid": owner["metadata"]["uid"],
                 "controller": True}
    metadata = {**template["metadata"], "namespace": "default", "ownerReferences": [reference]}
    return builders.resource("v1", "Pod", f"{prefix}-{name}", metadata, spec={**template["spec"], **placement})


def _draw(count: int, ranks: list[int], seed: int) -> list[int]:
    """The app of each of `count` pods; sizes follow Zipf's law."""
    return random.Random(seed).choices(ranks, [1 / (rank + 1) for rank in ranks], k=count)


def mixed(nodes: int, pods: int, apps: int = APPS, own_requests: bool = False) -> Workload:
    """The apps share a few shapes of request, unless each is to have its own."""
    # Loose enough that every order of correct decisions places every pod.
    require_room(pods, nodes * 10 if nodes >= 30 else 0)
    hosts = [index for index in range(0, nodes, 2) if not _is_batch(index)]
    old = _draw(len(hosts), [rank for rank in range(apps) if _rule(rank) == "none"], seed=2)
    new = _draw(pods, list(range(apps)), seed=3)
    sizes = Counter(old + new)
    owners = [_replica_set(rank, sizes[rank], own_requests) for rank in range(apps)]
    return Workload(
        support=owners,
        nodes=_nodes(nodes, apps),
        residents=(_replica(f"old-{host:07}", owners[rank], {"nodeName": node_name(host)})
                   for host, rank in zip(hosts, old, strict=True)),
        pending=(_replica(f"pod-{index:07}", owners[rank], {}) for index, rank in enumerate(new)))


def crowded(nodes: int, pods: int, placed: int) -> Workload:
    """`mixed` with this many residents. They have the apps' labels, and take almost no room."""
    workload, chance = mixed(nodes, pods), random.Random(4)
    labels = [owner["spec"]["template"]["metadata"]["labels"] for owner in workload.support]
    workload.residents = (builders.pod(f"old-{index:07}", chance.choice(labels), cpu="1m", memory="1Mi",
                                       spec={"nodeName": node_name(chance.randrange(nodes))})
                          for index in range(placed))
    return workload
