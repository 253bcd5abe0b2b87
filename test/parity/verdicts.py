"""Turns results into verdicts, and those into text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from corpus import Result, qualified_name


def verdict(result: Result) -> str:
    return "failed" if result.mismatches else "passed"


def remark(result: Result) -> str:
    """Empty if there is nothing to look into."""
    label = f"{result.case['name']} {qualified_name(result.probe['pod'])}"
    if verdict(result) == "failed":
        return "\n  ".join([f"FAIL {label}", *result.mismatches])
    return f"note: {label} passed {result.note}" if result.note else ""


def summary(results: Iterable[Result]) -> str:
    counts = Counter(map(verdict, results))
    return ", ".join(f"{counts[each]} {each}" for each in ("passed", "failed"))
