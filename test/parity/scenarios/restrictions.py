"""VolumeRestrictions without the other volume plugins: inline disks, claims, and the preemption that they drive."""

from __future__ import annotations

from corpus import Object

from . import preemption, volumes
from .scenario import APPS, HOST, PROBES, TERMINATING, Scenario, name_of, request

DISK_KINDS = ["gcePersistentDisk", "awsElasticBlockStore", "iscsi", "rbd"]
MONITORS = ["192.0.2.1:6789", "192.0.2.2:6789", "192.0.2.3:6789"]


def mount_disk(s: Scenario, pod: Object, kind: str) -> None:
    name = s.pick("disk0", "disk0", "disk0", "disk1")
    source = {
        "gcePersistentDisk": {"pdName": name},
        "awsElasticBlockStore": {"volumeID": name},
        "iscsi": {"iqn": f"iqn.2020-01.com.example:{name}", "targetPortal": s.pick("192.0.2.8", "192.0.2.9"),
                  "lun": s.pick(0, 1)},
        "rbd": {"image": name, "monitors": s.some(MONITORS, 1, 2), **s.pick({}, {}, {"pool": "rbd"}, {"pool": "fast"})},
    }[kind]
    volumes.mount(pod, **{kind: source | {"readOnly": s.chance(0.45)}})


def add_claim(s: Scenario, namespace: str) -> Object:
    spec = volumes.claim_spec("", mode=s.pick(*["ReadWriteOncePod"] * 4, "ReadWriteOnce"))
    return s.add("PersistentVolumeClaim", s.fresh_name("pvc"), namespace, spec=spec)


def add_placed_pod(s: Scenario, node: Object, kinds: list[str]) -> None:
    """A claim has one user at most, as a kubelet would see to."""
    namespace = "team-a" if s.chance(0.2) else "default"
    pod = s.bound_pod(name_of(node), namespace, app=s.pick(*APPS))
    request(pod, cpu=s.pick("500m", "1"))
    preemption.start(s, pod, s.pick("", "low", "low", "normal", "high"))
    for kind in s.some(kinds, s.pick(0, 1), 2):
        mount_disk(s, pod, kind)
    for _ in range(s.pick(0, 0, 1, 1, 2)):
        volumes.use(pod, add_claim(s, namespace))
    if s.chance(0.08):
        pod["status"]["phase"] = "Succeeded"
    elif s.chance(0.08):
        pod["metadata"]["deletionTimestamp"] = TERMINATING


def add_probe(s: Scenario, kinds: list[str]) -> None:
    namespace = "team-a" if s.chance(0.15) else "default"
    pod = s.probe(namespace)
    pod["spec"]["priorityClassName"] = s.pick("", "low", "normal", "high", "high", "top", "polite")
    request(pod, cpu=s.pick("100m", "100m", "100m", "2500m"))
    need = s.pick(*["disk"] * 5, *["claim"] * 4, "both", "free claim", "absent claim")
    claims = s.of_kind("PersistentVolumeClaim")
    near = [pvc for pvc in claims if pvc["metadata"]["namespace"] == namespace]
    if need in ("disk", "both"):
        for kind in s.some(kinds, 1, 2):
            mount_disk(s, pod, kind)
        if s.chance(0.35):
            pod["spec"]["nodeSelector"] = {HOST: s.any_node()}
    if need in ("claim", "both"):
        for pvc in s.some(near, 1, s.pick(1, 1, 2)):
            volumes.use(pod, pvc)
    elif need == "free claim":
        volumes.use(pod, add_claim(s, namespace))
    elif need == "absent claim" and s.chance(0.25):
        volumes.mount(pod, ephemeral={"volumeClaimTemplate": {"spec": volumes.claim_spec("")}})
    elif need == "absent claim":
        volumes.use(pod, s.pick({"metadata": {"name": "absent"}}, *[pvc for pvc in claims if pvc not in near][:1]))


def build(s: Scenario) -> None:
    others = ["VolumeBinding", "VolumeZone", "NodeVolumeLimits"]
    s.profile["plugins"] = {"multiPoint": {"disabled": [{"name": name} for name in others]}}
    s.add_namespace("team-a")
    preemption.add_classes(s)
    s.add_nodes(3, 5)
    kinds = [DISK_KINDS[s.index % 4], DISK_KINDS[(s.index + s.pick(1, 2, 3)) % 4]]
    for node in s.nodes:
        node["status"]["allocatable"]["cpu"] = s.pick("3500m", "4")
        for _ in s.times(2, 3):
            add_placed_pod(s, node, kinds)
    if s.index % 3 == 2:
        preemption.add_budgets(s, s.of_kind("Pod"))
    for _ in range(PROBES + 2):
        add_probe(s, kinds)
