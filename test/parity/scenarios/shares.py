"""DRAConsumableCapacity: devices that several requests share, and the policies that round a share."""

from __future__ import annotations

import uuid

from corpus import Object

from . import allocation
from .devices import ATTRIBUTE, cel
from .scenario import Scenario, name_of

POLICIES = [
    {"default": "4Gi"}, {"default": "4Gi", "validValues": ["4Gi", "8Gi", "12Gi"]},
    {"default": "2Gi", "validRange": {"min": "2Gi"}}, {"default": "6Gi", "validRange": {"min": "2Gi", "step": "4Gi"}},
    {"default": "4Gi", "validRange": {"min": "4Gi", "max": "12Gi", "step": "2Gi"}},
]


def demand(s: Scenario) -> Object:
    result = allocation.demand(s)
    amounts = {"memory": s.pick("1Gi", "5Gi", "8Gi", "13Gi", "20Gi"), "lanes": s.pick("500m", "1", "3")}
    if names := s.pick([], ["memory"], ["memory"], ["memory"], ["memory", "lanes"], ["lanes"]):
        result["capacity"] = {"requests": {name: amounts[name] for name in names}}
    if s.chance(0.1):
        result["selectors"] = cel(s.pick("device.allowMultipleAllocations", "!device.allowMultipleAllocations"))
    return result


def share(s: Scenario, resource_slice: Object, device: Object) -> None:
    device["allowMultipleAllocations"] = True
    if s.chance(0.7):
        device["capacity"]["memory"]["requestPolicy"] = s.pick(*POLICIES)
    for _ in range(s.pick(0, 0, 1, 2)):
        consumed = {name: s.pick("4Gi", "8Gi") if name == "memory" else "1" for name in device["capacity"]}
        allocation.allocated(s, resource_slice, device, consumedCapacity=consumed,
                             shareID=str(uuid.uuid5(uuid.NAMESPACE_OID, s.fresh_name("share"))),
                             **s.pick(*[{}] * 6, {"adminAccess": True}))


def add_padding(s: Scenario, resource_slice: Object) -> None:
    """Puts devices that have room for anything, and are in no class, at the head of the slice.

    For a request's nth device, kube-scheduler 1.34.3 also checks the capacity of the slice's nth.
    """
    devices = resource_slice["spec"]["devices"]
    capacity = {"memory": {"value": "1Ti"}, "lanes": {"value": "99"}}
    devices[:0] = [{"name": s.fresh_name("pad"), "capacity": capacity} for _ in devices]


def keep_all_to_the_first_request(s: Scenario, pod: Object) -> None:
    """After other requests of the pod, kube-scheduler 1.34.3 lets one for all devices overdraw them."""
    claims = {name_of(each): each for each in s.of_kind("ResourceClaim")}
    requests = [each for use in pod["spec"]["resourceClaims"]
                for each in claims[use["resourceClaimName"]]["spec"]["devices"]["requests"]]
    for later in requests[1:]:
        for choice in later.get("firstAvailable") or [later["exactly"]]:
            choice.pop("allocationMode", None)


def build(s: Scenario) -> None:
    for each in allocation.add_slices(s, 3, 4):
        for device in each["spec"]["devices"]:
            if s.chance(0.4):
                device["capacity"]["lanes"] = {"value": s.pick("2", "4")}
            if s.chance(0.7):
                share(s, each, device)
            if s.chance(0.1):
                allocation.allocated(s, each, device)
        add_padding(s, each)
    s.of_kind("DeviceClass")[0]["spec"]["selectors"] += cel(f"has({ATTRIBUTE}.model)")
    allocation.add_probes(s, demand)
    for pod in s.probes:
        keep_all_to_the_first_request(s, pod)
