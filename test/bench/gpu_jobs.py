"""Clusters of GPUs and the jobs that come to them: generated, or read from Alibaba's cluster-trace-gpu-v2023."""

from __future__ import annotations

import csv
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from builders import Workload, node, node_affinity, node_name, pod, resource
from control_plane import Object

WHOLE = 1000
GPU = "nvidia.com/gpu"
DRA = "resource.k8s.io/v1"
SHARING = "--feature-gates=DRAConsumableCapacity=true"


@dataclass(frozen=True)
class Machine:
    millicores: int
    mebibytes: int
    gpus: int
    model: str


@dataclass(frozen=True)
class Job:
    millicores: int
    mebibytes: int
    gpus: int
    share: int = WHOLE  # Thousandths of each of its GPUs.
    models: tuple[str, ...] = ()  # None stands for any.

    @property
    def demand(self) -> int:
        return self.gpus * self.share


Source = tuple[list[Machine], list[Job]]

# For each mix, the weights of jobs with no GPU, a part of one, one and several; and how many name their models.
MIXES = {"inference": ((10, 60, 29, 1), 0.0), "training": ((10, 15, 55, 20), 0.0), "models": ((10, 35, 50, 5), 0.35),
         "cpu-heavy": ((35, 30, 33, 2), 0.0)}


def generated(mix: str, nodes: int, roll: random.Random) -> Source:
    """120 shapes of job, of which a few are common and many are rare."""
    sizes = [Machine(112_000, 1 << 20, 8, "h100"), Machine(96_000, 768 << 10, 8, "a100"),
             Machine(48_000, 192 << 10, 4, "l4"), Machine(32_000, 128 << 10, 2, "t4"), Machine(8000, 32 << 10, 1, "t4")]
    machines = roll.choices(sizes, (20, 35, 20, 15, 10), k=nodes)
    weights, pickiness = MIXES[mix]

    def shape(kind: int) -> Job:
        gpus = (0, 1, 1, roll.choice((2, 4, 8, 8)))[kind]
        share = roll.choice((100, 200, 250, 300, 400, 500, 600, 750, 800)) if kind == 1 else WHOLE
        cores = roll.choice((2, 4, 6, 8, 10, 12, 12 if gpus > 1 else 20)) * max(gpus, 1) * (0.6 if kind == 1 else 1)
        models = roll.choice((("h100",), ("a100", "h100"), ("l4", "t4"), ("a100",))[:2 if gpus > 2 else 4])
        return Job(round(cores * 1000), round(cores * roll.choice((2, 4, 6)) * 1024), gpus, share,
                   models if gpus and roll.random() < pickiness else ())

    shapes = [shape(kind) for kind in range(4) for _ in range(30)]
    return machines, roll.choices(shapes, [weights[i // 30] / (1 + i % 30) for i in range(len(shapes))], k=10_000)


def lists_in(trace: Path) -> list[str]:
    return sorted(each.stem.removeprefix("openb_pod_list_") for each in trace.glob("openb_pod_list_*.csv"))


def traced(trace: Path, name: str) -> Source:
    def table(file: str) -> list[dict[str, str]]:
        with (trace / f"openb_{file}.csv").open(newline="") as text:
            return list(csv.DictReader(text))

    def job(row: dict[str, str]) -> Job:
        models = filter(None, (row.get("gpu_spec") or "").split("|"))
        return Job(int(row["cpu_milli"]), int(row["memory_mib"]), int(row["num_gpu"]), int(row["gpu_milli"]),
                   tuple(sorted(set(models))))

    machines = [Machine(int(row["cpu_milli"]), int(row["memory_mib"]), int(row["gpu"]), row["model"])
                for row in table("node_list_gpu_node")]
    return machines, [job(row) for row in table(f"pod_list_{name}")]


def arrivals(source: Source, shares: bool, roll: random.Random) -> list[Job]:
    """Jobs drawn at random, for as long as they ask for no more GPUs than there are."""
    machines, jobs = source
    left, drawn = sum(each.gpus for each in machines) * WHOLE, []
    while True:
        job = roll.choice(jobs)
        job = job if shares else replace(job, share=WHOLE)
        if (left := left - job.demand) < 0:
            return drawn
        drawn.append(job)


def workload(machines: list[Machine], jobs: list[Job], shares: bool) -> Workload:
    """With `shares` the GPUs are DRA devices that can be shared, and otherwise an extended resource."""
    def a_node(i: int, machine: Machine) -> Object:
        made = node(node_name(i), {"model": machine.model}, f"{machine.millicores}m", f"{machine.mebibytes}Mi")
        made["status"]["allocatable"] |= {} if shares else {GPU: str(machine.gpus)}
        return made

    def a_pod(i: int, job: Job) -> Object:
        made = pod(f"job-{i}", {}, f"{job.millicores}m", f"{job.mebibytes}Mi",
                   spec=node_affinity("model", job.models) if job.models else {})
        if job.gpus and shares:
            made["spec"]["resourceClaims"] = [{"name": "gpu", "resourceClaimName": f"job-{i}"}]
        elif job.gpus:
            made["spec"]["containers"][0]["resources"]["limits"][GPU] = str(job.gpus)
        return made

    def devices() -> Iterator[Object]:
        yield resource(DRA, "DeviceClass", "gpu", spec={})
        for i, machine in enumerate(machines):
            each = {"allowMultipleAllocations": True, "capacity": {"part": {"value": str(WHOLE)}}}
            yield resource(DRA, "ResourceSlice", node_name(i), spec={
                "driver": "gpu.example.com", "nodeName": node_name(i),
                "pool": {"name": node_name(i), "generation": 1, "resourceSliceCount": 1},
                "devices": [{"name": f"gpu-{number}", **each} for number in range(machine.gpus)]})
        for i, job in enumerate(jobs):
            wanted = {"deviceClassName": "gpu", "count": job.gpus, "capacity": {"requests": {"part": str(job.share)}}}
            if job.gpus:
                yield resource(DRA, "ResourceClaim", f"job-{i}", {"namespace": "default"},
                               spec={"devices": {"requests": [{"name": "gpu", "exactly": wanted}]}})

    return Workload((a_node(*each) for each in enumerate(machines)), (a_pod(*each) for each in enumerate(jobs)),
                    support=devices() if shares else ())
