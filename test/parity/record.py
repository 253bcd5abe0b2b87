#!/usr/bin/env python3
"""Generates cases from a seed, and records what the real kube-scheduler decides on them. See README.md."""

import argparse
import sys
import time
from pathlib import Path

import search_path  # noqa: F401

import corpus
import scenarios
from control_plane import Cluster
from recorder import Recorder
from stage import APISERVER_FLAGS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", required=True)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the FAMILY.jsonl.gz files")
    parser.add_argument("--count", type=int, metavar="N", help="cases a family (default: as many as in cases/)")
    parser.add_argument("--family", action="append", choices=scenarios.FAMILIES, help="may be repeated")
    args = parser.parse_args()
    with Cluster(APISERVER_FLAGS) as cluster:
        recorder = Recorder(cluster)
        for family in args.family or scenarios.FAMILIES:
            started = time.monotonic()
            count = args.count or scenarios.FAMILIES[family].cases
            results = [recorder.record(scenarios.generate(args.seed, family, index)) for index in range(count)]
            cases = [case for case, _ in results if case["probes"]]
            dropped = [note for _, notes in results for note in notes]
            corpus.write(args.out, family, cases)
            for note in dropped:
                print("dropped", note)
            kept = sum(len(case["probes"]) for case in cases)
            print(f"{family}: {kept} kept, {len(dropped)} dropped, {time.monotonic() - started:.0f} s", flush=True)


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(str(error))
