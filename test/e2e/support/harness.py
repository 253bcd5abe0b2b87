"""The base of the end-to-end tests: one control plane for a module, emptied after each test."""

import functools
import json
import os
import unittest

from audit import Placements
from control_plane import Cluster, object_path, wait_until
from objects import a_configuration, a_node, a_pod
from replica import LEASE, Replica

USHER = os.environ["USHER"]
BRISK = {"leaseDuration": "6s", "renewDeadline": "4s", "retryPeriod": "1s"}


def without(mapping, *keys):
    return {key: value for key, value in mapping.items() if key not in keys}


@functools.cache
def shared_cluster(*apiserver_flags):
    """It lasts until the end of the module."""
    unittest.addModuleCleanup(shared_cluster.cache_clear)
    return unittest.enterModuleContext(Cluster(["--delete-collection-workers=8", *apiserver_flags]))


class ClusterTest(unittest.TestCase):
    apiserver_flags = ()
    needs_new_cluster = False  # Otherwise it has what the module's other classes have installed.

    @classmethod
    def setUpClass(cls):
        cls.cluster = (cls.enterClassContext(Cluster(cls.apiserver_flags)) if cls.needs_new_cluster
                       else shared_cluster(*cls.apiserver_flags))

    def setUp(self):
        self.crashed = []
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
        if process not in self.crashed:
            process.terminate()
            self.assertEqual(process.wait(30), 0, self.log())

    def crash(self, process):
        self.crashed.append(process)
        process.kill()
        process.wait()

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

    def current(self, target):
        return self.cluster.api.get(object_path(target))

    def pod(self, name):
        return self.cluster.api.get(f"/api/v1/namespaces/default/pods/{name}")

    def nodes_of_pods(self):
        return [pod["spec"].get("nodeName") for pod in self.cluster.api.get("/api/v1/pods")["items"]]

    def count_bindings(self):
        return len(list(filter(None, self.nodes_of_pods())))

    def wait_for_bindings(self, count):
        self.wait_until(f"{count} pods are bound", lambda: self.count_bindings() >= count)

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


class ReplicaTest(ClusterTest):
    """For schedulers that elect a leader and serve HTTPS."""

    NODES, ROOM, SURPLUS = 10, 200, 10
    UNHURRIED = {"qps": 30, "burst": 10}  # So that there is a middle to a burst.

    def setUp(self):
        super().setUp()
        self.replicas = []
        self.addCleanup(lambda: self.cluster.api.request("DELETE", LEASE.rpartition("/")[0]))

    def replica(self, *flags, program=None, ready=True, **options):
        self.replicas.append(started := Replica(self.cluster, program or USHER, *flags, **options))
        self.addCleanup(started.kill)
        if ready:
            self.wait_until("the scheduler is ready", started.is_ready)
        return started

    def log(self):
        return "".join(each.log() for each in self.replicas)

    def begin_burst(self):
        """Creates a few more pods than fit, and returns once some are bound but not all."""
        self.create(*(a_pod(f"p{i}", "200m") for i in range(self.ROOM + self.SURPLUS)))
        self.create(*(a_node(f"n{i}") for i in range(self.NODES)))
        self.wait_for_bindings(20)
        self.assertLess(self.count_bindings(), self.ROOM)

    def audit_burst(self, may_be_forbidden=False):
        """Waits until the nodes are full and the other pods say so, and checks that no node is too full."""
        def settled():
            pods = self.cluster.api.get("/api/v1/pods")["items"]
            pending = [pod for pod in pods if "nodeName" not in pod["spec"]]
            refused = all("Insufficient cpu" in str(pod["status"]) for pod in pending)
            return len(pending) <= self.SURPLUS and refused and pods
        pods = self.wait_until("the cluster is full", settled)
        self.assertEqual(list(Placements(self.cluster.api.get("/api/v1/nodes")["items"], pods).violations()), [])
        if not may_be_forbidden:
            self.assertNotIn("forbidden", self.log())
