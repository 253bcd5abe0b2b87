"""Differences between what a scheduler did and what was recorded, one readable line each."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from corpus import Object

# A migrated volume's zone labels count only once it is bound. A recording ends before that, with the choice of a node.
REFUSED_LATE = re.compile(r'running PreBind plugin "VolumeBinding": .* node affinity doesn\'t match node "(.+?)"')
REFUSED_LATE_NOTE = "until PreBind refused its volume"


def difference(what: str, wanted: object, got: object) -> Iterator[str]:
    if wanted != got:
        one, other = json.dumps(wanted), json.dumps(got)
        if len(one + other) > 80:
            yield f"{what}:\n    expected {one}\n    got      {other}"
        else:
            yield f"{what}: expected {one}, got {other}"


def choice(expect: Object, node: str | None) -> Iterator[str]:
    if not expect["feasible"]:
        yield from difference("node", None, node)
    elif node not in expect["best"]:
        yield f"node: expected one of {json.dumps(expect['best'])}, got {json.dumps(node)}"


def message(expect: Object, text: str) -> Iterator[str]:
    yield from difference("message", expect.get("message", ""), text)


def preemption(expect: Object, got: Object | None) -> Iterator[str]:
    ordered = None if got is None else {"node": got["node"], "victims": sorted(got["victims"])}
    yield from difference("preemption", expect.get("preemption"), ordered)


def scores(expect: Object, node: Object) -> Iterator[str]:
    name = node["name"]
    if name in expect.get("totals", {}):
        wanted, got = expect["scores"][name], node.get("scores", {})
        for plugin in sorted({*wanted, *got}):
            yield from difference(f"{name} {plugin}", wanted.get(plugin, 0), got.get(plugin, 0))
        yield from difference(f"{name} total", expect["totals"][name], node.get("total"))
