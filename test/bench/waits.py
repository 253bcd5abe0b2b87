"""How long a pod that fits waits for its binding, through a real API server, while much else goes on."""

from __future__ import annotations

import itertools
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import builders
import growing
import meter
import state
import trial
from builders import Workload
from control_plane import Cluster, Object, object_path, wait_until
from mixed import mixed
from observer import BindingCounter
from plan import PEER, Figures, Plan, Spoilt

CHURN_SECONDS, PODS_A_SECOND, HEARTBEATS_A_SECOND, LIVE_PODS = 60, 20, 40, 200
SECONDS_BETWEEN_NODES = 5
PROBES = 20


class Stopwatch:
    """Notes when each pod is created and when the watch shows it bound."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.began: dict[str, float] = {}
        self.bound: dict[str, float] = {}

    def create(self, pod: Object) -> Object:
        self.began[pod["metadata"]["name"]] = time.monotonic()
        return self._cluster.api.create(pod)

    def milliseconds(self, prefix: str) -> list[float]:
        names = [name for name in self.began if name.startswith(prefix)]
        try:
            wait_until("the pods are bound", lambda: all(name in self.bound for name in names), 300)
        except TimeoutError as reason:
            raise Spoilt(str(reason)) from reason
        return [1000 * (self.bound[name] - self.began[name]) for name in names]


def _spare(name: str, pool: str, **spec: object) -> Object:
    """Fits only on the nodes of `_spare_node`."""
    return builders.pod(name, cpu="1", spec={"nodeSelector": {"spare": pool},
                                             "tolerations": [{"key": "spare", "operator": "Exists"}], **spec})


def _spare_node(name: str, pool: str, cpu: str) -> Object:
    return {**builders.node(name, {"spare": pool}, cpu), "spec": {"taints": [{"key": "spare", "effect": "NoSchedule"}]}}


@contextmanager
def stopwatch(cluster: Cluster) -> Iterator[Stopwatch]:
    watch, is_over = Stopwatch(cluster), threading.Event()

    def follow(counter: BindingCounter) -> None:
        while not is_over.wait(0.001):
            counter.poll()

    with closing(BindingCounter(cluster, lambda name: watch.bound.update({name: time.monotonic()}))) as bindings:
        follower = threading.Thread(target=follow, args=[bindings])
        follower.start()
        try:
            yield watch
        finally:
            is_over.set()
            follower.join()


@contextmanager
def _scheduled(cluster: Cluster, scheduler: str) -> Iterator[Stopwatch]:
    """Yields once the scheduler has bound a pod that came after all the others, and has reported on those."""
    cluster.api.create(_spare_node("spare", "probes", "64"))
    with stopwatch(cluster) as watch:
        trial.starter(cluster, 0, scheduler)()
        watch.create(_spare("warm-up", "probes"))
        watch.milliseconds("warm-up")
        meter.wait_until_quiet([cluster.apiserver.pid, cluster.etcd.pid], limit=30)
        yield watch


def paced(count: int, each_second: float) -> Iterator[int]:
    began = time.monotonic()
    for step in range(count):
        time.sleep(max(0.0, began + step / each_second - time.monotonic()))
        yield step


def _churn(plan: Plan, scheduler: str) -> Figures:
    """Pods of `mixed` come and go, and nodes report. A backlog fits nowhere, and some pods wait for new nodes."""
    nodes, steps = max(100, plan.size(2000)), max(10, plan.size(CHURN_SECONDS)) * PODS_A_SECOND
    hosts, arrivals = list(mixed(nodes, steps).nodes), iter(mixed(nodes, steps).pending)
    backlog = (builders.pod(f"giant-{i:05}", cpu="1000") for i in range(plan.size(1000)))
    chance, live, beats = random.Random(1), deque[Object](), itertools.count()
    with state.cluster_with(replace(mixed(nodes, steps), pending=backlog)) as cluster:
        with _scheduled(cluster, scheduler) as watch:
            for step in paced(steps, PODS_A_SECOND):
                live.append(watch.create(next(arrivals)))
                if len(live) > LIVE_PODS and live[0]["metadata"]["name"] in watch.bound:
                    cluster.api.request("DELETE", object_path(live.popleft()) + "?gracePeriodSeconds=0")
                for _ in range(HEARTBEATS_A_SECOND // PODS_A_SECOND):
                    ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": time.strftime(
                        "%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_800_000_000 + next(beats)))}
                    cluster.api.request("PATCH", object_path(chance.choice(hosts)) + "/status",
                                        {"status": {"conditions": [ready]}}, "application/strategic-merge-patch+json")
                _autoscale(cluster, watch, step)
            waits = watch.milliseconds("pod-")
            return {"median": median(waits), "99th": quantiles(waits, n=100)[98],
                    "scaled": median(watch.milliseconds("scaled-"))}


def _autoscale(cluster: Cluster, watch: Stopwatch, step: int) -> None:
    """A pod comes that needs a new node, and half a period later that node. The pod's time counts from then."""
    number, phase = divmod(step, period := SECONDS_BETWEEN_NODES * PODS_A_SECOND)
    if phase == 0:
        cluster.api.create(_spare(f"scaled-{number}", "scaled"))
    if phase == period // 2:
        watch.began[f"scaled-{number}"] = time.monotonic()
        cluster.api.create(_spare_node(f"scaled-{number}", "scaled", "1"))


