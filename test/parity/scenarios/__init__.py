"""Seeded scenarios: the same seed, family and index always give the same case."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from corpus import Case

from . import (affinity, devices, large, mixed, node, nominated, preemption, resources, restrictions, sequence, spread,
               volumes)
from .scenario import Scenario


class Family(NamedTuple):
    build: Callable[[Scenario], None]
    cases: int = 18


FAMILIES = {
    "resources": Family(resources.build), "node": Family(node.build), "spread": Family(spread.build),
    "affinity": Family(affinity.build), "volumes": Family(volumes.build), "preemption": Family(preemption.build),
    "devices": Family(devices.build), "mixed": Family(mixed.build), "nominated": Family(nominated.build),
    "restrictions": Family(restrictions.build, 12), "sequence": Family(sequence.build, 8),
    "large": Family(large.build, 3),
}


def generate(seed: str, family: str, index: int) -> Case:
    scenario = Scenario(f"{seed}/{family}/{index}", index)
    FAMILIES[family].build(scenario)
    return scenario.case(f"{family}-{index:03}", family)
