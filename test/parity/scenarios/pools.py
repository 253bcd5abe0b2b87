"""Device pools that span nodes, or are incomplete, outdated, invalid or large.

kube-scheduler 1.34 visits pools and slices in random order, and reports the first node that fails. So a case has at
most one bad pool, and an invalid one is alone on its node.
"""

from __future__ import annotations

from corpus import Object

from . import devices
from .devices import GPU, NIC, NUMA, add_claim, add_slice, cel, use
from .scenario import HOST, PROBES, RACK, ZONE, ZONES, Scenario, expression, name_of


def add_classes(s: Scenario) -> None:
    s.objects[0]["metadata"]["labels"]["resource.kubernetes.io/admin-access"] = "true"
    for name, driver in ("gpu", GPU), ("nic", NIC):
        config = [{"opaque": {"driver": driver, "parameters": {"step": step}}} for step in s.times(0, 2)]
        s.add("DeviceClass", name, spec={"selectors": cel(f'device.driver == "{driver}"'), "config": config})


def reach(s: Scenario) -> Object:
    zone, rack = expression(ZONE, "In", *s.some(ZONES, 1, 2)), expression(RACK, "NotIn", "r0")
    field = expression("metadata.name", s.pick("In", "NotIn"), s.any_node())
    term = s.pick({"matchExpressions": [zone]}, {"matchExpressions": [zone, rack]}, {"matchFields": [field]},
                  {"matchExpressions": [rack], "matchFields": [field]})
    selected = {"nodeSelector": {"nodeSelectorTerms": [term]}}
    return s.pick({"allNodes": True}, {"nodeName": s.any_node()}, *[selected] * 4)


def add_local_pools(s: Scenario, nodes: list[Object]) -> None:
    for name in map(name_of, nodes):
        add_slice(s, GPU, name, 3, nodeName=name)


def shared(s: Scenario) -> None:
    add_local_pools(s, s.some(s.nodes, 1, 3))
    for _ in s.times(2, 4):
        add_slice(s, s.pick(GPU, NIC), s.fresh_name("fabric"), 2, **reach(s))


def spanning(s: Scenario) -> None:
    """Each node sees a part of one pool, and perhaps only slices that are out of date."""
    count = s.pick(1, 2, len(s.nodes))
    for node in s.nodes:
        add_slice(s, GPU, "wide", 3, generation=s.pick(1, 2, 2), of=count, nodeName=name_of(node))
    for _ in s.times(0, 2):
        add_slice(s, GPU, "wide", 2, generation=s.pick(1, 2, 3), of=count, **reach(s))


def incomplete(s: Scenario) -> None:
    add_local_pools(s, s.nodes)
    count, driver, node = s.pick(1, 3), s.pick(GPU, NIC), s.any_node()
    for _ in range(2):
        add_slice(s, driver, "changing", 2, of=count, nodeName=node)


def invalid(s: Scenario) -> None:
    add_local_pools(s, s.nodes[1:])
    driver = s.pick(GPU, GPU, NIC)
    first, second = (add_slice(s, driver, "rack/broken", 2, of=2, nodeName=name_of(s.nodes[0])) for _ in range(2))
    second["spec"]["devices"][-1]["name"] = first["spec"]["devices"][0]["name"]


def large(s: Scenario) -> None:
    """Every count that can be asked for is there: an exhaustive search of so many devices would time out."""
    for node in s.nodes[:2]:
        spec = add_slice(s, GPU, name_of(node), 1, nodeName=name_of(node))["spec"]
        spec["devices"] = [{"name": f"gpu{i}", "attributes": {NUMA: {"int": int(i >= 32)}}} for i in range(34)]


def large_claim(s: Scenario) -> Object:
    def demand(*counts: int) -> Object:
        numa = cel(f'device.attributes["hardware.example.com"].numa == {s.pick(0, 1)}')
        return {"deviceClassName": "gpu", **s.pick(*({"count": count} for count in counts), {"allocationMode": "All"},
                                                   {"allocationMode": "All", "selectors": numa})}

    if s.chance(0.5):
        choices = [{"name": f"s{i}", **demand(2, 32, 33)} for i in (0, 1)]
        return add_claim(s, [{"name": "r0", "firstAvailable": choices}])
    first = {"name": "r0", "exactly": demand(31, 32, 33)}
    return add_claim(s, [first, *({"name": "r1", "exactly": {"deviceClassName": "gpu"}} for _ in s.times(0, 1))])


def small_claim(s: Scenario) -> Object:
    def demand() -> Object:
        amount = s.pick({"allocationMode": "All"}, {}, {}, {"count": 2}, {"count": 3})
        model = {"selectors": cel(s.pick(*devices.SELECTORS[:3]))} if s.chance(0.25) else {}
        return s.pick(*[{"deviceClassName": "gpu", **model}] * 4, {"deviceClassName": "nic"}) | amount

    return add_claim(s, [{"name": f"r{i}", "exactly": demand()} for i in range(s.pick(1, 1, 2))])


VARIANTS = [shared, spanning, incomplete, invalid, large]


def build(s: Scenario) -> None:
    add_classes(s)
    s.add_nodes(4, 5)
    variant = VARIANTS[s.index % len(VARIANTS)]
    variant(s)
    for _ in range(PROBES):
        pod = s.probe()
        use(pod, large_claim(s) if variant is large else small_claim(s))
        if s.chance(0.3):
            pod["spec"]["nodeSelector"] = {HOST: s.any_node()}