def _longest_probe(cluster: Cluster, watch: Stopwatch, **spec: object) -> Figures:
    """Each probe is deleted before the next, which wakes the pods that wait for room."""
    last = None
    for step in paced(PROBES, 2):
        if last is not None and last["metadata"]["name"] in watch.bound:
            cluster.api.delete(last)
        last = watch.create(_spare(f"probe-{step}", "probes", **spec))
    return {"longest": max(watch.milliseconds("probe-"))}


def _beside_preemptors(plan: Plan, scheduler: str) -> Figures:
    workload: Workload = growing.preemptors(max(40, plan.size(200)), 100, 32)
    with state.cluster_with(replace(workload, pending=())) as cluster, _scheduled(cluster, scheduler) as watch:
        state.create_all(cluster, workload.pending)
        return _longest_probe(cluster, watch, priorityClassName="system-cluster-critical", priority=2_000_000_000)


def _beside_gangs(plan: Plan, scheduler: str) -> Figures:
    workload = growing.hopeless_gangs(plan.size(300))
    definition = Path(__file__).resolve().parents[2] / "deploy/chart/pod-groups.yaml"
    with state.cluster_with(replace(workload, support=())) as cluster:
        cluster.kubectl("apply", "-f", str(definition))
        cluster.kubectl("wait", "--for=condition=Established", "-f", str(definition))
        state.create_all(cluster, workload.support)
        with _scheduled(cluster, scheduler) as watch:
            return _longest_probe(cluster, watch)


def rows(plan: Plan) -> Iterator[list[str]]:
    yield ["From creation to binding, ms", "usher", PEER]
    experiments: list[tuple[Callable[[Plan, str], Figures], dict[str, str], list[str]]] = [
        (_churn, {"median": "under churn, the median", "99th": "the 99th percentile",
                  "scaled": "from a new node to the pod that needed it, the median"}, [PEER]),
        (_beside_preemptors, {"longest": "a pod that outranks 32 preemptors, the longest"}, [PEER]),
        (_beside_gangs, {"longest": "a pod beside 300 gangs that cannot fit, the longest"}, []),
    ]
    for experiment, titles, peers in experiments:
        found = plan.medians(partial(experiment, plan), [plan.scheduler, *peers])
        for key, title in titles.items():
            yield [title, f"{found[0][key]:,.0f}", f"{found[1][key]:,.0f}" if peers else "-"]
