#!/usr/bin/env python3
"""Generates cases from a seed, and records what the real kube-scheduler decides on them. See README.md."""

import argparse
import sys
import time
from itertools import groupby
from pathlib import Path

import search_path  # noqa: F401

import corpus
import scenarios
from control_plane import Cluster
from recorder import Recorder
from stage import apiserver_flags


def record_family(recorder: Recorder, name: str, seed: str, count: int | None, folder: Path) -> None:
    started, family = time.monotonic(), scenarios.FAMILIES[name]
    results = [recorder.record(scenarios.generate(seed, name, index), family.keeps_errors)
               for index in range(count or family.cases)]
    cases = [case for case, _ in results if case["probes"]]
    dropped = [note for _, notes in results for note in notes]
    corpus.write(folder, name, cases)
    for note in dropped:
        print("dropped", note)
    kept = sum(len(case["probes"]) for case in cases)
    print(f"{name}: {kept} kept, {len(dropped)} dropped, {time.monotonic() - started:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", required=True)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the FAMILY.jsonl.gz files")
    parser.add_argument("--count", type=int, metavar="N", help="cases a family (default: as many as in cases/)")
    parser.add_argument("--family", action="append", choices=scenarios.FAMILIES, help="may be repeated")
    args = parser.parse_args()
    for gates, families in groupby(args.family or scenarios.FAMILIES, lambda name: scenarios.FAMILIES[name].gates):
        with Cluster(apiserver_flags(gates)) as cluster:
            recorder = Recorder(cluster, gates)
            for family in families:
                record_family(recorder, family, args.seed, args.count, args.out)


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(str(error))
