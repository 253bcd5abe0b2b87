"""Workloads as a cluster has them, with their pods, and a base for tests that change them."""

import copy
import json

from objects import a_node, a_pod, a_workload, in_zone, labelled, owned
from program import ProgramTest

HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"


def nodes(count, cpu="4"):
    """n0, n1 and so on, in the zones a and b in turn."""
    return [in_zone(a_node(f"n{i}", cpu), "ab"[i % 2]) for i in range(count)]


def stored(target):
    return {**target, "metadata": {**target["metadata"], "uid": target["kind"] + target["metadata"]["name"]}}


def workload(kind, name="web", cpu="1", pod=None, **spec):
    return a_workload(kind, name, a_pod("", cpu, **(pod or {})), **spec)


def apart(name="web", key=HOSTNAME):
    return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
        {"topologyKey": key, "labelSelector": {"matchLabels": {"app": name}}}]}}}


def running(target, *hosts, revision="old", first=0):
    """The workload, and a pod of it on each of those nodes. None stands for no node."""
    kind, name, template = target["kind"], target["metadata"]["name"], target["spec"]["template"]
    owner = ("ReplicaSet", f"{name}-{revision}") if kind == "Deployment" else (kind, name)
    labels = {"Deployment": {"pod-template-hash": revision}, "Job": {"job-name": name}}.get(
        kind, {"controller-revision-hash": revision})
    stem = name if kind == "StatefulSet" else f"{name}-{revision}"
    pods = [{**a_pod(f"{stem}-{i}"), "spec": {**template["spec"], **({"nodeName": host} if host else {})}}
            for i, host in enumerate(hosts, first)]
    return [stored(target), *(stored(owned(labelled(pod, app=name, **labels), *owner)) for pod in pods)]


def changed(target, **container):
    """By default only in its image."""
    new = copy.deepcopy(target)
    new["spec"]["template"]["spec"]["containers"][0] |= container or {"image": "app:2"}
    return new


def needing(cpu):
    return {"resources": {"requests": {"cpu": cpu}}}


def with_spec(target, **spec):
    return {**target, "spec": {**target["spec"], **spec}}


def unready(pod):
    return {**pod, "status": {"conditions": [{"type": "Ready", "status": "False"}]}}


def an_object(api, kind, name, **spec):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec}


def a_budget(name="web", app="web", **terms):
    return an_object("policy/v1", "PodDisruptionBudget", name, selector={"matchLabels": {"app": app}}, **terms)


def a_resource_quota(hard, **spec):
    return an_object("v1", "ResourceQuota", "team", hard=hard, **spec)


class ChangeTest(ProgramTest):
    def result(self, cluster, release=None, *flags):
        """The exit status has to go with the problems."""
        change = ["--apply", self.file("release.json", release)] if release else []
        run = self.usher("simulate", "-ojson", "-f", self.cluster(*cluster), *change, *flags, status=(0, 1))
        result = json.loads(run.stdout)
        self.assertEqual(run.returncode, int(bool(result["problems"])))
        return {**result, "warnings": run.stderr}

    def check(self, cluster, release, problems, *flags, placed=None, **counts):
        """`problems` are their kinds, and each of `counts` is a workload's ready and pending pods."""
        result = self.result(cluster, release, *flags)
        self.assertEqual([each["kind"] for each in result["problems"]], problems, result["problems"])
        found = {each["object"].rpartition("/")[2]: (each["ready"], each["pending"])
                 for each in result.get("workloads", [])}
        self.assertEqual({name: found.get(name) for name in counts}, counts)
        if placed is not None:
            self.assertEqual(len(result["placements"]), placed)
        return result
