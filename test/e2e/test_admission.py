"""Manifests that are written by hand, against what the real API server and its controllers make of them."""

import json
import subprocess
from collections import Counter

import builders
from control_plane import ApiError, collection_path, wait_until
from harness import USHER, ClusterTest
from objects import a_node, a_pod, a_workload, annotated, in_zone, labelled, limited

HOSTNAME = "kubernetes.io/hostname"


def taint(key, effect):
    return [{"key": f"node.kubernetes.io/{key}", "effect": effect}]


def with_container(pod, **fields):
    return {**pod, "spec": {**pod["spec"], "containers": [{"name": "main", "image": "app", **fields}]}}


def a_class(api, kind, name, **fields):
    return {"apiVersion": f"{api}.k8s.io/v1", "kind": kind, "metadata": {"name": name}, **fields}


def in_namespace(name, target):
    return {**target, "metadata": {**target["metadata"], "namespace": name}}


class Admission(ClusterTest):
    def run_usher(self, command, *arguments, files=None):
        source = ["-f-"] if files else [f"--kubeconfig={self.cluster.kubeconfig}"]
        run = subprocess.run([USHER, command, *source, "--emulated-version=1.34", "-ojson", *arguments], text=True,
                             input=json.dumps({"kind": "List", "items": files}), capture_output=True)
        self.assertIn(run.returncode, (0, 1), run.stderr)
        return json.loads(run.stdout)

    def log(self):
        return (self.cluster.dir / "controllers.log").read_text()

    def test_each_default_gives_the_verdicts_that_the_servers_does(self):
        by_capacity = {**in_zone(a_node("n1"), "a"), "status": {"capacity": {"cpu": "4", "memory": "8Gi", "pods": "9"}}}
        port = {"ports": [{"containerPort": 80}]}
        rival = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
            {"topologyKey": HOSTNAME, "labelSelector": {}, "matchLabelKeys": ["version"]}]}}
        claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"},
                 "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}
        only_b = [{"matchLabelExpressions": [{"key": builders.ZONE, "values": ["b"]}]}]
        ranges = {"limits": [{"type": "Container", "max": {"cpu": "3"}, "min": {"memory": "1Gi"}}]}
        setting = [
            by_capacity, in_zone(a_node("n2", taints=taint("not-ready", "NoExecute")), "b"),
            labelled(a_node("vm", taints=[{"key": "vm", "effect": "NoSchedule"}]), runtime="vm"),
            a_class("scheduling", "PriorityClass", "usual", value=5, globalDefault=True),
            a_class("scheduling", "PriorityClass", "high", value=9),
            a_class("scheduling", "PriorityClass", "meek", value=10, preemptionPolicy="Never"),
            a_class("node", "RuntimeClass", "vm", handler="vm", overhead={"podFixed": {"cpu": "1"}},
                    scheduling={"nodeSelector": {"runtime": "vm"},
                                "tolerations": [{"key": "vm", "operator": "Exists"}]}),
            annotated(a_class("storage", "StorageClass", "disks", provisioner="example.com/disks",
                              allowedTopologies=only_b,
                              volumeBindingMode="WaitForFirstConsumer"),
                      **{"storageclass.kubernetes.io/is-default-class": "true"}),
            claim, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "limited"}},
            {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "a", "namespace": "limited"},
             "spec": ranges},
            labelled(with_container(a_pod("old", nodeName="n1", hostNetwork=True), resources={"limits": {"cpu": "2"}},
                                    **port), version="1")]
        on_n1 = {"nodeSelector": {HOSTNAME: "n1"}}
        probes = [  # Each with the nodes that fit, and its victims.
            (a_pod("tolerant"), ["n1", "n2"], []),
            (with_container(a_pod("limits"), resources={"limits": {"cpu": "3"}}), ["n2"], []),
            (with_container(a_pod("host", hostNetwork=True), **port), ["n2"], []),
            (a_pod("equal", "3", **on_n1), [], []),
            (a_pod("high", "3", priorityClassName="high", **on_n1), [], ["default/old"]),
            (a_pod("meek", "3", priorityClassName="meek", **on_n1), [], []),
            (a_pod("light", "3", runtimeClassName="vm"), ["vm"], []),
            (a_pod("heavy", "3001m", runtimeClassName="vm"), [], []),
            (labelled(a_pod("same", affinity=rival), version="1"), ["n2"], []),
            (labelled(a_pod("newer", affinity=rival), version="2"), ["n1", "n2"], []),
            (a_pod("stateful", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]), ["n2"], []),
            (in_namespace("limited", with_container(a_pod("ranged"))), ["n2"], []),
            (in_namespace("limited", limited(with_container(a_pod("own"), resources={}), {"cpu": "1"})), ["n1", "n2"],
             [])]
        files = setting + [pod for pod, _, _ in probes]
        self.create(*files[:files.index(claim)])
        wait_until("admission knows the classes", lambda: self.would_store(claim).get("storageClassName") and all(
            self.would_store(pod).get("priority") for pod, _, _ in probes[:8]))
        self.create(*files[files.index(claim):])
        self.addCleanup(self.cluster.kubectl, "delete", "pods,pvc,sc,runtimeclass", "--all", "--force", "-n=limited")
        self.addCleanup(self.cluster.kubectl, "delete", "priorityclass/usual", "pvc/data")
        for pod, fitting, victims in probes:
            name = "{}/{}".format(pod["metadata"].get("namespace", "default"), pod["metadata"]["name"])
            with self.subTest(name):
                answer = self.run_usher("explain", name, files=files)
                self.assertEqual(answer, self.run_usher("explain", name))
                self.assertCountEqual([node["name"] for node in answer["nodes"] if node["feasible"]], fitting)
                self.assertEqual((answer["preemption"] or {}).get("victims", []), victims)

    def would_store(self, target):
        """Its spec, or an empty one while admission has not seen a class that it names."""
        try:
            return self.cluster.api.request("POST", f"{collection_path(target)}?dryRun=All", target)["spec"]
        except ApiError as error:
            self.assertEqual(error.status, 403)
            return {}

    def test_workloads_get_the_pods_that_their_controllers_give_them(self):
        nodes = [in_zone(a_node("n1"), "a"), in_zone(a_node("n2", "6"), "b"), in_zone(a_node("n3", "9"), "b"),
                 a_node("cordoned", unschedulable=True, taints=taint("unschedulable", "NoSchedule")),
                 a_node("private", taints=[{"key": "private", "effect": "NoSchedule"}])]
        claim = {"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}},
                          "storageClassName": "late"}}
        late = a_class("storage", "StorageClass", "late", provisioner="example.com/disks",
                       volumeBindingMode="WaitForFirstConsumer")
        scratch = [{"name": "scratch", "ephemeral": {"volumeClaimTemplate": claim}}]
        workloads = [
            a_workload("Deployment", "web", a_pod("", "100m"), replicas=4), a_workload("ReplicaSet", "lone", a_pod("")),
            a_workload("StatefulSet", "db", a_pod("", "1"), replicas=2, ordinals={"start": 5}, serviceName="db",
                       podManagementPolicy="Parallel", volumeClaimTemplates=[{"metadata": {"name": "data"}, **claim}]),
            a_workload("DaemonSet", "agent", a_pod("")),
            a_workload("DaemonSet", "zonal", a_pod("", nodeSelector={builders.ZONE: "b"})),
            a_workload("Job", "few", a_pod("", volumes=scratch), parallelism=5, completions=2),
            a_workload("Job", "later", a_pod(""), suspend=True)]
        made = self.run_usher("simulate", files=[*nodes, late, *workloads])

        def census(result):
            return Counter(each["pod"].split("-")[0] for each in result["placements"]), result["pending"]
        self.create(*nodes, late, *workloads)
        self.addCleanup(self.cluster.kubectl, "delete", "deploy,rs,sts,ds,job,pvc,sc", "--all")
        controllers = self.cluster.run_controllers(
            ["deployment", "replicaset", "statefulset", "daemonset", "job", "ephemeral-volume"])
        self.addCleanup(controllers.kill)
        self.wait_until("the pods are the same", lambda: census(self.run_usher("simulate")) == census(made))
        self.assertEqual(census(made), ({"default/web": 4, "default/lone": 1, "default/db": 2, "default/agent": 4,
                                         "default/zonal": 2, "default/few": 2}, []))
        self.assertEqual(self.run_usher("explain", "db-6", files=[*nodes, late, *workloads])["nodes"],
                         self.run_usher("explain", "db-6")["nodes"])

        applied = self.cluster.dir / "workloads.json"
        applied.write_text(json.dumps({"kind": "List", "items": workloads}))
        self.assertEqual(self.run_usher("simulate", "-f", applied)["placements"],
                         self.run_usher("simulate")["placements"],
                         "applying them again changes nothing")
