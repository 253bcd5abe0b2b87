"""Attach limits on full nodes: shared handles, VolumeAttachments, preemption and nominated pods."""

from __future__ import annotations

from corpus import Object

from . import preemption, volumes
from .scenario import HOST, PROBES, TERMINATING, Scenario, name_of
from .volumes import EBS, LIMITED, mount, use


def attach(s: Scenario, node: str, pv: Object) -> None:
    s.add("VolumeAttachment", s.fresh_name("va"), spec={
        "attacher": s.pick(*[pv["spec"]["csi"]["driver"]] * 5, EBS), "nodeName": node,
        "source": {"persistentVolumeName": s.pick(*[name_of(pv)] * 9, "gone")}})


def add_volume(s: Scenario, pod: Object, late: str) -> Object | None:
    """Returns the volume, if it is a new one."""
    kind = s.pick(*["own"] * 5, "same claim", "same claim", "same handle", "waiting", "inline", "lost")
    claims, others = s.of_kind("PersistentVolumeClaim"), s.of_kind("PersistentVolume")
    if kind == "same claim" and claims:
        use(pod, s.pick(*claims))
    elif kind == "waiting":
        use(pod, volumes.claim(s, late))
    elif kind == "inline":
        mount(pod, **s.pick({"awsElasticBlockStore": {"volumeID": s.fresh_name("vol-")}}, {"csi": {"driver": LIMITED}}))
    elif kind == "lost" and "nodeName" in pod["spec"]:
        pvc = volumes.claim(s, s.pick(late, ""))
        pvc["spec"]["volumeName"] = "gone"
        use(pod, s.pick(pvc, {"metadata": {"name": "absent"}}))
    else:
        pvc, pv = volumes.bound_pair(s, s.pick(LIMITED, LIMITED, LIMITED, EBS))
        if kind == "same handle" and others:
            pv["spec"]["csi"] = dict(s.pick(*others)["spec"]["csi"])
        use(pod, pvc)
        return pv
    return None


def fill(s: Scenario, node: str, late: str) -> None:
    drivers = [{"name": LIMITED, "nodeID": node, "allocatable": {"count": s.pick(1, 2, 2, 3)}},
               {"name": EBS, "nodeID": node, **s.pick({}, *({"allocatable": {"count": n}} for n in (0, 1, 2)))}]
    s.add("CSINode", node, spec={"drivers": drivers})
    for _ in s.times(2, 3):
        pod = s.bound_pod(node)
        preemption.start(s, pod, s.pick("scavenger", "low", "low", "normal", "high"))
        if s.chance(0.1):
            pod["metadata"]["deletionTimestamp"] = TERMINATING
        for _ in s.times(1, 2):
            if (pv := add_volume(s, pod, late)) and s.chance(0.3):
                attach(s, node, pv)
    if s.chance(0.25):
        pv = volumes.bound_pair(s, LIMITED)[1]
        for _ in s.times(1, 2):
            attach(s, node, pv)


def build(s: Scenario) -> None:
    preemption.add_classes(s)
    s.add("PriorityClass", "polite-normal", value=preemption.PRIORITIES["normal"], preemptionPolicy="Never")
    s.add_nodes(3, 4)
    late = volumes.late_class(s, LIMITED)
    for node in s.nodes:
        fill(s, name_of(node), late)
    for _ in s.times(1, 3) if s.index % 2 else ():
        pod = s.nominee(s.any_node())
        pod["spec"] |= {"priorityClassName": s.pick("polite", "polite-normal"), "nodeSelector": {HOST: "nowhere"}}
        for _ in s.times(1, 2):
            add_volume(s, pod, late)
    for _ in range(PROBES):
        pod = s.probe()
        pod["spec"]["priorityClassName"] = s.pick("low", "normal", "high", "high", "top")
        for _ in s.times(1, 3):
            add_volume(s, pod, late)
        if s.chance(0.15):
            pod["status"] = {"nominatedNodeName": s.any_node()}
