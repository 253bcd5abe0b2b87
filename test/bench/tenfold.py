"""What a pod costs in `usher simulate` under each of the growing loads, at a usual size and at ten times that."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import state
from engine import simulate
from growing import LOADS, Load
from plan import Figures, Plan


def _measure(plan: Plan, load: Load, size: int) -> Figures:
    """A run with no pending pod shows what it takes to take the cluster in."""
    runs = [(plan.scratch / "full.json", load.pods), (plan.scratch / "empty.json", 0)]
    state.dump(load.build(size), runs[0][0])
    state.dump(replace(load.build(size), pending=()), runs[1][0])
    full, empty = plan.medians(lambda run: simulate(*run, [plan.usher, "simulate", "--shards=1"]), runs)
    return {"us": (full["schedule"] - empty["schedule"]) * 1e6 / load.pods, "mib": full["peak_mib"]}


def rows(plan: Plan) -> Iterator[list[str]]:
    yield ["Load", "What grows tenfold", "µs a pod", "Ratio", "Peak memory, MiB"]
    for load in LOADS[::plan.shrink]:
        usual, large = (_measure(plan, load, size) for size in (load.size, 10 * load.size))
        yield [load.title, f"{load.size:,} {load.grows}", f"{usual['us']:,.0f} → {large['us']:,.0f}",
               f"{large['us'] / usual['us']:.1f}", f"{usual['mib']:.0f} → {large['mib']:.0f}"]
