"""Runs each scheduler in turn on the same fresh cluster state, audits its placements and compares the figures."""

from __future__ import annotations

import argparse
import signal
import sys
from pathlib import Path

import limit
import report
import state
import trial
from control_plane import program
from workloads import STANDARD_SIZES, WORKLOADS


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="race", description=__doc__)
    parser.add_argument("--workload", choices=WORKLOADS, default="basic")
    parser.add_argument("--nodes", type=int, help="default: the standard size")
    parser.add_argument("--pods", type=int, help="pending pods that have to be bound (default: the standard size)")
    parser.add_argument("--timeout", type=float, default=600, help="seconds each scheduler has to bind them")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    parser.add_argument("--dump", type=Path, metavar="FILE", help="write the workload as a v1 List; start nothing")
    parser.add_argument("schedulers", nargs="*", metavar="SCHEDULER",
                        help="'PROGRAM [FLAGS]', with @N appended for percentageOfNodesToScore=N; "
                             "or limit; or limit+events")
    arguments = parser.parse_args()
    nodes, pods = STANDARD_SIZES[arguments.workload]
    arguments.nodes = nodes if arguments.nodes is None else arguments.nodes
    arguments.pods = pods if arguments.pods is None else arguments.pods
    if arguments.nodes < 1 or arguments.pods < 2:
        parser.error("a race takes at least one node and two pods")
    if bool(arguments.dump) == bool(arguments.schedulers):
        parser.error("give either schedulers or --dump")
    return arguments


def main() -> int:
    arguments = _arguments()
    course = trial.Course(arguments.workload, arguments.nodes, arguments.pods, arguments.timeout)
    workload = course.build()  # Refuses an impossible size before anything starts.
    if arguments.dump:
        state.dump(workload, arguments.dump)
        return 0
    for scheduler in set(arguments.schedulers) - set(limit.WRITES_EVENTS):
        program(trial.split_scheduler(scheduler)[0][0])
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # Unwinds, so that the control plane is removed.
    results = [trial.run(course, scheduler) for scheduler in arguments.schedulers]
    print((report.as_json if arguments.json else report.as_table)(course, results))
    return 1 if any(result.problems for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
