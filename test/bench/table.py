"""Measures usher, beside kube-scheduler wherever a cluster is involved, and prints the figures as Markdown."""

from __future__ import annotations

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import dumps
import end_to_end
import engine
import gangs
import hot_nodes
import moves
import placing
import questions
import queues
import release_gate
import scaling
import start
import steady
import tenfold
import waits
from grid import grid
from plan import Plan, Spoilt

BUILD = Path(__file__).resolve().parents[2] / "build"

# Each yields a heading, and then rows.
SECTIONS: dict[str, Callable[[Plan], Iterator[list[str]]]] = {
    "end-to-end": end_to_end.rows,
    "steady": steady.rows,
    "waits": waits.rows,
    "start": start.rows,
    "engine": engine.speed_rows,
    "sizes": engine.size_rows,
    "shards": engine.shard_rows,
    "growth": engine.growth_rows,
    "tenfold": tenfold.rows,
    "gangs": gangs.rows,
    "day": queues.day_rows,
    "queues": queues.cost_rows,
    "hot-nodes": hot_nodes.rows,
    "packing": placing.packing_rows,
    "placing": placing.cost_rows,
    "plans": moves.plan_rows,
    "room": moves.room_rows,
    "planning": moves.planning_rows,
    "explain": dumps.rows,
    "gate": release_gate.rows,
    "questions": questions.rows,
    "workers": scaling.speed_rows,
    "fan-out": scaling.fan_out_rows,
    "shares": scaling.share_rows,
}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="table", description=__doc__)
    parser.add_argument("--runs", type=int, default=1, help="each figure is the median of this many (default: 1)")
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="divides every size by N, for a trial run")
    parser.add_argument("--plot", type=Path, default=BUILD / "sizes.svg", metavar="FILE",
                        help="where `sizes` draws (default: build/sizes.svg)")
    parser.add_argument("--trace", type=Path, metavar="FOLDER",
                        help="`packing` and `room` read the openb_*.csv files of Alibaba's cluster-trace-gpu-v2023")
    parser.add_argument("--usher", type=Path, default=BUILD / "release/usher", metavar="PROGRAM")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    arguments = parser.parse_args()
    for section in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {section!r}; choose from {', '.join(SECTIONS)}")
    if arguments.runs < 1 or not 1 <= arguments.shrink <= 100:
        parser.error("--runs has to be at least 1, and --shrink from 1 to 100")
    return arguments


def main() -> int:
    arguments = _arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # Unwinds, so that control planes and files are removed.
    status = 0
    with tempfile.TemporaryDirectory(prefix="usher-bench-") as scratch:
        plan = Plan(arguments.usher.resolve(), arguments.runs, arguments.shrink, arguments.plot, Path(scratch),
                    arguments.trace)
        for section in arguments.sections or SECTIONS:
            started, rows = time.monotonic(), []
            try:
                for row in SECTIONS[section](plan):
                    print(f"{section}, {time.monotonic() - started:.0f} s: {'; '.join(row)}", file=sys.stderr)
                    rows.append(row)
            except Spoilt as reason:
                print(f"table: {section} is incomplete: {reason}", file=sys.stderr)
                status = 1
            print(f"## {section}\n\n{grid(rows)}\n", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
