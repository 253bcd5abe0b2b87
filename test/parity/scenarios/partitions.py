"""DRAPartitionableDevices: devices that draw on shared counters, and devices that say which nodes reach them."""

from __future__ import annotations

from corpus import Object

from . import allocation, pools
from .scenario import Scenario


def add_counters(s: Scenario, spec: Object) -> None:
    boards = [f"board{i}" for i in s.times(1, 2)]
    spec["sharedCounters"] = [{"name": board, "counters": {"memory": {"value": s.pick("24Gi", "40Gi")},
                                                           "lanes": {"value": s.pick("3", "4")}}} for board in boards]
    for device in spec["devices"]:
        amounts = {"memory": s.pick("8Gi", "10G", "20Gi"), "lanes": s.pick("1", "1", "1500m", "2")}
        device["consumesCounters"] = [
            {"counterSet": board, "counters": {name: {"value": amounts[name]} for name in s.some(list(amounts), 1, 2)}}
            for board in s.some(boards, s.pick(0, 1, 1, 1), s.pick(1, 1, 2))]


def build(s: Scenario) -> None:
    slices = allocation.add_slices(s, 4, 6)
    if s.index % 4 == 3:  # one slice for all nodes
        for each in slices[1:]:
            s.objects.remove(each)
        slices, spec = slices[:1], slices[0]["spec"]
        del spec["nodeName"]
        spec["perDeviceNodeSelection"] = True
        for device in spec["devices"]:
            device |= pools.reach(s)
    for each in slices:
        add_counters(s, each["spec"])
        for device in s.some(each["spec"]["devices"], 0, 1):  # Two might overdraw a counter.
            allocation.allocated(s, each, device, **s.pick({}, {}, {}, {"adminAccess": True}))
    # kube-scheduler 1.34.3 does not give back the counters of a device that a constraint refuses.
    allocation.add_probes(s, allocation.demand, constrained=0)
