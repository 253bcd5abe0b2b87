"""StorageCapacityScoring, over existing volumes and over the room that drivers report."""

from __future__ import annotations

from corpus import Object

from .binding import NO_PROVISIONER
from .scenario import HOST, PROBES, ZONE, ZONES, Scenario, name_of, node_selector
from .volumes import MEASURED, PLAIN, bound_pair, claim, late_class, use, volume

SHAPES = [None, [(0, 0), (100, 10)], [(20, 3), (55, 10), (90, 1)], None, [(40, 7)], [(0, 10), (33, 4), (100, 0)]]


def add_claims(s: Scenario, pod: Object, storage_class: str) -> None:
    for size in s.some(range(1, 12), 1, s.pick(1, 2, 3)):
        use(pod, claim(s, storage_class, f"{size}Gi"))


def add_volumes(s: Scenario, storage_class: str, least: int, most: int) -> None:
    for size in s.some(range(3, 40), least, most):
        where = s.pick(node_selector(HOST, s.any_node()), node_selector(ZONE, *s.some(ZONES, 1, 2)))
        volume(s, storage_class, f"{size}Gi")["spec"]["nodeAffinity"] = {"required": where}


def measured_class(s: Scenario) -> str:
    """No node has two reports: kube-scheduler would score by either."""
    storage_class = late_class(s, MEASURED)
    for key, value in s.pick([(ZONE, zone) for zone in ZONES], [(HOST, name_of(node)) for node in s.nodes]):
        sizes = {"capacity": s.pick("7Gi", "12Gi", "25G", "40Gi", "1Ti")}
        if s.chance(0.3):
            sizes = {"capacity": s.pick("0", "5Gi", "100Gi"), "maximumVolumeSize": s.pick("8Gi", "20Gi")}
        s.add("CSIStorageCapacity", s.fresh_name("room"), "default", storageClassName=storage_class,
              nodeTopology={"matchLabels": {key: value}}, **sizes)
    return storage_class


def static(s: Scenario, pod: Object) -> None:
    storage_class = late_class(s, s.pick(NO_PROVISIONER, PLAIN))
    add_volumes(s, storage_class, 4, 8)
    add_claims(s, pod, storage_class)


def provisioned(s: Scenario, pod: Object) -> None:
    add_claims(s, pod, measured_class(s))


def either(s: Scenario, pod: Object) -> None:
    storage_class = measured_class(s)
    add_volumes(s, storage_class, 1, 3)
    add_claims(s, pod, storage_class)


def unmeasured(s: Scenario, pod: Object) -> None:
    use(pod, s.pick(bound_pair(s)[0], claim(s, late_class(s, PLAIN))))


def build(s: Scenario) -> None:
    s.add_nodes(4, 6)
    s.add("CSIDriver", MEASURED, spec={"storageCapacity": True})
    if shape := SHAPES[s.index % len(SHAPES)]:
        s.configure("VolumeBinding", shape=[{"utilization": used, "score": score} for used, score in shape])
    for _ in range(PROBES):
        pod = s.probe()
        for _ in range(s.pick(1, 1, 2, 2, 3)):
            s.pick(static, static, provisioned, provisioned, either, unmeasured)(s, pod)
