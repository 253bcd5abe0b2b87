"""The rules that feature gates and the emulated version turn on, in `simulate`, `explain` and snapshots."""

import json

from objects import a_node, a_pod, limited, offering
from program import ProgramTest

DEVICES, STORAGE = "resource.k8s.io/v1", "storage.k8s.io/v1"
GPU = "example.com/gpu"
GATES = "--feature-gates=VolumeLimitScaling=true,DRADeviceTaintRules=true"


def an_object(api_version, kind, name, spec, **metadata):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def with_gpus(name, count, **device):
    return a_node(name), an_object(DEVICES, "ResourceSlice", name, {
        "driver": "gpu.example.com", "nodeName": name, "pool": {"name": name, "resourceSliceCount": 1},
        "devices": [{"name": f"gpu-{i}", **device} for i in range(count)]})


def running_on(node):
    """A pod that has its extended resource from the node's first device, and its claim."""
    pod = limited(a_pod("train", nodeName=node), {GPU: "1"})
    pod["metadata"]["uid"] = "1234"
    claim = an_object(DEVICES, "ResourceClaim", "train-extended-resources-abcde",
                      {"devices": {"requests": [{"name": "r", "exactly": {"deviceClassName": "gpu"}}]}},
                      annotations={"resource.kubernetes.io/extended-resource-claim": "true"},
                      ownerReferences=[{"kind": "Pod", "name": "train", "uid": "1234", "controller": True}])
    here = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    result = {"request": "r", "driver": "gpu.example.com", "pool": node, "device": "gpu-0"}
    return pod, {**claim, "status": {
        "allocation": {"devices": {"results": [result]}, "nodeSelector": {"nodeSelectorTerms": [here]}},
        "reservedFor": [{"resource": "pods", "name": "train", "uid": "1234"}]}}


CLASS = an_object(DEVICES, "DeviceClass", "gpu", {"extendedResourceName": GPU})


class GatedRules(ProgramTest):
    def explain(self, *objects, name="train", status=0):
        """A snapshot of the objects has to give the same answer."""
        file = self.cluster(*objects)
        self.usher("snapshot", "-f", file, "snapshot.json")
        whole, saved = (self.usher("explain", GATES, "-o", "json", "-f", each, name, status=status)
                        for each in (file, "snapshot.json"))
        self.assertEqual((whole.stdout, whole.stderr), (saved.stdout, ""))
        return json.loads(whole.stdout)

    def assert_refused(self, objects, detail, remedies):
        answer = self.explain(*objects, status=1)
        self.assertEqual([rule["detail"] for cause in answer["causes"] for rule in cause["rules"]], [detail])
        self.assertEqual([change for each in answer["remedies"] for change in each["changes"]], remedies)

    def test_a_feature_that_is_not_declared(self):
        feature = "UserNamespacesHostNetworkSupport"
        pod, node = a_pod("train", hostNetwork=True, hostUsers=False), a_node("n1")
        self.assert_refused([node, pod], f"does not declare the feature {feature}",
                            [f"run a kubelet with {feature} on n1"])
        node["status"]["declaredFeatures"] = [feature]
        self.assertEqual(self.explain(node, pod)["node"], "n1")

    def test_a_driver_that_is_not_installed(self):
        pod = a_pod("train", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
        claim = an_object("v1", "PersistentVolumeClaim", "data", {"volumeName": "disk"},
                          annotations={"pv.kubernetes.io/bind-completed": "yes"})
        volume = an_object("v1", "PersistentVolume", "disk", {"csi": {"driver": "csi", "volumeHandle": "1"}})
        driver = an_object(STORAGE, "CSIDriver", "csi", {"preventPodSchedulingIfMissing": True})
        self.assert_refused([a_node("n1"), volume, claim, driver, pod], "does not have the CSI driver csi",
                            ["install the CSI driver csi on n1"])

    def test_an_image_volume_draws_its_pod(self):
        stocked = a_node("n2")
        stocked["status"]["images"] = [{"names": ["model:1"], "sizeBytes": 1 << 30}]
        pod = a_pod("train", volumes=[{"name": "weights", "image": {"reference": "model:1"}}])
        self.assertEqual(self.explain(a_node("n1"), stocked, pod)["node"], "n2")

    def test_too_few_devices_for_an_extended_resource(self):
        self.assert_refused([CLASS, *with_gpus("n1", 1), limited(a_pod("train"), {GPU: "2"})],
                            "needs 2 of gpu; it has 1 device of any class, 0 in use", [])

    def test_a_taint_rule(self):
        rule = an_object("resource.k8s.io/v1beta2", "DeviceTaintRule", "hot",
                         {"deviceSelector": {"pool": "n1"}, "taint": {"key": "hot", "effect": "NoSchedule"}})
        pod = limited(a_pod("train"), {GPU: "1"})
        self.assertEqual(self.explain(CLASS, *with_gpus("n1", 1), *with_gpus("n2", 1), rule, pod)["node"], "n2")

    def test_a_running_pod_keeps_its_devices_until_its_node_is_drained(self):
        objects = CLASS, *with_gpus("n1", 1), *with_gpus("n2", 1), *running_on("n2")
        self.assertEqual([each["name"] for each in self.explain(*objects)["nodes"] if each["feasible"]], ["n2"])
        self.assertEqual(self.simulate("-f", self.cluster(*objects), "--drain=n2"), {"train": "n1"})

    def test_the_claim_of_an_earlier_attempt_is_deleted(self):
        pod, claim = running_on("n1")
        del pod["spec"]["nodeName"]
        objects = CLASS, *with_gpus("n1", 1), pod, claim
        name = claim["metadata"]["name"]
        self.assert_refused(objects, f"the claim {name} of an earlier attempt has yet to be deleted", [])
        self.assertEqual(self.simulate("-f", self.cluster(*objects)), {"train": "n1"})

    def test_a_simulation_prepares_devices_at_once(self):
        pods = [limited(a_pod(f"p{i}"), {GPU: "1"}) for i in range(4)]
        file = self.cluster(CLASS, *with_gpus("n1", 2, bindingConditions=["ready"]), offering(a_node("n2"), {GPU: "1"}),
                            *pods)
        placed = self.simulate("-f", file, status=1)
        self.assertIn("1 Insufficient example.com/gpu, 1 cannot allocate all claims", placed.pop("p3"))
        self.assertCountEqual(placed.values(), ["n1", "n1", "n2"])
