"""Cases on disk: one FAMILY.jsonl.gz or FAMILY.jsonl for each family, one case a line."""

from __future__ import annotations

import gzip
import json
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

Object = dict[str, Any]
Case = dict[str, Any]

DEFAULT_FOLDER = Path(__file__).resolve().parent / "cases"


class Result(NamedTuple):
    case: Case
    probe: Object
    mismatches: list[str]
    note: str = ""  # Says where the judging stopped, if the pod went on to something that no recording shows.


def qualified_name(obj: Object) -> str:
    return f"{obj['metadata']['namespace']}/{obj['metadata']['name']}"


def uid(obj: Object) -> str:
    return obj["metadata"]["uid"]


def is_terminating(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def nomination(pod: Object) -> str | None:
    return pod.get("status", {}).get("nominatedNodeName")


def gate_flags(gates: Iterable[str]) -> list[str]:
    """Turns the gates on, in the API server or in a scheduler."""
    settings = ",".join(f"{gate}=true" for gate in gates)
    return [f"--feature-gates={settings}"] if settings else []


def gates_of(case: Case) -> tuple[str, ...]:
    return tuple(case.get("gates", ()))


def files(folder: Path) -> dict[str, Path]:
    """By family. A plain file hides a compressed one, so that a family can be unpacked in place and edited."""
    return {path.name.removesuffix(suffix): path
            for suffix in (".jsonl.gz", ".jsonl") for path in folder.glob("*" + suffix)}


def read(folder: Path, families: Iterable[str] = ()) -> list[Case]:
    """Reads the given families, or else all that are there."""
    found, cases = files(folder), []
    for family in list(families) or sorted(found):
        if family not in found:
            raise FileNotFoundError(f"{folder} holds neither {family}.jsonl.gz nor {family}.jsonl")
        with (gzip.open if found[family].suffix == ".gz" else open)(found[family], "rb") as lines:
            cases += map(json.loads, lines)
    return cases


def first(family: str, wanted: Callable[[Object], object]) -> tuple[Case, Object]:
    """The first committed case and probe whose expectation is as wanted."""
    return next((case, probe) for case in read(DEFAULT_FOLDER, [family])
                for probe in case["probes"] if wanted(probe["expect"]))


def limited(cases: Iterable[Case], limit: int) -> list[Case]:
    """Keeps the first `limit` probes of each family."""
    taken: Counter[str] = Counter()
    kept = []
    for case in cases:
        if probes := case["probes"][:max(0, limit - taken[case["family"]])]:
            taken[case["family"]] += len(probes)
            kept.append({**case, "probes": probes})
    return kept


def write(folder: Path, family: str, cases: Iterable[Case]) -> None:
    """The file holds no name and no time, so the same cases give the same bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    text = "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases)
    with open(folder / f"{family}.jsonl.gz", "wb") as file, gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed:
        packed.write(text.encode())
