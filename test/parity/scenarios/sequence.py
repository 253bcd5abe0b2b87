"""Objects change between decisions, while the same few pods come again and again, so that stale counts show."""

from __future__ import annotations

import copy
import uuid

from corpus import Object, is_terminating, uid

from . import affinity, preemption
from .preemption import about, hard_spread
from .scenario import (HOST, PREFERRED, RACK, REQUIRED, TERMINATING, ZONE, ZONES, Scenario, affinity_of, request,
                       set_owner)

APPS = ["web", "web", "db"]
STEPS = 8
IN_PROD = {"namespaceSelector": {"matchLabels": {"env": "prod"}}}


def renew(s: Scenario, obj: Object) -> None:
    """Makes it another object of the same name."""
    obj["metadata"]["uid"] = str(uuid.uuid5(uuid.UUID(uid(obj)), "again"))
    obj["metadata"].pop("deletionTimestamp", None)
    if not any(each is obj for each in s.objects):
        s.objects.append(obj)


def add_pod(s: Scenario) -> None:
    pod = s.bound_pod(None, affinity.any_namespace(s), app=s.pick(*APPS))
    request(pod, cpu=s.pick("500m", "1"))
    preemption.start(s, pod, s.pick("low", "low", "normal"))
    term = about(s.pick(*APPS), s.pick(HOST, HOST, RACK)) | s.pick({}, IN_PROD, {"namespaces": ["default"]})
    if s.chance(0.12):
        affinity_of(pod, "podAntiAffinity")[REQUIRED] = [term]
    elif s.chance(0.25):
        preferred = [{"weight": s.rng.randint(1, 100), "podAffinityTerm": term}]
        affinity_of(pod, s.pick("podAffinity", "podAntiAffinity"))[PREFERRED] = preferred


def relabel_pod(s: Scenario) -> None:
    labels = s.pick(*s.of_kind("Pod"))["metadata"]["labels"]
    labels["app"] = s.pick(*(app for app in [*APPS, "cache"] if app != labels["app"]))


def delete_pod(s: Scenario) -> None:
    pods = s.of_kind("Pod")
    if len(pods) > 5:
        s.objects.remove(s.pick(*pods, *[pod for pod in pods if is_terminating(pod)] * 4))


def terminate_pod(s: Scenario) -> None:
    s.pick(*s.of_kind("Pod"))["metadata"]["deletionTimestamp"] = TERMINATING


def move_pod(s: Scenario) -> None:
    pod = s.pick(*s.of_kind("Pod"))
    renew(s, pod)
    pod["spec"]["nodeName"] = s.any_node()


def relabel_node(s: Scenario) -> None:
    labels = s.pick(*s.of_kind("Node"))["metadata"]["labels"]
    key, values = s.pick((ZONE, [*ZONES, "d"]), (ZONE, ZONES), (RACK, ["r0", "r1", "r2"]))
    old = labels.pop(key, None)
    if s.chance(0.8):
        labels[key] = s.pick(*(value for value in values if value != old))


def taint_node(s: Scenario) -> None:
    nodes = s.of_kind("Node")
    spec = s.pick(*nodes, *[node for node in nodes if node["spec"]] * 4)["spec"]
    if not spec.pop("taints", None):
        spec["taints"] = [{"key": "dedicated", "effect": "NoSchedule"}]


def delete_or_restore_node(s: Scenario) -> None:
    """The node's pods stay, and count again when it is back."""
    if absent := [node for node in s.nodes if node not in s.objects]:
        renew(s, absent[0])
        absent[0]["metadata"]["labels"][ZONE] = s.pick(*ZONES)
    else:
        s.objects.remove(s.pick(*s.nodes))


def relabel_namespace(s: Scenario) -> None:
    labels = s.pick(*s.of_kind("Namespace"))["metadata"]["labels"]
    labels["env"] = "dev" if labels.get("env") == "prod" else "prod"


def toggle(s: Scenario, obj: Object) -> None:
    if obj in s.objects:
        s.objects.remove(obj)
    else:
        renew(s, obj)


def change_budget(s: Scenario, budget: Object) -> None:
    if budget not in s.objects or s.chance(0.2):
        toggle(s, budget)
    elif s.chance(0.7):
        budget["status"]["disruptionsAllowed"] = 0 if budget["status"]["disruptionsAllowed"] else 3
    else:
        labels = budget["spec"]["selector"]["matchLabels"]
        labels["app"] = "db" if labels["app"] == "web" else "web"


def add_workloads(s: Scenario) -> tuple[Object, Object]:
    """Each selects its own pods, so that the default spread differs with either, both and neither."""
    service = s.add("Service", "web", "default", spec={"clusterIP": "None", "selector": {"app": "web"}})
    template = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "c0", "image": "app:1"}]}}
    selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["web", "db"]}]}
    return service, s.add("ReplicaSet", "web", "default", spec={"selector": selector, "template": template})


def templates(s: Scenario, replica_set: Object) -> list[Object]:
    """The pods that the probes are copies of."""
    pods = owned, spreading, social, tallying, preempting = [s.probe(app="web") for _ in range(5)]
    s.probes.clear()
    set_owner(owned, replica_set)
    policy = {"nodeTaintsPolicy": s.pick("Honor", "Ignore")}
    spreading["spec"]["topologySpreadConstraints"] = [
        hard_spread("web", s.pick(ZONE, RACK)) | policy,
        hard_spread("web", HOST) | policy | {"whenUnsatisfiable": "ScheduleAnyway"}]
    kind, key = s.pick(("podAffinity", s.pick(ZONE, RACK)), ("podAntiAffinity", HOST))
    affinity_of(social, kind)[REQUIRED] = [about("db", key) | IN_PROD]
    affinity_of(social, s.pick("podAffinity", "podAntiAffinity"))[PREFERRED] = [
        {"weight": 50, "podAffinityTerm": about("web", s.pick(HOST, RACK)) | s.pick({}, IN_PROD)}]
    # It fits nowhere, so its message tells even a live check how many nodes pass the spread filter.
    tallying["spec"]["topologySpreadConstraints"] = [hard_spread("web", s.pick(HOST, ZONE)) | policy]
    affinity_of(tallying, "podAffinity")[REQUIRED] = [about("absent", HOST)]
    preempting["spec"]["priorityClassName"] = "high"
    request(preempting, cpu="5")
    if s.chance(0.5):
        affinity_of(preempting, "podAntiAffinity")[REQUIRED] = [about("db", RACK) | IN_PROD]
    return pods


def build(s: Scenario) -> None:
    affinity.add_namespaces(s)
    preemption.add_classes(s)
    s.add_nodes(5, 6)
    for node in s.nodes:
        node["status"]["allocatable"]["cpu"] = "5"
    for _ in s.times(16, 20):
        add_pod(s)
    service, replica_set = add_workloads(s)
    budget = s.add("PodDisruptionBudget", "pdb", "default", status={"disruptionsAllowed": 0},
                   spec={"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}})
    moves = [add_pod, relabel_pod, relabel_pod, delete_pod, terminate_pod, move_pod, relabel_node, taint_node,
             delete_or_restore_node, relabel_namespace, lambda s: toggle(s, service), lambda s: toggle(s, replica_set),
             lambda s: change_budget(s, budget)]
    pods = templates(s, replica_set)
    for step in range(STEPS):
        for move in s.some(moves, 3, 5) if step else []:
            move(s)
        s.checkpoint()
        for template in s.some(pods, 4, 4) if step else pods:
            pod = s.probe(app="web")
            pod["spec"] = copy.deepcopy(template["spec"])
            pod["metadata"] = template["metadata"] | pod["metadata"]
