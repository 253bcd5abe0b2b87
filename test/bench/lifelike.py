"""Nodes and pod templates with the bulk that real ones carry, most of which a scheduler has to read past."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

import builders
from builders import Labels
from control_plane import Object


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def image(app: str) -> str:
    return f"shop/{app}:1.{int(digest(app, 1), 16)}.0"


def node(name: str, labels: Labels, cpus: int, gibibytes: int, cached_apps: Iterable[str]) -> Object:
    result = builders.node(name, {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
                                  "topology.kubernetes.io/region": "region-1", **labels}, str(cpus), f"{gibibytes}Gi")
    status = result["status"]
    status["capacity"]["ephemeral-storage"] = "100Gi"
    status["allocatable"].update(
        {"cpu": f"{cpus * 1000 - 100}m", "memory": f"{gibibytes * 1024 - 1500}Mi", "ephemeral-storage": "90Gi"})
    status["conditions"] += [{"type": kind, "status": "False", "reason": f"No{kind}"}
                             for kind in ("MemoryPressure", "DiskPressure", "PIDPressure")]
    status["addresses"] = [{"type": "Hostname", "address": name}]
    status["nodeInfo"] = {"machineID": digest(name, 32), "kubeletVersion": "v1.34.3", "kernelVersion": "6.1.0",
                          "operatingSystem": "linux", "architecture": "amd64"}
    status["images"] = [{"names": [f"shop/{app}@sha256:{digest(app, 64)}", image(app)],
                         "sizeBytes": (40 + 2 * int(digest(app, 2), 16)) << 20} for app in cached_apps]
    return result


def _container(name: str, app: str, millicpu: int, mebibytes: int, settings: int) -> Object:
    return {
        "name": name, "image": image(app), "args": [f"--config=/etc/{app}/config.yaml", "--log-format=json"],
        "env": [{"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
                *({"name": f"SETTING_{i}", "value": digest(f"{app}{i}", 32)} for i in range(settings))],
        "resources": {"requests": {"cpu": f"{millicpu}m", "memory": f"{mebibytes}Mi"},
                      "limits": {"memory": f"{2 * mebibytes}Mi"}},
        "volumeMounts": [{"name": "config", "mountPath": f"/etc/{app}", "readOnly": True},
                         {"name": "scratch", "mountPath": "/scratch"},
                         {"name": "token", "mountPath": "/run/secrets/token", "readOnly": True}],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }


def template(app: str, labels: Labels, millicpu: int, mebibytes: int, sidecar: bool, init: bool) -> Object:
    """A pod template of 3 to 5 KB as JSON."""
    probe = {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 10, "failureThreshold": 3}
    main = {**_container("main", app, millicpu, mebibytes, 21), "readinessProbe": probe, "livenessProbe": probe,
            "ports": [{"name": "http", "containerPort": 8080}, {"name": "metrics", "containerPort": 9090}]}
    spec = {
        "containers": [main, *([_container("proxy", "proxy", 50, 64, 2)] if sidecar else [])],
        "initContainers": [_container("migrate", app, 200, 128, 0)] if init else [],
        "volumes": [{"name": "config", "configMap": {"name": f"{app}-config"}}, {"name": "scratch", "emptyDir": {}},
                    {"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}],
        "securityContext": {"runAsNonRoot": True, "runAsUser": 1000}, "serviceAccountName": app,
        "schedulerName": "default-scheduler", "priority": 0,
    }
    annotations = {"checksum/config": digest(app, 64), "metrics/scrape": "true", "metrics/port": "9090"}
    return {"metadata": {"labels": labels, "annotations": annotations}, "spec": spec}
