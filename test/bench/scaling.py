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


def speed_rows(plan: Plan) -> Iterator[list[str]]:
    yield ["Pods/s", "No worker", "1 worker", "2 workers", "With 2, the leader's µs a pod", "A worker's"]
    costly = plan.usher.parent / "test/costly_usher"
    for title, program, workload, pods in [*((name, plan.usher, name, PODS) for name in ("basic", "unique", "mixed")),
                                           ("replicas", plan.usher, "replicas", 20_000),
                                           ("basic with a costly plugin", costly, "basic", 400)]:
        found = _measure(plan, program, workload, plan.size(NODES), plan.size(pods), (0, 1, 2))
        yield [title, *(f"{1e6 / each['us_per_pod']:,.0f}" for each in found),
               f"{found[-1]['leader_us']:,.0f}", f"{found[-1]['worker_us']:,.0f}"]


def share_rows(plan: Plan) -> Iterator[list[str]]:
    """Memory is counted from that of an idle worker."""
    yield ["Workers", "Most nodes in one", "Times 1/n", "Most memory in one, MiB", "Times 1/n", "The leader's, MiB"]
    nodes, counts = plan.size(NODES), (1, 2, 4, 8)
    results = _measure(plan, plan.usher, "mixed", nodes, plan.size(10_000), counts)
    for count, found in zip(counts, results):
        yield [str(count), f"{found['most_nodes']:,.0f}", f"{found['most_nodes'] * count / nodes:.2f}",
               f"{found['worker_mib']:,.0f}", f"{found['worker_mib'] * count / results[0]['worker_mib']:.2f}",
               f"{found['peak_mib']:,.0f}"]
