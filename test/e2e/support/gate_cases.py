"""Seeded small clusters, each with a change. A case has a namespace and nodes of its own, so many share one server."""

import copy
import random

from objects import a_node, in_namespace, labelled

HOSTNAME = "kubernetes.io/hostname"
KINDS = ["Deployment"] * 4 + ["StatefulSet"] * 3 + ["DaemonSet", "DaemonSet", "Job", "Job", "ReplicaSet",
                                                    "ReplicationController"]
CLASSES = [{"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value}
           for name, value in (("low", -10), ("high", 10))]


def container_of(workload):
    return workload["spec"]["template"]["spec"]["containers"][0]


def count_key(workload):
    return {"Job": "parallelism", "DaemonSet": None}.get(workload["kind"], "replicas")


class Case:
    """`setting` and `running` are the cluster. The change is `release`, and then a drain of `drained`."""

    def __init__(self, seed):
        self.seed, self.name, self.dice = seed, f"c{seed}", random.Random(seed)
        dice = self.dice
        self.pools = [f"{self.name}-{each}" for each in "abcde"[:dice.choice([1, 3, 4, 5, 5])]]
        self.nodes = [labelled(a_node(f"{pool}{i}", dice.choice(["4", "6", "8", "12"])),
                               **{HOSTNAME: f"{pool}{i}", "pool": pool})
                      for pool in self.pools for i in range(dice.randint(1, 3))]
        self.has_priorities = dice.random() < 0.25
        self.setting = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name}}, *self.nodes]
        self.running = [self.workload(f"w{i}") for i in range(dice.randint(2, 5))]
        self.drained = [dice.choice(self.nodes)["metadata"]["name"]] if dice.random() < 0.3 else []
        self.release = [] if self.drained and dice.random() < 0.7 else self.make_release()
        self.add_policies()

    def chance(self, share):
        return self.dice.random() < share

    def object(self, api, kind, name, **spec):
        return in_namespace({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec}, self.name)

    def template(self, name):
        container = {"name": "main", "image": "app:1", "env": [{"name": "RELEASE", "value": "1"}],
                     "resources": {"requests": {"cpu": self.dice.choice("1112")}}}
        spec = {"containers": [container], "nodeSelector": {"pool": self.dice.choice(self.pools)},
                "terminationGracePeriodSeconds": 0, "serviceAccountName": name, "volumes": [
                    {"name": "config", "configMap": {"name": name}}, {"name": "scratch", "emptyDir": {}},
                    {"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}]}
        container |= {"readinessProbe": {"httpGet": {"port": 80}}, "livenessProbe": {"grpc": {"port": 81}},
                      "volumeMounts": [{"name": "config", "mountPath": "/etc/app", "readOnly": False}]}
        container["env"] += [{"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
                             {"name": "CPU", "valueFrom": {"resourceFieldRef": {"resource": "requests.cpu"}}}]
        if self.chance(0.15):
            container["ports"] = [{"containerPort": 80, "hostPort": 8000 + int(name[1:])}]
        elif self.chance(0.2):
            spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
                {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": name}},
                 "matchLabelKeys": self.dice.choice([[], ["pod-template-hash", "batch.kubernetes.io/job-name"]])}]}}
        if self.has_priorities and self.chance(0.7):
            spec["priorityClassName"] = self.dice.choice(["low", "high"])
        return {"metadata": {"labels": {"app": name}, "annotations": {"checksum": name}}, "spec": spec}

    def workload(self, name):
        dice = self.dice
        kind = dice.choice(KINDS)
        spec = {"template": self.template(name), "selector": {"matchLabels": {"app": name}}}
        if kind == "Deployment":
            spec["strategy"] = dice.choice([{}, {}, {"type": "Recreate"}, *(
                {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": down}}
                for surge, down in ((0, 1), (1, 0), (1, 1), ("100%", 0), ("10%", "50%")))])
        elif kind == "StatefulSet":
            spec["podManagementPolicy"] = dice.choice(["OrderedReady", "Parallel"])
            spec["updateStrategy"] = dice.choice([{}, {}, {}, {"type": "OnDelete"},
                                                  {"rollingUpdate": {"partition": 1}}])
            if self.chance(0.3):
                spec["volumeClaimTemplates"] = [self.claim_on_new_volumes(name)]
        elif kind == "DaemonSet":
            spec["updateStrategy"] = dice.choice([{}, {}, {"type": "OnDelete"}, *(
                {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": down}}
                for surge, down in ((1, 0), (0, "50%")))])
        elif kind == "Job":
            del spec["selector"]
            spec["template"]["spec"]["restartPolicy"] = "Never"
            spec |= {"completions": dice.randint(2, 4), "backoffLimit": dice.choice([0, 6, 6, 6]),
                     "completionMode": dice.choice(["Indexed", "NonIndexed"])}
            if self.chance(0.4) and name.startswith("w"):
                spec["template"]["metadata"]["labels"]["finishes"] = "true"
        elif kind == "ReplicationController":
            spec["selector"] = {"app": name}
        made = self.object({"Job": "batch/v1", "ReplicationController": "v1"}.get(kind, "apps/v1"), kind, name, **spec)
        if count_key(made):
            made["spec"][count_key(made)] = dice.randint(1, 3)
        return made

    def claim_on_new_volumes(self, name):
        terms = {"accessModes": ["ReadWriteOnce"], "storageClassName": f"{self.name}-{name}"}
        self.setting += [{"apiVersion": "v1", "kind": "PersistentVolume",
                          "metadata": {"name": f"{self.name}-{name}-{i}"},
                          "spec": {**terms, "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/srv"}}}
                         for i in range(self.dice.randint(2, 5))]
        return {"metadata": {"name": "data"}, "spec": {**terms, "resources": {"requests": {"storage": "1Gi"}}}}

    def changed(self, workload):
        """A Job's template cannot change, so the server refuses that."""
        new = copy.deepcopy(workload)
        how = self.dice.choice(["same", "env", "env", "image", "cpu", "scale", "scale", "scale and image"])
        if new["kind"] == "Job" and not self.chance(0.1):
            how = self.dice.choice(["same", "scale"])
        if "scale" in how and count_key(new):
            new["spec"][count_key(new)] = self.dice.randint(0, 5)
        if how == "env":
            container_of(new)["env"][0]["value"] = "2"
        if "image" in how:
            container_of(new)["image"] = "app:2"
        if how == "cpu":
            container_of(new)["resources"]["requests"]["cpu"] = self.dice.choice(["1", "2", "3", "13"])
        return new

    def make_release(self):
        release = [self.changed(each) for each in self.running if self.chance(0.6)]
        release += [self.workload(f"n{9 - i}") for i in range(self.dice.choice([0, 0, 1, 2]) or int(not release))]
        self.dice.shuffle(release)
        return release

    def add_policies(self):
        dice = self.dice
        if self.chance(0.2):
            hard = dice.choice([{"pods": str(dice.randint(6, 16))}, {"requests.cpu": str(dice.randint(8, 20))}])
            self.setting.append(self.object("v1", "ResourceQuota", "team", hard=hard))
        if self.chance(0.1):
            self.setting.append(self.object("v1", "LimitRange", "team",
                                            limits=[{"type": "Container", "max": {"cpu": "2"}}]))
        # Whether a victim breaks a budget depends on the instant, if the budget's own pods come and go meanwhile.
        moving = {each["metadata"]["name"] for each in self.release}
        for each in self.running:
            name = each["metadata"]["name"]
            if each["kind"] != "Job" and self.chance(0.5 if self.drained else 0.25) and not (
                    self.has_priorities and (self.drained or name in moving)):
                terms = dice.choice([{"minAvailable": 1}, {"minAvailable": 2}, {"minAvailable": "50%"},
                                     {"maxUnavailable": 1}, {"maxUnavailable": 1}, {"maxUnavailable": 0}])
                self.setting.append(self.object("policy/v1", "PodDisruptionBudget", name,
                                                selector={"matchLabels": {"app": name}}, **terms))
