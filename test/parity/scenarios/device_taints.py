"""DRADeviceTaints: taints on the devices of a slice, and the tolerations of requests."""

from __future__ import annotations

from corpus import Object

from . import allocation
from .scenario import Scenario

KEYS = ["example.com/hot", "example.com/worn"]
EFFECTS = ["NoSchedule", "NoExecute"]


def toleration(s: Scenario) -> Object:
    key = s.pick(*KEYS)
    what = s.pick({"operator": "Exists"}, {"key": key, "operator": "Exists"}, {"key": key, "value": "very"},
                  {"key": key, "operator": "Equal"})
    return what | s.pick({}, {}, {"effect": "NoSchedule"}, {"effect": "NoExecute"},
                         {"effect": "NoExecute", "tolerationSeconds": s.pick(0, 60)})


def demand(s: Scenario) -> Object:
    return allocation.demand(s) | {"tolerations": [toleration(s) for _ in s.times(0, 3)]}


def build(s: Scenario) -> None:
    for each in allocation.add_slices(s, 3, 6):
        for device in each["spec"]["devices"]:
            device["taints"] = [{"key": key, "effect": s.pick(*EFFECTS), "timeAdded": "2025-01-01T00:00:00Z",
                                 **s.pick({}, {"value": "very"})} for key in s.some(KEYS, 0, s.pick(1, 1, 2))]
    allocation.add_probes(s, demand)
