"""What the sections of `table` share."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

Figures = dict[str, float]
T = TypeVar("T")

PEER = "kube-scheduler"


class Spoilt(Exception):
    """A run failed, so it has no figures."""


@dataclass(frozen=True)
class Plan:
    usher: Path
    runs: int
    shrink: int
    plot: Path
    scratch: Path
    trace: Path | None = None

    @property
    def scheduler(self) -> str:
        return shlex.quote(str(self.usher))

    def size(self, full: int) -> int:
        return full // self.shrink

    def medians(self, measure: Callable[[T], Figures], rivals: Sequence[T]) -> list[Figures]:
        """The rivals take turns, so that a slow spell of the machine hits them alike."""
        rounds = [[measure(rival) for rival in rivals] for _ in range(self.runs)]
        return [{key: median(run[key] for run in runs) for key in runs[0]} for runs in zip(*rounds)]
