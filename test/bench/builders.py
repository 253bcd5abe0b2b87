"""Builders for the API objects that workloads are made of."""

from __future__ import annotations

import uuid
from collections.abc import Iterable
from dataclasses import dataclass

from control_plane import Object

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
ZONES = ("zone-a", "zone-b", "zone-c")
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
HOPELESS = "bench/hopeless"  # Annotates a pod that fits nowhere and has to stay pending.

Labels = dict[str, str]


@dataclass
class Workload:
    """A cluster's state before the scheduler starts. The parts may be generators, so read each only once."""

    nodes: Iterable[Object]
    pending: Iterable[Object]
    residents: Iterable[Object] = ()  # Pods that are already bound.
    support: Iterable[Object] = ()  # What the pods refer to: namespaces, priority classes, owners, claims.


def uid(kind: str, name: str) -> str:
    """A stable UID for dumps. An API server replaces it with its own."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{kind}/{name}"))


def resource(api_version: str, kind: str, name: str, metadata: Object | None = None, **body: object) -> Object:
    return {"apiVersion": api_version, "kind": kind,
            "metadata": {"name": name, "uid": uid(kind, name), **(metadata or {})}, **body}


def node_name(index: int) -> str:
    return f"node-{index:06}"


def node(name: str, labels: Labels | None = None, cpu: str = "4", memory: str = "32Gi") -> Object:
    size = {"cpu": cpu, "memory": memory, "pods": "110"}
    return resource("v1", "Node", name, {"labels": {HOSTNAME: name, **(labels or {})}}, spec={}, status={
        "capacity": size, "allocatable": dict(size), "conditions": [{"type": "Ready", "status": "True"}]})


def pod(name: str, labels: Labels | None = None, cpu: str = "100m", memory: str = "500Mi",
        namespace: str = "default", spec: Object | None = None) -> Object:
    size = {"cpu": cpu, "memory": memory}
    return resource("v1", "Pod", name, {"namespace": namespace, "labels": labels or {}}, spec={
        "containers": [{"name": "main", "image": "pause:3.10", "ports": [{"containerPort": 80}],
                        "resources": {"requests": size, "limits": size}}],
        "schedulerName": "default-scheduler", "priority": 0, "terminationGracePeriodSeconds": 0, **(spec or {})})


def spread(labels: Labels, key: str, max_skew: int, hard: bool) -> Object:
    return {"topologySpreadConstraints": [{
        "labelSelector": {"matchLabels": labels}, "topologyKey": key, "maxSkew": max_skew,
        "whenUnsatisfiable": "DoNotSchedule" if hard else "ScheduleAnyway"}]}


def pod_affinity(kind: str, labels: Labels, key: str, hard: bool, namespaces: Iterable[str] = ()) -> Object:
    """`kind` is podAffinity or podAntiAffinity."""
    term = {"labelSelector": {"matchLabels": labels}, "topologyKey": key, "namespaces": list(namespaces)}
    return {"affinity": {kind: {REQUIRED: [term]} if hard else {PREFERRED: [{"weight": 1, "podAffinityTerm": term}]}}}


def node_affinity(key: str, values: Iterable[str]) -> Object:
    term = {"matchExpressions": [{"key": key, "operator": "In", "values": list(values)}]}
    return {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}}


def is_hopeless(obj: Object) -> bool:
    return HOPELESS in obj["metadata"].get("annotations", {})


def require_room(pods: int, room: int) -> None:
    if pods > room:
        raise SystemExit(f"this workload has room for {room} pods on that many nodes, not {pods}")
