"""Rollouts onto another node with a volume, in `usher simulate` and under the real attach-detach controller."""

import contextlib
import itertools
import json

from control_plane import ApiError, Cluster, object_path, wait_until
from objects import a_node, annotated, labelled
from program import ProgramTest
from running import HOSTNAME, an_object, changed, workload

STRATEGIES = {"surge": {}, "down": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 1}},
              "recreate": {"type": "Recreate"}}
DRIVERS = {"attaching": {}, "mounting": {"attachRequired": False}, "unlisted": None}
MODES = {"one": "ReadWriteOnce", "many": "ReadWriteMany"}
CASES = ["-".join(each) for each in itertools.product(STRATEGIES, DRIVERS, MODES)]


def deployment_on(node, name):
    return workload("Deployment", name, "0", strategy=STRATEGIES[name.split("-")[0]], pod={
        "nodeSelector": {HOSTNAME: node}, "terminationGracePeriodSeconds": 0,
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]})


def storage_of(name):
    _, driver, mode = name.split("-")
    terms = {"accessModes": [MODES[mode]], "storageClassName": ""}
    return [an_object("v1", "PersistentVolume", name, **terms, capacity={"storage": "1Gi"},
                      csi={"driver": driver, "volumeHandle": name}),
            an_object("v1", "PersistentVolumeClaim", name, **terms, volumeName=name,
                      resources={"requests": {"storage": "1Gi"}})]


class Attachments(ProgramTest):
    def running_versions(self):
        """Plays the drivers' attachers and the kubelets for a turn. Returns each case's images that run."""
        attached, running = set(), {name: [] for name in CASES}
        for each in self.api.get("/apis/storage.k8s.io/v1/volumeattachments")["items"]:
            attached.add((each["spec"]["source"]["persistentVolumeName"], each["spec"]["nodeName"]))
            if not each["status"]["attached"]:
                self.set_status(f"/apis/storage.k8s.io/v1/volumeattachments/{each['metadata']['name']}", attached=True)
        for pod in self.api.get("/api/v1/pods")["items"]:
            name, node = pod["metadata"]["labels"]["app"], pod["spec"].get("nodeName")
            if pod["status"]["phase"] == "Running":
                running[name].append(pod["spec"]["containers"][0]["image"])
            elif node and ("mounting" in name or (name, node) in attached):
                self.set_status(f"/api/v1/namespaces/default/pods/{pod['metadata']['name']}", phase="Running",
                                conditions=[{"type": "Ready", "status": "True"}])
        return running

    def set_status(self, path, **status):
        with contextlib.suppress(ApiError):  # It may be gone.
            self.api.patch(f"{path}/status", {"status": status})

    def refused_volumes(self):
        messages = " ".join(each["message"] for each in self.api.get("/api/v1/events")["items"])
        return {name for name in CASES if f'Multi-Attach error for volume "{name}"' in messages}

    def test_the_same_rollouts_hang(self):
        cluster = self.enterContext(Cluster())
        self.api = cluster.api
        managed = {"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
        for each in [*(annotated(labelled(a_node(name), **{HOSTNAME: name}), **managed) for name in ("old", "new")),
                     *(an_object("storage.k8s.io/v1", "CSIDriver", name, **spec)
                       for name, spec in DRIVERS.items() if spec is not None),
                     *(each for name in CASES for each in storage_of(name))]:
            self.api.create(each)
        cluster.run_controllers(["deployment", "replicaset", "persistentvolume-binder", "attachdetach"])
        # If the scheduler or the attach-detach controller misses a claim's binding, it looks again only after minutes.
        wait_until("the claims are bound", lambda: all(
            each["status"]["phase"] == "Bound" for each in self.api.get("/api/v1/persistentvolumeclaims")["items"]))
        for name in CASES:
            self.api.create(deployment_on("old", name))
        cluster.run_scheduler(["kube-scheduler"], {"podMaxBackoffSeconds": 1})
        wait_until("the old pods run", lambda: self.running_versions() == {name: ["app"] for name in CASES}, 120)

        release = [changed(deployment_on("new", name)) for name in CASES]
        self.usher("snapshot", "--kubeconfig", cluster.kubeconfig, "saved.json")
        live, saved = (json.loads(self.usher("simulate", "-ojson", *source, "--apply",
                                             self.file("release.json", release), status=1).stdout)["problems"]
                       for source in (["--kubeconfig", cluster.kubeconfig], ["-f", "saved.json"]))
        self.assertEqual(live, saved)
        stuck = {each["object"].rpartition("/")[2] for each in live}
        self.assertEqual(stuck, {"surge-attaching-one", "surge-unlisted-one"})

        for each in release:
            self.api.patch(object_path(each), each)
        expected = {name: ["app" if name in stuck else "app:2"] for name in CASES}
        wait_until("those are refused their volumes, and the others are through",
                   lambda: self.running_versions() == expected and stuck <= self.refused_volumes(), 120)
