"""`usher simulate` on a release of 200 workloads, over a snapshot of 5,000 nodes and 150,000 pods."""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import builders
import lifelike
import state
from builders import Workload
from control_plane import Object
from plan import Figures, Plan, Spoilt

NODES, PODS, RELEASED, REPLICAS, DAEMON_SETS = 5000, 150_000, 200, 100, 2


def _workload(number: int, version: str) -> Object:
    """The first are DaemonSets, which replace one pod at a time, as do the StatefulSets."""
    name = f"app-{number:04}"
    kind = "DaemonSet" if number < DAEMON_SETS else "StatefulSet" if number % 10 == 0 else "Deployment"
    template = lifelike.template(name, {"app": name}, 100 + 50 * (number % 7), 256, number % 3 == 0, False)
    template["metadata"]["annotations"]["version"] = version
    if kind == "Deployment" and number % 4 == 0:
        template["spec"] |= builders.spread({"app": name}, builders.ZONE, 1, hard=True)
    if kind == "StatefulSet":
        template["spec"] |= builders.pod_affinity("podAntiAffinity", {"app": name}, builders.HOSTNAME, hard=True)
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "namespace": f"team-{number % 40}"},
            "spec": {"selector": {"matchLabels": {"app": name}}, "template": template,
                     **({} if kind == "DaemonSet" else {"replicas": REPLICAS})}}


def _running(workload: Object, first_node: int, nodes: int) -> Iterator[Object]:
    """The workload as it is stored, its budget, and its pods."""
    kind, metadata, template = workload["kind"], workload["metadata"], workload["spec"]["template"]
    name = metadata["name"]
    yield {**workload, "metadata": {**metadata, "uid": name}}
    yield {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {**metadata, "uid": name},
           "spec": {"selector": workload["spec"]["selector"], "maxUnavailable": 1}, "status": {"disruptionsAllowed": 1}}
    owner = {"apiVersion": "apps/v1", "controller": True, "uid": name,
             **({"kind": "ReplicaSet", "name": f"{name}-old"} if kind == "Deployment"
                else {"kind": kind, "name": name})}
    labels = {"app": name, "pod-template-hash" if kind == "Deployment" else "controller-revision-hash": "old"}
    for index in range(workload["spec"].get("replicas", nodes)):
        yield {"apiVersion": "v1", "kind": "Pod", "status": {"phase": "Running"},
               "metadata": {**metadata, "name": f"{name}-{index}", "uid": f"{name}-{index}", "labels": labels,
                            "ownerReferences": [owner]},
               "spec": {**template["spec"], "nodeName": builders.node_name((first_node + index) % nodes)}}


def _judge(usher: Path, snapshot: Path, flags: list[str]) -> Figures:
    started = time.monotonic()
    run = subprocess.run([usher, "simulate", "-ojson", "-f", snapshot, *flags], capture_output=True, text=True)
    seconds = time.monotonic() - started
    if run.returncode != 0:
        raise Spoilt(f"simulate ended with status {run.returncode}: {run.stderr[-500:]}{run.stdout[-500:]}")
    result = json.loads(run.stdout)
    return {"seconds": seconds, "reading": result["seconds"]["load"],
            "pods": len(result["placements"]) + sum(each["moved"] for each in result.get("losses", []))}


def rows(plan: Plan) -> Iterator[list[str]]:
    yield ["Question", "Pods placed", "Seconds", "Of which reading"]
    count = max(2 * REPLICAS, plan.size(NODES))
    nodes = [lifelike.node(builders.node_name(i), {builders.ZONE: f"zone-{i % 5}", "pool": f"pool-{i % 4}"}, 32, 128,
                           [])
             for i in range(count)]
    workloads = DAEMON_SETS + max(RELEASED, (plan.size(PODS) - DAEMON_SETS * count) // REPLICAS)
    residents = (each for number in range(workloads)
                 for each in _running(_workload(number, "1"), number * REPLICAS, count))
    dump, snapshot, release = (plan.scratch / name for name in ("dump", "snapshot", "release.json"))
    state.dump(Workload(support=[], nodes=nodes, residents=residents, pending=[]), dump)
    subprocess.run([plan.usher, "snapshot", "-f", dump, snapshot], check=True)
    release.write_text(json.dumps([_workload(number, "2") for number in range(RELEASED)]))
    questions = {f"a release of {RELEASED} workloads": ["--apply", str(release)],
                 "a drain of one pool, a pod of each budget at a time": ["--drain=pool=pool-0"],
                 "`--lose-each node`": ["--lose-each=node"]}
    for title, flags in questions.items():
        (figures,) = plan.medians(lambda each: _judge(plan.usher, snapshot, each), [flags])
        yield [title, f"{figures['pods']:,.0f}", f"{figures['seconds']:.1f}", f"{figures['reading']:.1f}"]
