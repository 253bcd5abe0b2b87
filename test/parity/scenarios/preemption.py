"""Preemption on crowded nodes. Every pod has a start time of its own, so upstream never meets a tie."""

from __future__ import annotations

from datetime import datetime, timedelta

from corpus import Object

from . import volumes
from .scenario import APPS, HOST, PROBES, REQUIRED, ZONE, ZONES, Scenario, affinity_of, name_of, request

PRIORITIES = {"scavenger": -10, "low": 10, "normal": 100, "high": 1000, "top": 1_000_000_000}


def about(app: str, key: str) -> Object:
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}


def take_port(pod: Object) -> None:
    pod["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]


def add_classes(s: Scenario) -> None:
    for name, value in PRIORITIES.items():
        s.add("PriorityClass", name, value=value)
    s.add("PriorityClass", "polite", value=5000, preemptionPolicy="Never")


def start(s: Scenario, pod: Object, priority_class: str) -> None:
    """Makes the pod a running one, with a start time that no other pod has."""
    started = datetime(2025, 1, 1) + timedelta(hours=s.rng.randrange(24), seconds=int(s.fresh_name("")))
    pod["spec"]["priorityClassName"] = priority_class
    pod["status"] = {"phase": "Running", "startTime": f"{started.isoformat()}Z"}


def hard_spread(app: str, key: str, skew: int = 1) -> Object:
    return {"maxSkew": skew, "whenUnsatisfiable": "DoNotSchedule", **about(app, key)}


def fill_nodes(s: Scenario) -> list[Object]:
    classes = s.pick(["low"], ["low", "normal"], ["scavenger", "", "low"], ["", "scavenger", "low", "normal", "high"])
    minutes = s.rng.sample(range(600), 60)
    pods = []
    for node in s.nodes:
        sizes = [s.pick(400, 700, 1000, 1000, 1500) for _ in s.times(3, 5)]
        node["status"]["allocatable"] |= {"cpu": f"{sum(sizes) + s.pick(0, 0, 300)}m", "memory": "8Gi",
                                          "pods": str(len(sizes) + s.pick(0, 5, 5, 5, 5, 5))}
        if s.chance(0.1):
            node["spec"]["taints"] = [{"key": "dedicated", "effect": "NoSchedule"}]
        for position, size in enumerate(sizes):
            pod = s.bound_pod(name_of(node), "team-a" if s.chance(0.12) else "default", app=s.pick(*APPS))
            request(pod, cpu=f"{size}m", memory=s.pick("512Mi", "1Gi", "2Gi"))
            pod["spec"]["priorityClassName"] = s.pick(*classes) if s.chance(0.9) else "top"
            hour, minute = divmod(minutes.pop(), 60)
            pod["status"] = {"phase": "Running", "startTime": f"2025-01-01T{hour:02}:{minute:02}:00Z"}
            if position == 0 and s.chance(0.85):
                take_port(pod)
            if s.chance(0.15):
                affinity_of(pod, "podAntiAffinity")[REQUIRED] = [about("batch", s.pick(HOST, HOST, ZONE))]
            pods.append(pod)
    return pods


def add_budgets(s: Scenario, pods: list[Object]) -> None:
    for selector in s.some([{}, *({"matchLabels": {"app": app}} for app in APPS)], 1, 3):
        status: Object = {"disruptionsAllowed": s.pick(0, 0, 1, 2)}
        if s.chance(0.25):
            status["disruptedPods"] = {name_of(pod): "2025-01-02T00:00:00Z" for pod in s.some(pods, 2, 5)}
        s.add("PodDisruptionBudget", s.fresh_name("pdb"), "default", spec={"minAvailable": 1, "selector": selector},
              status=status)


def add_probe(s: Scenario, pods: list[Object]) -> None:
    pod = s.probe(app=s.pick(*APPS, "batch"))
    spec = pod["spec"]
    spec["priorityClassName"] = s.pick("", "low", "normal", "normal", "polite", "top", *["high"] * 6)
    need = s.pick(*["room"] * 5, "port", "distance", "company", "spread", "volume")
    request(pod, cpu=s.pick("100m", "0", "600m"))
    if need in ("room", "company") or s.chance(0.25):
        request(pod, cpu=s.pick("800m", "1500m", "2", "2500m", "3", "4500m"), memory=s.pick("1Gi", "1Gi", "5Gi"))
    if need == "port":
        take_port(pod)
    elif need == "distance":
        affinity_of(pod, "podAntiAffinity")[REQUIRED] = [about(app, s.pick(HOST, ZONE)) for app in s.some(APPS, 1, 2)]
    elif need == "company":
        affinity_of(pod, "podAffinity")[REQUIRED] = [about(s.pick(*APPS), s.pick(HOST, ZONE))]
    elif need == "spread":
        pod["metadata"]["labels"]["app"] = app = s.pick(*APPS)
        spec["topologySpreadConstraints"] = [hard_spread(app, s.pick(HOST, ZONE)) | s.pick({}, {"minDomains": 9})]
    elif need == "volume":
        pvc, _ = volumes.bound_pair(s, mode="ReadWriteOncePod")
        volumes.use(pod, pvc)
        volumes.use(s.pick(*(each for each in pods if each["metadata"]["namespace"] == "default")), pvc)
    if s.chance(0.15):
        spec["nodeSelector"] = {ZONE: s.pick(*ZONES)}


def build(s: Scenario) -> None:
    s.add_namespace("team-a")
    add_classes(s)
    s.add_nodes(4, 6)
    pods = fill_nodes(s)
    if s.index % 3:
        add_budgets(s, pods)
    for _ in range(PROBES):
        add_probe(s, pods)
