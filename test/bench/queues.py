"""What reservation and queues give over a day of jobs, and what queues cost a decision."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import mean

import state
from builders import Workload, node, node_name, pod, resource
from control_plane import Object
from engine import simulate
from plan import Plan, Spoilt

VOLCANO = "scheduling.volcano.sh/v1beta1"
GANGS = "scheduling.x-k8s.io/v1alpha1"
QUEUES = 100
GROUP_SIZE = 10
SEEDS = (1, 2)


def _day(plan: Plan, load: int, seed: int) -> list[dict[str, float]]:
    run = subprocess.run([plan.usher.parent / "test/day", str(seed), str(load)], capture_output=True, text=True)
    if run.returncode != 0:
        raise Spoilt(run.stderr)
    return [{title: float(figure) for title, figure in (line.split("\t") for line in block.splitlines())}
            for block in run.stdout.strip().split("\n\n")]


def day_rows(plan: Plan) -> Iterator[list[str]]:
    yield ["", "Neither", "Reservation", "Queues", "Both"]
    for load in (90, 110)[:None if plan.shrink == 1 else 1]:
        yield [f"**Demand of {load}%**", "", "", "", ""]
        with ThreadPoolExecutor() as pool:  # Time is virtual, so the runs do not disturb each other.
            days = list(pool.map(partial(_day, plan, load), SEEDS))
        for title in days[0][0]:
            digits = 1 if title.endswith("%") else 0
            yield [title, *(f"{mean(run[title] for run in runs):,.{digits}f}" for runs in zip(*days))]


def _workload(nodes: int, pods: int, api: str | None, are_alike: bool) -> Workload:
    """Four pods fill a node. They are in the groups of `api`, and with Volcano's in queues."""
    def member(i: int) -> Object:
        job = f"job-{i // GROUP_SIZE}"
        made = pod(f"{job}-{i}", {"scheduling.x-k8s.io/pod-group": job} if api == GANGS else {}, "1",
                   "500Mi" if are_alike else f"{500 + i // GROUP_SIZE}Mi")
        if api == VOLCANO:
            made["metadata"]["annotations"] = {"scheduling.k8s.io/group-name": job}
        return made

    support = [resource(api, "PodGroup", f"job-{i}", {"namespace": "default"},
                        spec={"minMember": GROUP_SIZE, **({"queue": f"team-{i % QUEUES}"} if api == VOLCANO else {})})
               for i in range(pods // GROUP_SIZE)] if api else []
    if api == VOLCANO:
        support += [resource(VOLCANO, "Queue", f"team-{i}", spec={"weight": 1 + i % 3}) for i in range(QUEUES)]
    return Workload((node(node_name(i)) for i in range(nodes)), map(member, range(pods)), support=support)


def cost_rows(plan: Plan) -> Iterator[list[str]]:
    pods = plan.size(1000) * GROUP_SIZE
    yield [f"Schedule of {pods:,} pods, ms", f"In {pods // GROUP_SIZE:,} groups and {QUEUES} queues",
           "In those groups alone", "In neither"]
    for title, nodes, are_alike in (("each job has a size of its own", pods // 2, False),
                                    ("all pods are alike", pods // 2, True),
                                    ("they are alike, and half fit", pods // 80 * 10, True)):
        files = [plan.scratch / f"{name}.json" for name in ("queues", "gangs", "plain")]
        for file, api in zip(files, (VOLCANO, GANGS, None)):
            state.dump(_workload(nodes, pods, api, are_alike), file)
        found = plan.medians(lambda file: simulate(file, min(pods, 4 * nodes), [plan.usher, "simulate"]), files)
        yield [f"{title}, on {nodes:,} nodes", *(f"{each['schedule'] * 1000:,.0f}" for each in found)]
