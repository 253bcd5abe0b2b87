"""Holds `BINARY explain` to the recordings. Needs no API server."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import changes
import compare
from corpus import Case, Object, Result, gate_flags, gates_of, nomination, qualified_name

CONFIG_HEADER = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}


def write_files(folder: Path, case: Case, probe: Object) -> list[str]:
    """Writes the cluster and the configuration for one probe, and returns the flags that name them."""
    cluster, config = folder / "cluster.json", folder / "config.json"
    items = [*changes.objects_at(case, probe), probe["pod"]]
    cluster.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    flags = ["--live=false", "--emulated-version=1.34", *gate_flags(gates_of(case)), "-f", str(cluster)]
    if case["config"] is not None:
        config.write_text(json.dumps(CONFIG_HEADER | case["config"]))
        flags += ["--config", str(config)]
    return flags


def write_inputs(folder: Path, case: Case, probe: Object) -> list[str]:
    """Writes the files for one probe, and returns the arguments that have it explained."""
    return ["explain", *write_files(folder, case, probe), qualified_name(probe["pod"]), "-o", "json"]


def differences(case: Case, probe: Object, status: int, answer: Object) -> Iterator[str]:
    expect = probe["expect"]
    names = sorted(obj["metadata"]["name"] for obj in changes.objects_at(case, probe) if obj["kind"] == "Node")
    feasible = [node for node in answer["nodes"] if node["feasible"]]
    if expect["feasible"] == [nomination(probe["pod"])]:  # kube-scheduler looked at no other node
        feasible = [node for node in feasible if node["name"] in expect["feasible"]]
    if "aborted" in expect:  # it does not say which nodes had passed by then
        feasible = []
    yield from compare.difference("exit status", 0 if expect["feasible"] else 1, status)
    yield from compare.difference("pod", qualified_name(probe["pod"]), answer["pod"])
    yield from compare.difference("nodes listed", names, sorted(node["name"] for node in answer["nodes"]))
    yield from compare.difference("feasible", expect["feasible"], sorted(node["name"] for node in feasible))
    for node in feasible:
        yield from compare.scores(expect, node)
    yield from compare.choice(expect, answer["node"])
    yield from compare.message(expect, answer["message"])
    yield from compare.preemption(expect, answer["preemption"])


def judge(case: Case, probe: Object, done: subprocess.CompletedProcess[bytes]) -> Result:
    return Result(case, probe, list(differences(case, probe, done.returncode, json.loads(done.stdout))))


def ask(inputs_of: Callable[..., list[str]], result_of: Callable[..., Result], command: Sequence[str], case: Case,
        probe: Object, timeout: float) -> Result:
    """Runs the command once. The two functions are like `write_inputs` and `judge`."""
    with tempfile.TemporaryDirectory(prefix="parity-") as folder:
        argv = [*command, *inputs_of(Path(folder), case, probe)]
        try:
            done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
        except subprocess.TimeoutExpired:
            return Result(case, probe, [f"no answer in {timeout:g} s"])
    try:
        return result_of(case, probe, done)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        stderr = done.stderr.decode(errors="replace").strip()[-400:]
        return Result(case, probe, [f"unreadable output ({error!r}); exit status {done.returncode}; {stderr}"])


def for_each_probe(check: Callable[..., Result], command: Sequence[str], cases: list[Case],
                   timeout: float) -> Iterator[Result]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(lambda job: check(command, *job, timeout),
                            [(case, probe) for case in cases for probe in case["probes"]])


def explain(command: Sequence[str], case: Case, probe: Object, timeout: float) -> Result:
    return ask(write_inputs, judge, command, case, probe, timeout)


def run(command: Sequence[str], cases: list[Case], timeout: float) -> Iterator[Result]:
    return for_each_probe(explain, command, cases, timeout)
