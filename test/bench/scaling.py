"""The engine with workers: `usher simulate` and its workers, all on this machine."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import state
from engine import simulate
from meter import cpu_seconds, peak_rss_mib
from plan import Figures, Plan
from workers import Authority, Worker
from workloads import WORKLOADS

NODES = PODS = 50_000


def _children_cpu() -> float:
    usage = getrusage(RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _run(file: Path, pods: int, program: Path, count: int) -> Figures:
    """With no worker, it uses one shard, so that each row's comparison is with one core."""
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        authority = Authority(file.parent)
        workers = [stack.enter_context(Worker(program, authority)) for _ in range(count)]
        idle, spent = [peak_rss_mib(each.process.pid) for each in workers], _children_cpu()
        run = pool.submit(simulate, file, pods, [program, "simulate", "--shards=1", *authority.flags_for(workers)])
        nodes = 0.0
        while wait([run], timeout=0.5).not_done:
            nodes = max([nodes, *(each.metric("usher_shard_nodes") or 0 for each in workers)])
        found = run.result()
        grown = [peak_rss_mib(each.process.pid) - base for each, base in zip(workers, idle)]
        return {**found, "most_nodes": nodes,
                "leader_us": (_children_cpu() - spent - found["load"]) * 1e6 / pods,
                "worker_us": max((cpu_seconds(each.process.pid) for each in workers), default=0) * 1e6 / pods,
                "worker_mib": max(grown, default=0)}


def _measure(plan: Plan, program: Path, workload: str, nodes: int, pods: int, counts: tuple[int, ...]) -> list[Figures]:
    state.dump(WORKLOADS[workload](nodes, pods), file := plan.scratch / "workload.json")
    return plan.medians(partial(_run, file, pods, program), counts)


def _costly(plan: Plan) -> Path:
    return plan.usher.parent / "test/costly_usher"


def speed_rows(plan: Plan) -> Iterator[list[str]]:
    yield ["Pods/s", "Nodes", "No worker", "1 worker", "2 workers", "Gain of 2"]
    built_in = [(name, plan.usher, name, NODES, pods)
                for name, pods in (("basic", PODS), ("unique", PODS), ("mixed", PODS), ("replicas", 20_000))]
    costly = [("basic with a costly plugin", _costly(plan), "basic", nodes, pods)
              for nodes, pods in ((200, 5000), (1000, 5000), (5000, 2000), (NODES, 400))]
    for title, program, workload, nodes, pods in built_in + costly:
        found = _measure(plan, program, workload, plan.size(nodes), plan.size(pods), (0, 1, 2))
        rates = [1e6 / each["us_per_pod"] for each in found]
        yield [title, f"{plan.size(nodes):,}", *(f"{rate:,.0f}" for rate in rates), f"{rates[-1] / rates[0]:.2f}"]


def fan_out_rows(plan: Plan) -> Iterator[list[str]]:
    """CPU time, unlike the pace, still means something with more workers than cores."""
    counts = (1, 2, 4, 8, 16)
    yield ["CPU a pod, µs", *(f"{count} worker{'s' * (count > 1)}" for count in counts)]
    for title, program, workload, nodes, pods in [("mixed", plan.usher, "mixed", NODES, 20_000),
                                                  ("costly", _costly(plan), "basic", 5000, 2000)]:
        found = _measure(plan, program, workload, plan.size(nodes), plan.size(pods), counts)
        for who, figure in (("the leader", "leader_us"), ("the busiest worker", "worker_us")):
            yield [f"{title}, {plan.size(nodes):,} nodes: {who}", *(f"{each[figure]:,.0f}" for each in found)]


def share_rows(plan: Plan) -> Iterator[list[str]]:
    """Memory is counted from that of an idle worker."""
    yield ["Workers", "Most nodes in one", "Times 1/n", "Most memory in one, MiB", "Times 1/n", "The leader's, MiB"]
    nodes, counts = plan.size(NODES), (1, 2, 4, 8)
    results = _measure(plan, plan.usher, "mixed", nodes, plan.size(10_000), counts)
    for count, found in zip(counts, results):
        yield [str(count), f"{found['most_nodes']:,.0f}", f"{found['most_nodes'] * count / nodes:.2f}",
               f"{found['worker_mib']:,.0f}", f"{found['worker_mib'] * count / results[0]['worker_mib']:.2f}",
               f"{found['peak_mib']:,.0f}"]
