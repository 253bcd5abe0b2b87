"""What a plan of moves costs, what it gains on a cluster of GPUs, and whether pods wait while one is made."""

from __future__ import annotations

import json
import random
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import mean, median, quantiles

import builders
import gpu_jobs
import placing
import state
import waits
from builders import HOSTNAME, ZONE, Workload, node_name, resource
from control_plane import Cluster, Object, wait_until
from metrics_api import a_node_sample, a_pod_sample
from objects import owned, profiles_with, scoring_by
from plan import Plan, Spoilt
from replica import Replica

NODES, PODS, REPLICAS, ZONES, CPUS = 5000, 150_000, 100, 5, 32
GOALS = ("defragment", "spread", "load", "consolidate")
MOVES = (0, 25, 50, 100, 200, 400)
PROBES, PROBES_A_SECOND = 1200, 20
NOW = 1_800_000_000


def _template(number: int) -> Object:
    """A quarter must spread over the zones, an eighth would like to, and an eighth must have a node each."""
    labels = {"app": f"app-{number}"}
    rules = (builders.spread(labels, ZONE, 1, hard=number % 4 == 0) if number % 8 in (0, 1, 4) else
             builders.pod_affinity("podAntiAffinity", labels, HOSTNAME, hard=True) if number % 8 == 2 else {})
    made = builders.pod("", labels, f"{200 + 100 * (number % 7)}m", f"{256 * (1 + number % 5)}Mi", spec=rules)
    return {"metadata": {"labels": labels}, "spec": made["spec"]}


