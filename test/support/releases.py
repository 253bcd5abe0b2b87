"""A seeded cluster of running workloads, a release that changes them, and the pods that the release has to bring."""

import random
from collections import Counter

from objects import a_node, a_pod, a_workload, labelled, owned

KINDS = ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job"]
NODES = ["n1", "n2", "n3"]


def manifest(kind, name, replicas, image):
    pod = a_pod("")
    pod["spec"]["containers"][0]["image"] = image
    count = {} if kind == "DaemonSet" else {"parallelism" if kind == "Job" else "replicas": replicas}
    made = a_workload(kind, name, pod, **count)
    if kind == "ReplicationController":
        made["apiVersion"], made["spec"]["selector"] = "v1", {"app": name}
    return made


def pods_of(workload, replicas):
    kind, name = workload["kind"], workload["metadata"]["name"]
    owner = ("ReplicaSet", f"{name}-old") if kind == "Deployment" else (kind, name)
    revision = {"controller-revision-hash": "old"}
    added = {"Deployment": {"pod-template-hash": "old"}, "StatefulSet": revision, "DaemonSet": revision,
             "Job": {"job-name": name}}
    pods = [a_pod(f"{name}-{i}", nodeName=NODES[i % len(NODES)]) for i in range(replicas)]
    return [owned(labelled(pod, app=name, **added.get(kind, {})), *owner) for pod in pods]


class Release:
    def __init__(self, seed, size):
        dice = random.Random(seed)
        self.cluster, self.manifests, self.new_pods = [a_node(name) for name in NODES], [], Counter()
        for name in (f"w{i}" for i in range(size)):
            kind, change = dice.choice(KINDS), dice.choice(["new", "none", "image", "scale"])
            before = len(NODES) if kind == "DaemonSet" else dice.randint(1, 3)
            after = before + (dice.randint(1, 3) if change == "scale" and kind != "DaemonSet" else 0)
            rolls_out = change == "image" and kind in ("Deployment", "StatefulSet", "DaemonSet")
            if change != "new":
                running = manifest(kind, name, before, "app")
                self.cluster += [running, *pods_of(running, before)]
            self.manifests += [manifest(kind, name, after, "app:2" if rolls_out else "app")] * dice.choice([1, 1, 2])
            self.new_pods[name] = after if change == "new" or rolls_out else after - before
        dice.shuffle(self.manifests)
        self.new_pods = +self.new_pods

    @staticmethod
    def placed_in(result):
        """The placements of `simulate -o json`, counted by workload as `new_pods` is."""
        return Counter(each["pod"].partition("/")[2].partition("-")[0] for each in result["placements"])
