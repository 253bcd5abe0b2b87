"""Cases from gate_cases.py on the real API server, controller manager and kube-scheduler, and what comes of them."""

import contextlib
import json
import threading
import time
from collections import Counter, defaultdict
from http.client import HTTPException

from control_plane import ApiError, collection_path, object_path, wait_until
from gate_cases import CLASSES, container_of

CONTROLLERS = ["deployment", "replicaset", "replicationcontroller", "statefulset", "daemonset", "job", "disruption",
               "resourcequota", "persistentvolume-binder"]
POD_MAKERS = ["apps/v1/replicasets", "apps/v1/statefulsets", "apps/v1/daemonsets", "batch/v1/jobs",
              "v1/replicationcontrollers"]
DUMPED = ["v1/nodes", "v1/pods", "v1/persistentvolumes", "v1/persistentvolumeclaims", "v1/resourcequotas",
          "v1/limitranges", "policy/v1/poddisruptionbudgets", "apps/v1/deployments", *POD_MAKERS]
QUIET = 2.5  # Seconds. The scheduler's back-off and the volume binder's period are one each.


class Kubelets:
    """Starts each pod as soon as it is bound, or lets it succeed if it has the label `finishes`."""

    def __init__(self, api):
        self.api, self.last_event, self.is_stopped = api, time.monotonic(), False
        self.victims, self.newcomers, self.short_pools = {}, {}, set()  # The pods are by uid.
        self.thread = threading.Thread(target=self.follow, daemon=True)
        self.thread.start()

    def follow(self):
        while not self.is_stopped:  # The server ends a watch that has fallen behind.
            with contextlib.suppress(OSError, HTTPException), contextlib.closing(self.api.connect()) as connection:
                connection.request("GET", "/api/v1/pods?watch=1&resourceVersion=0", headers=self.api.authorization)
                for event in map(json.loads, connection.getresponse()):
                    if event["type"] != "ERROR":
                        self.see(event["type"], event["object"])

    def see(self, change, pod):
        self.last_event = time.monotonic()
        if any(each.get("reason") == "PreemptionByScheduler" for each in pod["status"].get("conditions", [])):
            self.victims[pod["metadata"]["uid"]] = pod
        if "Insufficient cpu" in str(pod["status"]):
            self.short_pools.add(pod["spec"]["nodeSelector"]["pool"])
        if change != "DELETED" and pod["status"]["phase"] == "Pending":
            self.newcomers[pod["metadata"]["uid"]] = pod
        if change == "DELETED" or "nodeName" not in pod["spec"] or pod["status"]["phase"] != "Pending":
            return
        # A Job's controller counts its back-off from when a lost pod's containers ended.
        container = {"name": "main", "image": "app", "imageID": "", "ready": True, "restartCount": 0,
                     "state": {"terminated": {"exitCode": 0, "finishedAt": "2020-01-01T00:00:00Z"}}}
        status = {"phase": "Succeeded" if "finishes" in pod["metadata"]["labels"] else "Running",
                  "conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [container]}
        with contextlib.suppress(ApiError):  # It may be gone.
            self.api.request("PATCH", f"{object_path(pod)}/status",
                             {"metadata": {"uid": pod["metadata"]["uid"]}, "status": status},
                             "application/strategic-merge-patch+json")
        self.last_event = time.monotonic()


class RealClusters:
    def __init__(self, cluster, cases):
        self.api, self.cases, self.nudges, self.is_draining = cluster.api, cases, 0, False
        self.refused, self.short_of_quota = set(), set()
        cluster.run_controllers(CONTROLLERS)
        cluster.run_scheduler(["kube-scheduler"], {"podMaxBackoffSeconds": 1, "percentageOfNodesToScore": 100})
        self.kubelets = Kubelets(self.api)

    def list(self, resource):
        version = resource.rpartition("/")[0]
        answer = self.api.get(f"/{'api' if version == 'v1' else 'apis'}/{resource}")
        return [{"apiVersion": version, "kind": answer["kind"].removesuffix("List"), **each}
                for each in answer["items"]]

    def dumps(self):
        """Each case's objects, by its name."""
        found = defaultdict(lambda: list(CLASSES))
        for resource in DUMPED:
            for each in self.list(resource):
                del each["metadata"]["managedFields"]
                found[each["metadata"].get("namespace") or each["metadata"]["name"].partition("-")[0]].append(each)
        return found

    def apply(self, manifest):
        self.api.request("PATCH", f"{object_path(manifest)}?fieldManager=test&force=true", manifest,
                         "application/apply-patch+yaml")

    def set_up(self):
        for each in CLASSES + [each for case in self.cases for each in case.setting]:
            self.api.create(each)
        wait_until("the quotas are counted",
                   lambda: all("used" in each["status"] for each in self.list("v1/resourcequotas")), 120)
        for case in self.cases:
            for each in case.running:
                self.apply(each)
        self.come_to_rest()

    def change(self):
        self.kubelets.victims.clear()
        self.kubelets.newcomers.clear()
        for case in self.cases:
            for node in case.drained:
                self.api.patch(f"/api/v1/nodes/{node}", {"spec": {"unschedulable": True, "taints": [
                    {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}]}})
        for case in self.cases:
            for each in case.release:
                try:
                    self.apply(each)
                except ApiError as error:
                    assert error.status == 422 and "immutable" in str(error) or each["kind"] == "Job", error
                    self.refused.add((case.name, each["metadata"]["name"]))
        self.come_to_rest()
        self.is_draining = True
        self.come_to_rest()
        self.short_of_quota = {each["metadata"]["namespace"] for each in self.list("v1/events")
                               if "exceeded quota" in each["message"]}

    def racers(self, case, before, after):
        """The workloads that have wanted cpu or quota at the same time as another, when there was too little.

        The quota's controller races with admission too, and then its sums are off for every workload."""
        if before.has_wrong_quota() or after.has_wrong_quota():
            return set(after.workloads)
        asking = {pod["metadata"]["labels"]["app"] for pod in self.kubelets.newcomers.values()
                  if pod["metadata"]["namespace"] == case.name}
        asking |= {name for name in after.workloads if before.lacking(name) or after.lacking(name)}
        rivals = defaultdict(set)
        for name in asking:
            pool = after.workloads[name]["spec"]["template"]["spec"]["nodeSelector"]["pool"]
            for scarce in {pool} & self.kubelets.short_pools | {case.name} & self.short_of_quota:
                rivals[scarce].add(name)
        return {name for names in rivals.values() if len(names) > 1 for name in names}

    def evict(self):
        drained = {node for case in self.cases for node in case.drained}
        for pod in self.list("v1/pods"):
            if is_evictable(pod, drained):
                with contextlib.suppress(ApiError):  # It is tried again for as long as anything happens.
                    self.api.request("POST", f"{collection_path(pod)}/{pod['metadata']['name']}/eviction",
                                     {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {
                                         "name": pod["metadata"]["name"]}})

    def is_quiet(self):
        if self.is_draining:
            self.evict()
        return time.monotonic() - self.kubelets.last_event > QUIET and self.is_all_seen()

    def is_all_seen(self):
        """Whether the controllers have observed every spec, and the scheduler and the kubelets every pod."""
        workloads = [each for resource in DUMPED if resource.startswith(("apps", "policy"))
                     for each in self.list(resource)]
        return all(each["status"].get("observedGeneration") == each["metadata"]["generation"] or has_refusals(each)
                   for each in workloads) and all(
            pod["status"]["phase"] != "Pending" if "nodeName" in pod["spec"] else pod["status"].get("conditions")
            for pod in self.list("v1/pods"))

    def come_to_rest(self):
        """A controller that a quota has refused backs off for ever longer, so any write to its object is a nudge."""
        quiet_since = None
        while quiet_since != self.kubelets.last_event:
            self.nudges += 1
            limited = {each["metadata"]["namespace"] for each in self.list("v1/resourcequotas")}
            for each in (each for resource in POD_MAKERS for each in self.list(resource)):
                if each["metadata"]["namespace"] in limited:
                    self.api.patch(object_path(each), {"metadata": {"annotations": {"nudge": str(self.nudges)}}})
            quiet_since = self.kubelets.last_event = time.monotonic()
            wait_until("the clusters are at rest", self.is_quiet, 120)


def has_refusals(workload):
    """A DaemonSet that cannot create a pod does not note the generation."""
    return workload["kind"] == "DaemonSet" and workload["status"].get("desiredNumberScheduled", 0) > 0


def is_evictable(pod, drained):
    return pod["spec"].get("nodeName") in drained and pod["metadata"]["ownerReferences"][0]["kind"] != "DaemonSet"


class Outcome:
    """What a dump shows of one case."""

    def __init__(self, dump):
        self.pods = [each for each in dump if each["kind"] == "Pod" and each["status"]["phase"] != "Succeeded"]
        self.workloads = {each["metadata"]["name"]: each for each in dump
                          if "template" in each.get("spec", {}) and "ownerReferences" not in each["metadata"]}
        self.budgets = {each["metadata"]["name"]: each["status"] for each in dump
                        if each["kind"] == "PodDisruptionBudget"}
        self.quotas = [each["status"] for each in dump if each["kind"] == "ResourceQuota"]
        self.pending = {pod["metadata"]["uid"] for pod in self.pods if "nodeName" not in pod["spec"]}
        self.counts = Counter((pod["metadata"]["labels"]["app"], "running" if "nodeName" in pod["spec"] else "pending")
                              for pod in self.pods)

    def pods_of(self, name):
        return [pod for pod in self.pods if pod["metadata"]["labels"]["app"] == name]

    def has_wrong_quota(self):
        sums = {"pods": len(self.pods), "requests.cpu": sum(
            int(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"]) for pod in self.pods)}
        return any(not sums[key] == int(each["used"][key]) <= int(most)
                   for each in self.quotas for key, most in each["hard"].items())

    def has_failed(self, name):
        conditions = self.workloads.get(name, {}).get("status", {}).get("conditions", [])
        return any(each["type"] in ("Failed", "FailureTarget") for each in conditions)

    def lacking(self, name):
        if name not in self.workloads:
            return 0
        kind, spec, status = (self.workloads[name][key] for key in ("kind", "spec", "status"))
        wanted = (status["desiredNumberScheduled"] if kind == "DaemonSet" else spec["replicas"] if kind != "Job"
                  else 0 if self.has_failed(name)
                  else min(spec["parallelism"], spec["completions"] - status.get("succeeded", 0)))
        return max(0, wanted - self.counts[name, "running"])

    def is_rolled_out(self, name):
        workload = self.workloads[name]
        strategy = workload["spec"].get("updateStrategy", {})
        if workload["kind"] not in ("Deployment", "StatefulSet", "DaemonSet") or strategy.get("type") == "OnDelete":
            return True
        partition = strategy.get("rollingUpdate", {}).get("partition", 0)
        return all(version_of(pod["spec"]["containers"][0]) == version_of(container_of(workload))
                   for pod in self.pods_of(name)
                   if int(pod["metadata"]["labels"].get("apps.kubernetes.io/pod-index", 0)) >= partition)

    def shortfall(self, name):
        status = self.budgets[name]
        return max(0, status["desiredHealthy"] - status["currentHealthy"]) if self.pods_of(name) else 0


def version_of(container):
    return container["image"], container["env"], container["resources"]["requests"]


def harm_done(case, before, after, victims, refused):
    """The ways in which the change has made the case worse."""
    lost = Counter(pod["metadata"]["labels"]["app"] for pod in victims if pod["metadata"]["namespace"] == case.name)
    updated = [name for name, each in before.workloads.items()
               if version_of(container_of(each)) != version_of(container_of(after.workloads[name]))]
    checks = {
        "a pod is newly pending": after.pending - before.pending,
        "a rollout is stuck": not all(map(after.is_rolled_out, updated)),
        "a workload lacks more pods": any(after.lacking(name) > before.lacking(name) for name in after.workloads),
        "a Job has failed": any(after.has_failed(name) and not before.has_failed(name) for name in after.workloads),
        "a budget is broken": any(after.shortfall(name) > before.shortfall(name) for name in after.budgets),
        "preemption broke a budget": any(
            lost[name] > max(0, status["currentHealthy"] - status["desiredHealthy"]) and status["desiredHealthy"] > 0
            for name, status in before.budgets.items()),
        "the drain is blocked": any(is_evictable(pod, case.drained) for pod in after.pods),
        "a manifest is refused": any(name == case.name for name, _ in refused)}
    return [name for name, found in checks.items() if found]
