#!/usr/bin/env python3
"""Checks a scheduler against the recorded decisions of kube-scheduler. See README.md."""

import argparse
import shlex
import sys
from itertools import groupby
from pathlib import Path

import search_path  # noqa: F401

import corpus
import live
import offline
import simulated
import verdicts
from control_plane import program

MODES = {"offline": offline.run, "simulate": simulated.run, "live": live.run}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=MODES)
    parser.add_argument("command", nargs="+", metavar="BINARY", help="with any arguments of its own, after --")
    parser.add_argument("--cases", type=Path, default=corpus.DEFAULT_FOLDER, metavar="DIR")
    parser.add_argument("--family", action="append", default=[], help="may be repeated")
    parser.add_argument("--case", action="append", default=[], metavar="NAME", help="may be repeated")
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N probes of each family")
    parser.add_argument("--timeout", type=float, default=30, metavar="SECONDS", help="for one probe (default: 30)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write the inputs of failed probes here")
    return parser.parse_args()


def chosen_cases(args: argparse.Namespace) -> list[corpus.Case]:
    cases = [case for case in corpus.read(args.cases, args.family) if not args.case or case["name"] in args.case]
    if unknown := set(args.case) - {case["name"] for case in cases}:
        sys.exit(f"no case {', '.join(sorted(unknown))} among those read from {args.cases}")
    if args.limit is not None:
        cases = corpus.limited(cases, args.limit)
    if not any(case["probes"] for case in cases):
        sys.exit(f"no probes to check in {args.cases}")
    return cases


def keep_inputs(result: corpus.Result, parent: Path, mode: str) -> None:
    folder = parent / f"{result.case['name']}-{result.probe['pod']['metadata']['name']}"
    folder.mkdir(parents=True, exist_ok=True)
    write_inputs = simulated.write_inputs if mode == "simulate" else offline.write_inputs
    print("  rerun with:", shlex.join(write_inputs(folder, result.case, result.probe)))


def main() -> int:
    args = parse_arguments()
    command = [program(args.command[0]), *args.command[1:]]
    results = []
    for result in MODES[args.mode](command, chosen_cases(args), args.timeout):
        results.append(result)
        if remark := verdicts.remark(result):
            print(remark, flush=True)
        if args.keep and verdicts.verdict(result) == "failed":
            keep_inputs(result, args.keep, args.mode)
    for family, its_results in groupby(results, lambda result: result.case["family"]):
        print(f"{family}: {verdicts.summary(its_results)}")
    print(verdicts.summary(results))
    return 1 if "failed" in map(verdicts.verdict, results) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except FileNotFoundError as error:
        sys.exit(str(error))
