"""Reads the outcome of a pod's first scheduling attempt from kube-scheduler's log."""

from __future__ import annotations

import ast
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO

from corpus import Object

FLAGS = ["-v=3", "--vmodule=schedule_one=10,default_preemption=5"]
QUOTED = r'"(?:[^"\\]|\\.)*"'
ENTRY = re.compile(rf"[IWE]\d{{4}} [^\]]*\] ({QUOTED})(.*)")
FIELD = re.compile(rf" (\w+)=(?:({QUOTED})|(\S+))")
FILTER_ERROR = re.compile(r'running "\w+" filter plugin: ')
NEEDS_A_WRITE = "the message depends on a write: "


def entries(log: BinaryIO, timeout: float) -> Iterator[tuple[str, dict[str, str]]]:
    """Follows the log, and yields each entry's text and fields."""
    deadline = time.monotonic() + timeout
    line = b""
    while time.monotonic() < deadline:
        line += log.readline()
        if not line.endswith(b"\n"):
            time.sleep(0.002)
            continue
        if entry := ENTRY.match(line.decode()):
            fields = {key: ast.literal_eval(text) if text else bare for key, text, bare in FIELD.findall(entry[2])}
            yield entry[1][1:-1], fields
        line = b""


def first_attempt(log: BinaryIO, pod: str) -> Object:
    """Returns an expectation, or {"error": why}. The scheduler is read-only, so even a fit ends in an error entry."""
    scores: dict[str, dict[str, int]] = defaultdict(dict)
    totals: dict[str, int] = {}
    victims: dict[str, list[str]] = defaultdict(list)
    chosen = nominated = None
    started = False
    for text, fields in entries(log, timeout=60):
        ours = fields.get("pod") == pod
        if not started:
            started = ours and text == "Attempting to schedule pod"
        elif text == "Pod is a potential preemption victim on node":
            victims[fields["node"]].append(fields["pod"])
        elif not ours:
            continue
        elif text == "Plugin scored node for pod" and int(fields["score"]):
            scores[fields["node"]][fields["plugin"]] = int(fields["score"])
        elif text == "Calculated node's final score for pod":
            totals[fields["node"]] = int(fields["score"])
        elif text in ("Attempting to bind pod to node", "Plugin failed"):
            chosen = fields.get("node")
        elif text == "the target node for the preemption is determined":
            nominated = fields["node"]
        elif text == "Unable to schedule pod; no fit; waiting":
            expect: Object = {"feasible": [], "message": fields["err"]}
            if "forbidden" in fields["err"]:
                return {"error": NEEDS_A_WRITE + fields["err"]}
            if nominated:
                expect["preemption"] = {"node": nominated, "victims": sorted(victims[nominated])}
            return expect
        elif text == "Error scheduling pod; retrying":
            if chosen and "forbidden" in fields["err"]:
                return placement(chosen, totals, scores)
            if FILTER_ERROR.match(fields["err"]):
                return {"feasible": [], "message": fields["err"], "aborted": True}
            return {"error": "scheduler error: " + fields["err"]}
    return {"error": "never attempted"}


def placement(chosen: str, totals: dict[str, int], scores: dict[str, dict[str, int]]) -> Object:
    if not totals:
        return {"feasible": [chosen], "best": [chosen]}
    nodes = sorted(totals)
    return {
        "feasible": nodes,
        "best": [node for node in nodes if totals[node] == max(totals.values())],
        "totals": {node: totals[node] for node in nodes},
        "scores": {node: scores[node] for node in nodes},
    }
