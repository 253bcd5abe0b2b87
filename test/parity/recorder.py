"""Records what kube-scheduler decides.

The scheduler runs under an account that may only read. It filters, scores and picks victims as ever, but cannot bind,
evict or touch a claim, and it has undone its own assumptions by the time it logs the refusal. So no probe leaves
anything behind for the next, on the server or in the scheduler's cache. Only a probe for which it wants to
deallocate a ResourceClaim is put to a second scheduler, which may do that; the claims are then made again.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path

import changes
import scheduler_log
from control_plane import Cluster
from corpus import Case, Object, gate_flags, nomination, qualified_name
from scheduler import Scheduler
from stage import Stage

NO_RETRIES = {"podInitialBackoffSeconds": 3600, "podMaxBackoffSeconds": 3600}
READ = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}
DEALLOCATE = {"apiGroups": ["resource.k8s.io"], "resources": ["resourceclaims/status"], "verbs": ["update"]}


def account_kubeconfig(cluster: Cluster, name: str, *rules: Object) -> Path:
    rbac, metadata = "rbac.authorization.k8s.io", {"name": name}
    cluster.api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
    cluster.api.create({"apiVersion": f"{rbac}/v1", "kind": "ClusterRole", "metadata": metadata, "rules": rules})
    cluster.api.create({"apiVersion": f"{rbac}/v1", "kind": "ClusterRoleBinding", "metadata": metadata,
                        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", **metadata},
                        "subjects": [{"kind": "ServiceAccount", "namespace": "default", **metadata}]})
    issued = cluster.api.request("POST", f"/api/v1/namespaces/default/serviceaccounts/{name}/token",
                                 {"spec": {"expirationSeconds": 86400}})
    return cluster.write_kubeconfig(name, {"token": issued["status"]["token"]})


def shuffled(objects: list[Object], rng: random.Random) -> list[Object]:
    """Reorders the objects within each kind."""
    kinds = list(dict.fromkeys(obj["kind"] for obj in objects))
    return sorted(objects, key=lambda obj: (kinds.index(obj["kind"]), rng.random()))


def agreed(name: str, first: list[Object], second: list[Object], keeps_errors: bool) -> tuple[list[Object], list[str]]:
    """Returns the probes on which two recordings agree, and a note for each of the others."""
    kept, dropped, pending = [], [], []
    for one, other in zip(first, second, strict=True):
        label = f"{name} {qualified_name(one['pod'])}"
        pending += one.get("changes", [])  # Those of a dropped probe pass to the next.
        if "error" in one["expect"]:
            dropped.append(f"{label}: {one['expect']['error']}")
        elif "aborted" in one["expect"] and not keeps_errors:
            dropped.append(f"{label}: scheduler error: {one['expect']['message']}")
        elif one != other:
            dropped.append(f"{label}: recordings differ: {one['expect']} / {other['expect']}")
        else:
            kept.append({**one, "changes": pending} if pending else one)
            pending = []
    return kept, dropped


class Recorder:
    def __init__(self, cluster: Cluster, gates: Sequence[str]) -> None:
        command = ["kube-scheduler", *scheduler_log.FLAGS, *gate_flags(gates)]
        self._stage = Stage(cluster.api)
        self._scheduler = Scheduler(cluster, command, account_kubeconfig(cluster, "reader", READ))
        self._deallocator = Scheduler(cluster, command, account_kubeconfig(cluster, "deallocator", READ, DEALLOCATE))
        self._log_position = 0

    def record(self, case: Case, keeps_errors: bool) -> tuple[Case, list[str]]:
        """Records twice, the second time from the stored form and in another order.

        Returns the case with the probes that agree, and a note for each probe that was dropped.
        """
        objects, first = self._run(case["config"], case["objects"], case["probes"])
        reordered = shuffled(objects, random.Random(case["name"]))
        step = 1 if changes.is_sequence(case) else -1
        reloaded, second = self._run(case["config"], reordered, first[::step])
        if reloaded != reordered:
            raise RuntimeError(f"{case['name']}: the stored objects changed when loaded again")
        kept, dropped = agreed(case["name"], first, second[::step], keeps_errors)
        return {**case, "objects": objects, "probes": kept}, dropped

    def _run(self, config: Object | None, objects: list[Object],
             probes: list[Object]) -> tuple[list[Object], list[Object]]:
        stored = self._stage.load(objects)
        recorded = [self._probe(config, probe) for probe in probes]
        self._scheduler.stop()
        return stored, recorded

    def _probe(self, config: Object | None, probe: Object) -> Object:
        pod, recorded = probe["pod"], {}
        owned = self._stage.dependents([pod])
        if owned or nomination(pod) or "changes" in probe:  # A running scheduler might see the pod before these.
            self._scheduler.stop()
        if "changes" in probe:
            recorded["changes"] = [self._stage.change(change) for change in probe["changes"]]
        recorded["pod"] = self._stage.create(pod)
        self._stage.recreate(owned)
        recorded["expect"] = self._first_attempt(self._scheduler, config, pod)
        if recorded["expect"].get("error", "").startswith(scheduler_log.NEEDS_A_WRITE):
            self._scheduler.stop()
            recorded["expect"] = self._first_attempt(self._deallocator, config, pod)
            self._deallocator.stop()
            self._stage.recreate([obj for obj in self._stage.objects if obj["kind"] == "ResourceClaim"])
        self._stage.remove(pod)
        return recorded

    def _first_attempt(self, scheduler: Scheduler, config: Object | None, pod: Object) -> Object:
        if not scheduler.started:
            scheduler.start({**(config or {}), **NO_RETRIES})
            self._log_position = 0
        with open(scheduler.log, "rb") as log:
            log.seek(self._log_position)
            expect = scheduler_log.first_attempt(log, qualified_name(pod))
            self._log_position = log.tell()
        if failure := scheduler.failure():
            raise RuntimeError(failure)
        return expect