def decayed(plan: Plan, empty_zones: int) -> Workload:
    """Nearly half of all cpu is asked for, and 50 pending pods want most of a node in the first zone."""
    count, roll = max(2 * REPLICAS, plan.size(NODES)), random.Random(1)
    zones = [range(zone, count, ZONES) for zone in range(ZONES - empty_zones)]
    support, residents = [], []
    for number in range(plan.size(PODS) // REPLICAS):
        name, template = f"app-{number}", _template(number)
        metadata, selector = {"namespace": "default"}, {"matchLabels": template["metadata"]["labels"]}
        support += [resource("apps/v1", "ReplicaSet", name, metadata,
                             spec={"replicas": REPLICAS, "selector": selector, "template": template}),
                    resource("policy/v1", "PodDisruptionBudget", name, metadata,
                             spec={"selector": selector, "maxUnavailable": 1}, status={"disruptionsAllowed": 1})]
        for i, host in enumerate(host for zone in zones for host in roll.sample(zone, REPLICAS // len(zones))):
            residents.append(owned(resource("v1", "Pod", f"{name}-{i}", {**metadata, **template["metadata"]},
                                            spec={**template["spec"], "nodeName": node_name(host)}),
                                   "ReplicaSet", name))
    return Workload([builders.node(node_name(i), {ZONE: f"zone-{i % ZONES}"}, str(CPUS),
                                   "128Gi") for i in range(count)],
                    [builders.pod(f"large-{i}", cpu="28", spec={"nodeSelector": {ZONE: "zone-0"}})
                     for i in range(plan.size(50))], residents, support)


def _samples(cluster: Workload) -> Iterator[Object]:
    """A pod uses half a core on average, and one in 2,000 uses sixteen."""
    roll, used = random.Random(2), Counter[str]()
    for pod in cluster.residents:
        millicores = 16_000 if roll.random() < 0.0005 else roll.randrange(1000)
        used[pod["spec"]["nodeName"]] += millicores
        yield a_pod_sample(pod["metadata"]["name"], millicores / 1000, NOW)
    for name in (each["metadata"]["name"] for each in cluster.nodes):
        yield a_node_sample(name, min(CPUS, used[name] / 1000), NOW)


def _plan(usher: Path, file: Path, *flags: str) -> Object:
    started = time.monotonic()
    run = subprocess.run([usher, "rebalance", "-ojson", "-f", file, *flags], capture_output=True, text=True)
    if run.returncode != 0:
        raise Spoilt(f"rebalance ended with status {run.returncode}: {run.stderr[-500:]}")
    return {"seconds": time.monotonic() - started, **json.loads(run.stdout)}


def plan_rows(plan: Plan) -> Iterator[list[str]]:
    yield ["Goals", "Moves", "Changes", "Seconds", "Of which planning"]
    dump = plan.scratch / "dump"
    for empty_zones in 0, 1:
        cluster = decayed(plan, empty_zones)
        state.dump(replace(cluster, support=chain(cluster.support, _samples(cluster))), dump)
        subprocess.run([plan.usher, "snapshot", "-f", dump, plan.scratch / f"snapshot-{empty_zones}"], check=True)
    for goal in *GOALS, ",".join(GOALS):
        snapshot = plan.scratch / f"snapshot-{int(goal != 'consolidate')}"  # Broken constraints would pin every node.
        runs = [_plan(plan.usher, snapshot, f"--goal={goal}") for _ in range(plan.runs)]
        before, after = runs[0]["before"], runs[0]["after"]
        changes = [f"{key} {before[key]:,} to {after[key]:,}" for key in before
                   if isinstance(before[key], int) and before[key] != after[key]]
        yield [goal, f"{len(runs[0]['moves']):,}", "; ".join(changes), f"{median(run['seconds'] for run in runs):.1f}",
               f"{median(run['milliseconds'] for run in runs) / 1000:.1f}"]


def _after_a_quarter_has_ended(plan: Plan, profiles: list[Object], roll: random.Random, file: Path) -> int:
    """Fills a cluster with jobs of whole GPUs, writes what is left of them to `file`, and returns the free GPUs."""
    source = (gpu_jobs.traced(plan.trace, "default") if plan.trace else
              gpu_jobs.generated("inference", plan.size(placing.NODES), roll))
    machines, jobs = source[0], gpu_jobs.arrivals(source, False, roll)
    state.dump(gpu_jobs.workload(machines, jobs, False), file)
    placed = placing.simulate(plan.usher, file, profiles)["placements"]
    hosts = {int(each["pod"].rpartition("-")[2]): each["node"] for each in roll.sample(placed, 3 * len(placed) // 4)}
    full = gpu_jobs.workload(machines, jobs, False)
    state.dump(Workload(full.nodes, [], (
        owned({**pod, "spec": {**pod["spec"], "nodeName": hosts[i]}}, "ReplicaSet", f"job-{i}")
        for i, pod in enumerate(full.pending) if i in hosts)), file)
    return sum(each.gpus for each in machines) - sum(jobs[i].gpus for i in hosts)


def room_rows(plan: Plan) -> Iterator[list[str]]:
    yield ["Filled by, seed", "Free GPUs", *(f"{count} moves" for count in MOVES), "At most", "Seconds"]
    file = plan.scratch / "jobs.json"
    for name, profiles in ("default", [{}]), ("Fragmentation", scoring_by("Fragmentation")):
        for seed in placing.SEEDS:
            free = _after_a_quarter_has_ended(plan, profiles, random.Random(seed), file)
            made = _plan(plan.usher, file, "--goal=defragment", f"--count={max(1, free // 8)}",
                         f"--room-for=cpu=64,memory=256Gi,{gpu_jobs.GPU}=8")
            costs = [each["afterMoves"] for each in made["room"]]
            yield [f"{name}, {seed}", f"{free:,}", *(str(sum(cost <= count for cost in costs)) for count in MOVES),
                   f"{len(costs)}, in {len(made['moves'])} moves", f"{made['seconds']:.1f}"]


def _waits(plan: Plan, cluster: Cluster, name: str, profiles: list[Object]) -> list[str]:
    usher = Replica(cluster, plan.usher, "--leader-elect=false", profiles=profiles)
    try:
        wait_until("it is ready", usher.is_ready, 300)
        with waits.stopwatch(cluster) as watch:
            planning = []
            for i in waits.paced(max(PROBES_A_SECOND, plan.size(PROBES)), PROBES_A_SECOND):
                watch.create(builders.pod(f"{name}-{i}", cpu="1m", memory="1Mi"))
                if i % PROBES_A_SECOND == 0:
                    planning.append(usher.metric("usher_rebalancing_state", state="planning") or 0)
            spans = watch.milliseconds(name)
        return [f"{100 * mean(planning):.0f}", *(f"{each:.1f}" for each in (
            usher.metric("usher_rebalancing_plan_seconds") or 0, median(spans), quantiles(spans,
                                                                                          n=100)[-1], max(spans)))]
    finally:
        usher.kill()


def planning_rows(plan: Plan) -> Iterator[list[str]]:
    """It has no right to evict, so each plan's first move fails, and it plans the same again."""
    yield ["Rebalancing", "Time spent planning, %", "A plan, s", "Median wait, ms", "99th percentile", "Longest"]
    whole = decayed(plan, 1)
    args = {"goals": ["defragment", "spread", "consolidate"], "interval": "1s", "pauseAfterFailure": "1s"}
    rivals = {"off": [{}], "on": [{**profiles_with("Rebalancing")[0],
                                   "pluginConfig": [{"name": "Rebalancing", "args": args}]}]}
    with state.cluster_with(whole) as cluster:
        state.patch_statuses(cluster, whole.residents,
                             {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
        state.patch_statuses(cluster, (each for each in whole.support if "status" in each),
                             {"disruptionsAllowed": 1, "observedGeneration": 1})
        for run in range(plan.runs):
            for name, profiles in rivals.items():
                yield [name, *_waits(plan, cluster, f"{name}{run}", profiles)]
