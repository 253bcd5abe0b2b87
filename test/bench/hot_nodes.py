"""How hot nodes get when pods use what their requests do not say, and the samples come late.

Three profiles of one scheduler each have a pool of nodes. The pools start alike, and get the same bursts.
"""

from __future__ import annotations

import random
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import state
from builders import Workload, node, pod, uid
from control_plane import Cluster, Object, wait_until
from metrics_api import MetricsApi, a_node_sample, a_pod_sample, timestamp
from objects import scoring_by
from plan import Plan
from replica import Replica

NODES, CORES, RESIDENTS_A_NODE = 100, 32, 20
BURSTS, BURST = 6, 500
SECONDS_BETWEEN_BURSTS = 25
LAGS = (15, 60)  # Each node's samples are late by some time in between.
HOT = 0.8
ROLE = Path(__file__).resolve().parents[2] / "deploy/metrics-role.yaml"
POOLS = {"default": "the default profile", "last": "the last sample alone", "measured": "MeasuredLoad"}
PROFILES = [{"schedulerName": "default"}, {"schedulerName": "last", **scoring_by("LastSample")[0], "pluginConfig": []},
            {"schedulerName": "measured", **scoring_by("MeasuredLoad")[0]}]


@dataclass(frozen=True)
class App:
    name: str
    request: str
    cores: float  # What its pods use on average.


@dataclass
class Node:
    lag: float
    pods: list[tuple[str, float, float]] = field(default_factory=list)  # Each name, cores and time of arrival.

    def pods_at(self, when: float) -> list[tuple[str, float]]:
        return [(name, cores) for name, cores, arrival in self.pods if arrival <= when]

    def load(self) -> float:
        return sum(cores for _, cores, _ in self.pods) / CORES


def _app(roll: random.Random, name: str, spread: float) -> App:
    """Its use is 0.4 cores on average, whatever it requests."""
    return App(name, roll.choice(("50m", "100m", "250m", "500m")),
               min(0.4 * roll.lognormvariate(-spread ** 2 / 2, spread), 4))


def _replica(app: App, pool: str, name: str, **spec: object) -> Object:
    made = pod(name, {"app": app.name}, app.request, "64Mi",
               spec={"schedulerName": pool, "nodeSelector": {"pool": pool}, **spec})
    del made["spec"]["containers"][0]["resources"]["limits"]
    owner = f"{pool}-{app.name}"
    made["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner,
                                            "uid": uid("ReplicaSet", owner), "controller": True}]
    return made


class Trial:
    def __init__(self, seed: int, nodes: int) -> None:
        self.roll = roll = random.Random(seed)
        lags = [roll.uniform(*LAGS) for _ in range(nodes)]
        self.nodes = {f"{pool}-{i}": Node(lag) for pool in POOLS for i, lag in enumerate(lags)}
        self.scaled = [_app(roll, f"scaled-{i}", 0.5) for i in range(BURSTS // 2)]
        apps = [*self.scaled, *(_app(roll, f"app-{i}", 1.2) for i in range(2 * nodes))]
        self.residents = []
        for i in range(nodes * RESIDENTS_A_NODE):
            app = apps[i % len(apps)] if i < len(apps) else roll.choice(apps)
            cores = self._use(app)
            for pool in POOLS:
                self.residents.append(_replica(app, pool, f"{pool}-old-{i}", nodeName=f"{pool}-{i % nodes}"))
                self.nodes[f"{pool}-{i % nodes}"].pods.append((f"{pool}-old-{i}", cores, 0))

    def _use(self, app: App) -> float:
        return app.cores * self.roll.uniform(0.7, 1.3)

    def samples(self, plural: str) -> Iterator[Object]:
        now = time.time()
        for name, each in self.nodes.items():
            pods = each.pods_at(when := now - each.lag)
            if plural == "nodes":
                yield a_node_sample(name, sum(cores for _, cores in pods), when, len(pods) << 26)
            else:
                yield from (a_pod_sample(own, cores, when, 1 << 26) for own, cores in pods)

    def loads(self, pool: str) -> dict[str, float]:
        return {name: each.load() for name, each in self.nodes.items() if name.startswith(pool)}

    def burst(self, cluster: Cluster, number: int, size: int) -> Counter[str]:
        """Every other one is of an owner that has no pod yet. Returns how many pods each node has got."""
        app = self.scaled[number // 2] if number % 2 else _app(self.roll, f"new-{number}", 0.5)
        uses = [self._use(app) for _ in range(size)]
        pods = [_replica(app, pool, f"{pool}-{number}-{i}") for i in range(size) for pool in POOLS]
        for each in pods:
            each["metadata"]["labels"]["burst"] = str(number)
        state.create_all(cluster, pods)
        pending = "/api/v1/pods?fieldSelector=spec.nodeName=&limit=1"
        wait_until("the burst is bound", lambda: not cluster.api.get(pending)["items"], 300)
        got = Counter[str]()
        for each in state.list_all(cluster.api, "/api/v1/pods", labelSelector=f"burst={number}"):
            name, where = each["metadata"]["name"], each["spec"]["nodeName"]
            self.nodes[where].pods.append((name, uses[int(name.rpartition("-")[2])], time.time()))
            got[where] += 1
        return got


def _run(plan: Plan, seed: int) -> Iterator[list[str]]:
    trial = Trial(seed, max(plan.size(NODES), 4))
    nodes = (node(name, {"pool": name.partition("-")[0]}, str(CORES), "128Gi") for name in trial.nodes)
    with state.cluster_with(Workload(nodes, (), trial.residents)) as cluster, MetricsApi(cluster, trial.samples):
        state.patch_statuses(cluster, trial.residents, {"phase": "Running", "startTime": timestamp(time.time() - 3600)})
        cluster.kubectl("apply", "-f", str(ROLE))
        usher = Replica(cluster, plan.usher, "--plugin", plan.usher.parent / "test/last_sample.so", profiles=PROFILES,
                        clientConnection={"qps": 5000, "burst": 5000})
        wait_until("the samples are in",
                   lambda: usher.metric("usher_load_sample_nodes", state="fresh") == len(trial.nodes))
        before = trial.loads("default").values()
        yield [f"**Seed {seed}**, before the bursts", f"{max(before):.0%}",
               f"{sum(each > HOT for each in before) / len(before):.0%}", f"{sum(before) / len(before):.0%}", "", ""]
        heated, most_pods = Counter[str](), Counter[str]()
        for number in range(BURSTS):
            time.sleep(SECONDS_BETWEEN_BURSTS / plan.shrink)
            earlier = {pool: trial.loads(pool) for pool in POOLS}
            got = trial.burst(cluster, number, max(plan.size(BURST), 20))
            for pool in POOLS:
                heated[pool] += sum(earlier[pool][name] <= HOT < load for name, load in trial.loads(pool).items())
                most_pods[pool] = max(most_pods[pool], *(got[name] for name in earlier[pool]))
    for pool, title in POOLS.items():
        loads = trial.loads(pool).values()
        yield [title, f"{max(loads):.0%}", f"{sum(each > HOT for each in loads) / len(loads):.0%}",
               f"{sum(loads) / len(loads):.0%}", str(heated[pool]), str(most_pods[pool])]


def rows(plan: Plan) -> Iterator[list[str]]:
    yield ["", "Hottest node", f"Nodes above {HOT:.0%}", "Mean", "Nodes that a burst took past that",
           "Most pods of a burst on a node"]
    for seed in range(1, plan.runs + 1):
        yield from _run(plan, seed)
