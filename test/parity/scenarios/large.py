"""Several hundred nodes. The profile has every node scored and tried for preemption, so nothing is left to chance."""

from __future__ import annotations

from . import affinity, preemption, spread
from .preemption import about, hard_spread
from .scenario import APPS, HOST, RACK, REQUIRED, TERMINATING, ZONE, Scenario, affinity_of, name_of, request
from .selection import pod_labels


def fill_nodes(s: Scenario) -> None:
    """Leaves between 500m and 3 cpus free on every node."""
    for node in s.nodes:
        node["status"]["allocatable"] |= {"cpu": "4", "memory": "16Gi"}
        if RACK in node["metadata"]["labels"]:
            node["metadata"]["labels"][RACK] = f"r{s.rng.randrange(40)}"
        if s.chance(0.04):
            node["spec"]["taints"] = [{"key": "dedicated", "effect": s.pick("NoSchedule", "PreferNoSchedule")}]
        for _ in s.times(1, 2):
            pod = s.bound_pod(name_of(node), affinity.any_namespace(s), **pod_labels(s))
            request(pod, cpu=s.pick("1", "1750m"))
            preemption.start(s, pod, s.pick("low", "low", "normal", "high"))
            affinity.constrain(s, pod, attract=0.02, repel=0, prefer=0.04)
            if s.chance(0.04):
                affinity_of(pod, "podAntiAffinity")[REQUIRED] = [about(s.pick(*APPS), s.pick(HOST, HOST, RACK))]
            if s.chance(0.03):
                pod["metadata"]["deletionTimestamp"] = TERMINATING


def add_preemptor(s: Scenario) -> None:
    app = s.pick(*APPS)
    pod = s.probe(app=app)
    pod["spec"]["priorityClassName"] = s.pick("low", "normal", "normal", "high", "high", "top")
    request(pod, cpu=s.pick("3100m", "4"))
    if s.chance(0.5):
        pod["spec"]["topologySpreadConstraints"] = [hard_spread(app, s.pick(ZONE, RACK), s.pick(1, 2))]
    if s.chance(0.5):
        kind = s.pick("podAffinity", "podAntiAffinity")
        affinity_of(pod, kind)[REQUIRED] = [about(s.pick(*APPS), RACK)]


def build(s: Scenario) -> None:
    s.profile["percentageOfNodesToScore"] = 100
    s.configure("DefaultPreemption", minCandidateNodesPercentage=100)
    affinity.add_namespaces(s)
    preemption.add_classes(s)
    s.add_nodes(250, 400, unlabelled=0.03)
    fill_nodes(s)
    controllers = spread.add_workloads(s)
    if s.index % 3:
        preemption.add_budgets(s, s.of_kind("Pod"))
    for turn in range(8):
        pod = s.probe(**pod_labels(s))
        spread.adopt(s, pod, controllers)
        if turn % 2:
            spread.constrain(s, pod)
        if turn % 4 > 1 or s.chance(0.5):
            affinity.constrain(s, pod, attract=0.35, repel=0.35, prefer=0.6)
    for _ in range(6):
        add_preemptor(s)
