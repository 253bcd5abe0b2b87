"""Nominations, of the probe and of other pending pods, on nodes where earlier victims are still terminating."""

from __future__ import annotations

from corpus import Object, is_terminating

from . import preemption
from .preemption import PRIORITIES, about, hard_spread, take_port
from .scenario import (APPS, HOST, PROBES, REQUIRED, TERMINATING, ZONE, Scenario, affinity_of, expression, name_of,
                       request)

RANKS = ["low", "normal", "high"]
WAITING = "queue"  # an app that no placed pod belongs to
PREEMPTED = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}


def add_placed_pod(s: Scenario, node: Object) -> None:
    pod = s.bound_pod(name_of(node), app=s.pick(*APPS, "web"))
    request(pod, cpu=s.pick("500m", "1", "1"))
    preemption.start(s, pod, s.pick("scavenger", "", "low", "low", "normal", "high"))
    if s.chance(0.04):
        affinity_of(pod, "podAntiAffinity")[REQUIRED] = [about("batch", HOST)]
    if s.chance(0.3):
        pod["metadata"]["deletionTimestamp"] = TERMINATING
    if s.chance(0.75 if is_terminating(pod) else 0.1):
        pod["status"]["conditions"] = [
            PREEMPTED | s.pick({}, {}, {}, {}, {"reason": "EvictionByEvictionAPI"}, {"status": "False"})]


def add_bystander(s: Scenario) -> None:
    """It fits nowhere and may not preempt, so every scheduler leaves it pending with its nomination."""
    pod = s.nominee(s.any_node() if s.chance(0.95) else "gone", "team-a" if s.chance(0.1) else "default",
                    app=s.pick(*APPS, "web", WAITING, WAITING))
    pod["spec"] |= {"priorityClassName": "polite-" + s.pick(*RANKS, "high"), "nodeSelector": {HOST: "nowhere"}}
    request(pod, cpu=s.pick("0", "500m", "1", "1500m"))
    if s.chance(0.4):
        take_port(pod)
    if s.chance(0.35):
        affinity_of(pod, "podAntiAffinity")[REQUIRED] = [about(s.pick("batch", "web"), s.pick(HOST, ZONE))]
    if s.chance(0.15):
        affinity_of(pod, "podAffinity")[REQUIRED] = [about(s.pick(*APPS), ZONE)]


def add_probe(s: Scenario) -> Object:
    need = s.pick("room", "room", "port", "distance", "company", "spread", "spread", "nothing")
    app = s.pick(*APPS, "web", WAITING, *([] if need == "spread" else ["batch"] * 2))
    pod = s.probe(app=app)
    pod["spec"]["priorityClassName"] = s.pick(*RANKS, *RANKS, "normal", "top", "polite-normal")
    request(pod, cpu=s.pick("1", "1500m", "2500m", "3") if need == "room" or s.chance(0.35) else "100m")
    key = s.pick(HOST, ZONE)
    if need == "port":
        take_port(pod)
    elif need == "distance":
        affinity_of(pod, "podAntiAffinity")[REQUIRED] = [about(s.pick(*APPS, WAITING), key)]
    elif need == "company":
        affinity_of(pod, "podAffinity")[REQUIRED] = [about(s.pick(app, WAITING, *APPS), key)]
    elif need == "spread":
        variant = s.pick({}, {}, {"minDomains": 9}, {"minDomains": 9}, {"labelSelector": {}})
        pod["spec"]["topologySpreadConstraints"] = [hard_spread(app, key) | variant]
    return pod


def add_spreading_preemptor(s: Scenario) -> None:
    """Spread does not count a terminating pod, yet preemption takes it off the node like any other."""
    app = s.pick("web", *(each["metadata"]["labels"]["app"] for each in s.of_kind("Pod") if is_terminating(each)))
    pod = s.probe(app=app)
    pod["spec"] |= {"priorityClassName": s.pick("normal", "high", "top"),
                    "topologySpreadConstraints": [hard_spread(app, s.pick(HOST, ZONE, ZONE)) | {"minDomains": 9}]}
    request(pod, cpu=s.pick("100m", "1500m", "2500m"))


def nominate(s: Scenario, pod: Object) -> None:
    draining = [each["spec"]["nodeName"] for each in s.of_kind("Pod") if is_terminating(each)]
    node = s.any_node()
    if draining and s.chance(0.6):
        node = s.pick(*draining)
        if s.chance(0.6):
            request(pod, cpu=s.pick("2500m", "3"))
    if s.chance(0.25):  # the nominated node becomes unresolvable
        others = s.some([name_of(each) for each in s.nodes if name_of(each) != node], 1, 2)
        terms = s.pick([{"matchExpressions": [expression(HOST, "In", *others)]}],
                       [{"matchFields": [expression("metadata.name", "In", name)]} for name in others])
        affinity_of(pod, "nodeAffinity")[REQUIRED] = {"nodeSelectorTerms": terms}
    pod["status"] = {"nominatedNodeName": node if s.chance(0.88) else "gone"}


def build(s: Scenario) -> None:
    s.add_namespace("team-a")
    preemption.add_classes(s)
    for rank in RANKS:
        s.add("PriorityClass", "polite-" + rank, value=PRIORITIES[rank], preemptionPolicy="Never")
    s.add_nodes(3, 5)
    for node in s.nodes:
        node["status"]["allocatable"] |= {"cpu": s.pick("3", "3", "4"), "pods": s.pick("4", "110", "110", "110")}
        for _ in s.times(2, 3):
            add_placed_pod(s, node)
        if s.chance(0.5):
            take_port(s.objects[-1])
    for _ in s.times(3, 6):
        add_bystander(s)
    for _ in range(PROBES + 3):
        pod = add_probe(s)
        if s.chance(0.4):
            nominate(s, pod)
    for _ in range(3):
        add_spreading_preemptor(s)
