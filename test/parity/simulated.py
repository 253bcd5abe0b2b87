"""Holds `BINARY simulate` to the recordings: the real coordinator, queue, shards and binder, on a cluster in memory.

A recording is of a pod's first attempt, which the log shows. The printed result shows where the attempts ended.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import CompletedProcess

import changes
import compare
import offline
from corpus import Case, Object, Result, is_terminating, qualified_name

MOST_SHARDS = 3


def write_inputs(folder: Path, case: Case, probe: Object) -> list[str]:
    """Writes the files for one probe, and returns the arguments that have it scheduled."""
    shards = 1 + case["probes"].index(probe) % MOST_SHARDS
    return ["simulate", *offline.write_files(folder, case, probe), f"--shards={shards}", "-o", "json", "-v=2",
            "--logging-format=json"]


def first_attempt(pod: str, log: bytes) -> Object:
    """Its `node` or its `message`, and the `preemption` that it began."""
    name = re.escape(pod)
    ending = re.compile(f"bound {name} to (?P<node>.+)|(?:no node for|cannot schedule) {name}: (?P<message>.+)", re.S)
    eviction = re.compile(rf"preempted (\S+) on (\S+) for {name}")
    lines = [json.loads(line)["msg"] for line in log.splitlines()]
    ends = [number for number, line in enumerate(lines) if ending.fullmatch(line)]
    if not ends:
        raise ValueError(f"the log shows no attempt for {pod}")
    node, message = ending.fullmatch(lines[ends[0]]).groups()
    evictions = list(filter(None, map(eviction.fullmatch, lines[:ends[1] if len(ends) > 1 else None])))
    nodes = ",".join(sorted({each[2] for each in evictions}))
    return {"node": node, "message": message or "",
            "preemption": {"node": nodes, "victims": [each[1] for each in evictions]} if evictions else None}


def has_uncounted_victim(case: Case, probe: Object) -> bool:
    """Spread counts no terminating pod, and none for an empty selector. Preemption subtracts such victims anyway."""
    victims = probe["expect"].get("preemption", {}).get("victims", [])
    selectors = [each.get("labelSelector") for each in probe["pod"]["spec"].get("topologySpreadConstraints", [])]
    return bool(selectors) and any(
        obj["kind"] == "Pod" and qualified_name(obj) in victims and (is_terminating(obj) or {} in selectors)
        for obj in changes.objects_at(case, probe))


def judge_end(probe: Object, first: Object, answer: Object) -> Iterator[str]:
    """The first attempt has to have its effect on the cluster, and nothing else may happen there."""
    pod, preemption = qualified_name(probe["pod"]), first["preemption"] or {"node": None, "victims": []}
    node = first["node"] or preemption["node"]
    yield from compare.difference("placements", [{"pod": pod, "node": node}] if node else [], answer["placements"])
    yield from compare.difference("message at the end", [] if node else [first["message"]],
                                  [each["message"] for each in answer["pending"] if each["pod"] == pod])
    yield from compare.difference("evictions", sorted(preemption["victims"]),
                                  sorted(each["pod"] for each in answer["preempted"]))


def judge(case: Case, probe: Object, done: CompletedProcess[bytes]) -> Result:
    expect, answer = probe["expect"], json.loads(done.stdout)
    first = first_attempt(qualified_name(probe["pod"]), done.stderr)
    mismatches = [*compare.difference("exit status", 1 if answer["pending"] else 0, done.returncode),
                  *compare.preemption(expect, first["preemption"])]
    if late := compare.REFUSED_LATE.match(first["message"]):
        return Result(case, probe, [*mismatches, *compare.choice(expect, late[1])], compare.REFUSED_LATE_NOTE)
    mismatches += [*compare.choice(expect, first["node"]), *compare.message(expect, first["message"])]
    at_the_end = list(judge_end(probe, first, answer))
    if at_the_end and "deallocation of ResourceClaim completed" in expect.get("message", ""):
        return Result(case, probe, mismatches, "until its claim was deallocated")
    if at_the_end and has_uncounted_victim(case, probe):
        return Result(case, probe, mismatches, "until its victims were gone, and its spread still forbade the node")
    return Result(case, probe, mismatches + at_the_end)


def simulate(command: Sequence[str], case: Case, probe: Object, timeout: float) -> Result:
    return offline.ask(write_inputs, judge, command, case, probe, timeout)


def run(command: Sequence[str], cases: list[Case], timeout: float) -> Iterator[Result]:
    return offline.for_each_probe(simulate, command, cases, timeout)
