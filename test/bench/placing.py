"""How many GPUs Fragmentation gets allocated, and what it and MeasuredLoad cost a decision."""

from __future__ import annotations

import json
import random
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import mean

import gpu_jobs
import state
from builders import Workload, node_name
from control_plane import Object
from metrics_api import a_node_sample
from objects import a_configuration, scoring_by
from plan import Figures, Plan, Spoilt
from workloads import STANDARD_NODES, WORKLOADS

NODES = 1000
SEEDS = (1, 2, 3)
MOST_ALLOCATED = [{"plugins": {"score": {"disabled": [{"name": "NodeResourcesBalancedAllocation"}]}},
                   "pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": {
                       "type": "MostAllocated", "resources": [{"name": gpu_jobs.GPU, "weight": 10}, {"name": "cpu"},
                                                              {"name": "memory"}]}}}]}]
PACKERS = {"Default": [{}], "MostAllocated": MOST_ALLOCATED, "Fragmentation": scoring_by("Fragmentation"),
           "from placed pods alone": scoring_by("Fragmentation", learnFromPending=False)}


def simulate(usher: Path, file: Path, profiles: list[Object], *flags: str) -> Object:
    config = file.with_suffix(".config")
    config.write_text(json.dumps(a_configuration(profiles=profiles)))
    run = subprocess.run([usher, "simulate", gpu_jobs.SHARING, "--live=false", "--config", config, "-f", file,
                          "-o", "json", *flags], capture_output=True, text=True)
    if run.returncode not in (0, 1):
        raise Spoilt(run.stderr[-1000:])
    return json.loads(run.stdout)


def allocated(result: Object, machines: Sequence[gpu_jobs.Machine], jobs: Sequence[gpu_jobs.Job]) -> float:
    """As a percentage of all GPUs."""
    placed = (jobs[int(each["pod"].rpartition("-")[2])] for each in result["placements"])
    return 100 * sum(job.demand for job in placed) / gpu_jobs.WHOLE / sum(each.gpus for each in machines)


def packing_rows(plan: Plan) -> Iterator[list[str]]:
    yield ["GPUs allocated, %", *PACKERS]
    file = plan.scratch / "jobs.json"
    for name in gpu_jobs.lists_in(plan.trace) if plan.trace else gpu_jobs.MIXES:
        for shares in True, False:
            found = []
            for roll in map(random.Random, SEEDS):
                source = (gpu_jobs.traced(plan.trace, name) if plan.trace else
                          gpu_jobs.generated(name, plan.size(NODES), roll))
                jobs = gpu_jobs.arrivals(source, shares, roll)
                state.dump(gpu_jobs.workload(source[0], jobs, shares), file)
                found.append([allocated(simulate(plan.usher, file, each), source[0], jobs)
                              for each in PACKERS.values()])
            yield [f"{name}, {'shared' if shares else 'whole'}", *(f"{mean(each):.1f}" for each in zip(*found))]


def with_samples(name: str, nodes: int, pods: int) -> Workload:
    workload, roll = WORKLOADS[name](nodes, pods), random.Random(1)
    samples = (a_node_sample(node_name(i), roll.uniform(0, 2), 1_800_000_000, roll.uniform(0, 8e9))
               for i in range(nodes))
    return replace(workload, support=chain(workload.support, samples))


def gpu_workload(shares: bool, nodes: int, pods: int) -> Workload:
    source = gpu_jobs.generated("models", nodes, roll := random.Random(1))
    return gpu_jobs.workload(source[0], gpu_jobs.arrivals(source, shares, roll)[:pods], shares)


def cost_rows(plan: Plan) -> Iterator[list[str]]:
    nodes, pods = plan.size(STANDARD_NODES), plan.size(20_000)
    rivals = {"Default": [{}], "MeasuredLoad": scoring_by("MeasuredLoad"),
              "with Pack": scoring_by("MeasuredLoad", strategy="Pack"), "Fragmentation": scoring_by("Fragmentation")}
    yield [f"µs a pod, on {nodes:,} nodes", *rivals]
    file = plan.scratch / "workload.json"

    def measure(profiles: list[Object]) -> Figures:
        result = simulate(plan.usher, file, profiles, "--shards=1")
        return {"cost": result["seconds"]["schedule"] * 1e6 / (len(result["placements"]) + len(result["pending"]))}

    for title, build in (("basic", partial(with_samples, "basic")), ("mixed", partial(with_samples, "mixed")),
                         ("whole GPUs", partial(gpu_workload, False)), ("shared GPUs", partial(gpu_workload, True))):
        state.dump(build(nodes, pods), file)
        yield [title, *(f"{each['cost']:.0f}" for each in plan.medians(measure, list(rivals.values())))]
