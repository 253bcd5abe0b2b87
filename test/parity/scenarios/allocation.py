"""The search for devices: many claims and constraints, admin access, lists of choices, and claims to deallocate.

Each node has one slice, so that kube-scheduler meets the devices in a fixed order. The other device families build on
this one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from corpus import Object

from . import devices, pools
from .devices import ATTRIBUTE, GPU, NUMA, add_claim, cel, use
from .scenario import HOST, PROBES, ZONE, ZONES, Scenario, expression, name_of, node_selector, request

Demand = Callable[[Scenario], Object]

SELECTORS = [*devices.SELECTORS[:3], devices.SELECTORS[-1], f"{ATTRIBUTE}.cores > 40"]
FAILING = [f"{ATTRIBUTE}.ecc", f"100 / ({ATTRIBUTE}.cores - 48) > 0"]
ATTRIBUTES = [NUMA, NUMA, f"{GPU}/model", f"{GPU}/ecc", f"{GPU}/firmware"]


def add_slices(s: Scenario, least: int, most: int) -> list[Object]:
    pools.add_classes(s)
    s.add_nodes(4, 6)
    slices = [devices.add_slice(s, GPU, name, 1, nodeName=name) for name in map(name_of, s.nodes)]
    for each in slices:
        each["spec"]["devices"] = [devices.device(s, GPU) for _ in s.times(least, most)]
    return slices


def allocated(s: Scenario, resource_slice: Object, device: Object, **result: Any) -> Object:
    """A claim that holds the device, and that no pod has reserved."""
    spec = resource_slice["spec"]
    admin = {"adminAccess": True} if result.get("adminAccess") else {}
    claim = add_claim(s, [{"name": "r0", "exactly": {"deviceClassName": "gpu", **admin}}])
    result |= {"request": "r0", "driver": GPU, "pool": spec["pool"]["name"], "device": device["name"]}
    claim["status"] = {"allocation": {"devices": {"results": [result]}}}
    if node := spec.get("nodeName"):
        claim["status"]["allocation"]["nodeSelector"] = {
            "nodeSelectorTerms": [{"matchFields": [expression("metadata.name", "In", node)]}]}
    return claim


def demand(s: Scenario) -> Object:
    amount = s.pick({"allocationMode": "All"}, {}, {}, {}, {"count": 2}, {"count": 2}, {"count": 3})
    return {"deviceClassName": "gpu", **amount, **({"selectors": cel(s.pick(*SELECTORS))} if s.chance(0.5) else {})}


def pending_claim(s: Scenario, make: Demand, admin: float = 0.1, choices: float = 0.25) -> Object:
    requests: list[Object] = []
    for i in range(s.pick(1, 1, 2, 2, 3)):
        if s.chance(choices):
            requests.append({"name": f"r{i}", "firstAvailable": [{"name": f"s{j}", **make(s)} for j in s.times(1, 4)]})
        else:
            requests.append({"name": f"r{i}", "exactly": make(s) | ({"adminAccess": True} if s.chance(admin) else {})})
    claim = add_claim(s, requests)
    claim["spec"]["devices"]["config"] = [
        {"requests": s.some(request_names(claim), 0, 2), "opaque": {"driver": GPU, "parameters": {"own": i}}}
        for i in range(s.pick(0, 0, 1, 2))]
    return claim


def request_names(claim: Object) -> list[str]:
    requests = claim["spec"]["devices"]["requests"]
    return [each["name"] for each in requests] + [
        f"{each['name']}/{choice['name']}" for each in requests for choice in each.get("firstAvailable", [])]


def wants_all(claim: Object) -> bool:
    return any(choice.get("allocationMode") == "All" for each in claim["spec"]["devices"]["requests"]
               for choice in each.get("firstAvailable") or [each["exactly"]])


def constrain(s: Scenario, claim: Object) -> None:
    claim["spec"]["devices"]["constraints"] = [
        {"matchAttribute": s.pick(*ATTRIBUTES), "requests": s.some(request_names(claim), 0, 2)} for _ in s.times(1, 2)]


def add_probes(s: Scenario, make: Demand, constrained: float = 0.4) -> None:
    """Probes that cannot make the filter fail."""
    for _ in range(PROBES):
        pod = s.probe()
        for _ in range(s.pick(1, 1, 1, 2)):
            claim = pending_claim(s, make)
            if not wants_all(claim) and s.chance(constrained):
                constrain(s, claim)
            use(pod, claim)


def search(s: Scenario, pod: Object) -> None:
    admin, choices = s.pick((0.0, 0.2), (0.5, 0.0), (0.1, 0.9))
    for _ in range(s.pick(1, 1, 2, 3)):
        claim = pending_claim(s, demand, admin, choices)
        if s.chance(0.4):
            constrain(s, claim)
            if wants_all(claim):  # The error names a device, and so differs from node to node.
                pod["spec"]["nodeSelector"] = {HOST: s.any_node()}
        use(pod, claim)


def failing(s: Scenario, pod: Object) -> None:
    """A selector that fails on some devices, which the search may or may not reach."""
    claim = add_claim(s, [{"name": "r0", "exactly": demand(s)}])
    claim["spec"]["devices"]["requests"][0]["exactly"].setdefault("selectors", []).extend(cel(s.pick(*FAILING)))
    use(pod, claim)
    pod["spec"]["nodeSelector"] = {HOST: s.any_node()}


def held_claims(s: Scenario) -> list[Object]:
    return [each for each in s.of_kind("ResourceClaim") if "status" in each]


def twice(s: Scenario, pod: Object) -> None:
    """Never a pending claim: kube-scheduler 1.34.3 would allocate it twice, and then fail to bind."""
    claim = s.pick(*held_claims(s))
    use(pod, claim)
    use(pod, claim)


def held(s: Scenario, pod: Object) -> None:
    for claim in s.some(held_claims(s), 1, 2):
        use(pod, claim)
    if s.chance(0.3):
        use(pod, pending_claim(s, demand))
    if s.chance(0.5):
        pod["spec"]["nodeSelector"] = s.pick({HOST: s.any_node()}, {ZONE: s.pick(*ZONES)})
    if s.chance(0.3):
        request(pod, cpu="7")


def build(s: Scenario) -> None:
    for each in s.some(add_slices(s, 2, 6), 3, 4):
        claim = allocated(s, each, s.pick(*each["spec"]["devices"]), **s.pick({}, {}, {"adminAccess": True}))
        if s.chance(0.25):
            claim["status"]["allocation"]["nodeSelector"] = node_selector(ZONE, s.pick(*ZONES))
        if s.chance(0.3):
            claim["status"]["reservedFor"] = [{"resource": "pods", "name": "another", "uid": "another"}]
    for recipe in [*[search] * 6, failing, twice, held, held]:
        recipe(s, s.probe())
