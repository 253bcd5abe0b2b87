"""The base of the end-to-end tests: one control plane for a class, emptied after each test."""

import json
import os
import unittest

from control_plane import Cluster, object_path, wait_until
from objects import a_configuration

USHER = os.environ["USHER"]


def without(mapping, *keys):
    return {key: value for key, value in mapping.items() if key not in keys}


class ClusterTest(unittest.TestCase):
    apiserver_flags = ()

    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.enterClassContext(Cluster(cls.apiserver_flags))

    def setUp(self):
        self.addCleanup(self.empty_cluster)

    def empty_cluster(self):
        for collection in "namespaces/default/pods", "nodes", "namespaces/default/events":
            self.cluster.api.request("DELETE", f"/api/v1/{collection}", {"gracePeriodSeconds": 0})

    def start(self, *flags, kubeconfig=None, client=None, program=None, **configuration):
        """Starts a scheduler, by default with kube-scheduler's own rights. It has to end cleanly on SIGTERM."""
        name = "peer" if program else "usher"
        path = self.cluster.dir / f"{name}.json"
        client = {"kubeconfig": str(kubeconfig or self.cluster.scheduler_kubeconfig), **(client or {})}
        path.write_text(json.dumps(
            a_configuration(clientConnection=client, leaderElection={"leaderElect": False}, **configuration)))
        (self.cluster.dir / f"{name}.log").write_text("")
        process = self.cluster.spawn(name, [program or USHER, f"--config={path}", "--secure-port=0", *flags])
        self.addCleanup(process.kill if program else lambda: self.stop(process))
        return process

    def stop(self, process):
        process.terminate()
        self.assertEqual(process.wait(30), 0, self.log())

    def log(self):
        return (self.cluster.dir / "usher.log").read_text()

    def wait_until(self, what, condition):
        try:
            return wait_until(what, condition)
        except TimeoutError as error:
            self.fail(f"{error}. usher's log:\n{self.log()[-4000:]}")

    def wait_for_log(self, text):
        self.wait_until(f"the log says {text!r}", lambda: text in self.log())

    def create(self, *objects):
        for each in objects:
            self.cluster.api.create(each)

    def patch(self, target, change):
        self.cluster.api.patch(object_path(target), change)

    def pod(self, name):
        return self.cluster.api.get(f"/api/v1/namespaces/default/pods/{name}")

    def nodes_of_pods(self):
        return [pod["spec"].get("nodeName") for pod in self.cluster.api.get("/api/v1/pods")["items"]]

    def wait_for_bindings(self, count):
        self.wait_until(f"{count} pods are bound", lambda: len(list(filter(None, self.nodes_of_pods()))) >= count)

    def node_of(self, name):
        """Waits until the pod is bound."""
        return self.wait_until(f"{name} is bound", lambda: self.pod(name)["spec"].get("nodeName"))

    def refusal_of(self, name):
        """Waits until the scheduler has refused the pod, and returns the condition."""
        def condition():
            found = self.pod(name)["status"].get("conditions", [])
            return next((each for each in found if each.get("reason") in ("Unschedulable", "SchedulerError")), None)
        return self.wait_until(f"{name} is refused", condition)

    def events_of(self, name):
        """Waits until the pod has an Event."""
        path = f"/apis/events.k8s.io/v1/events?fieldSelector=regarding.name={name}"
        return self.wait_until(f"{name} has an Event", lambda: self.cluster.api.get(path)["items"])
