"""What the tests of volumes and of devices share: builders, the real controllers and the audit."""

import contextlib

from audit import Placements
from claim_audit import COLLECTIONS, Claims
from control_plane import object_path
from harness import ClusterTest, without
from objects import a_node, a_pod, labelled
from proxy import Gate, Proxy
from state import list_kinds

HOSTNAME = "kubernetes.io/hostname"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
DISK = "disk.csi.example.com"
STORAGE, DEVICES = "storage.k8s.io/v1", "resource.k8s.io/v1"

CONTROLLERS = [f"{name}-controller" for name in (
    "persistentvolume-binder", "persistentvolume-protection", "persistentvolumeclaim-protection", "ephemeral-volume",
    "resourceclaim", "statefulset", "deployment", "replicaset")]
LEFT_BEHIND = {
    "apps/v1": ["namespaces/default/statefulsets", "namespaces/default/deployments", "namespaces/default/replicasets"],
    "v1": ["namespaces/default/persistentvolumeclaims", "persistentvolumes"],
    STORAGE: ["storageclasses", "csinodes", "csidrivers", "volumeattachments",
              "namespaces/default/csistoragecapacities"],
    DEVICES: ["deviceclasses", "resourceslices", "namespaces/default/resourceclaims",
              "namespaces/default/resourceclaimtemplates"],
}
# Metadata that a scheduler has no use for.
FOREIGN = {"labels": {"team": "data"}, "annotations": {"example.com/note": 'a "quoted" <née>'},
           "finalizers": ["example.com/backup"],
           "ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Database", "name": "main", "uid": "1234"}]}


def an_object(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def with_metadata(target, metadata):
    return {**target, "metadata": {**target["metadata"], **metadata}}


def content_of(target):
    """Leaves out what the API server changes with every write, and the order of finalizers, which means nothing."""
    metadata = without(target["metadata"], "resourceVersion", "managedFields")
    return {**target, "metadata": {**metadata, "finalizers": sorted(metadata["finalizers"])}}


def a_host(name, **fields):
    return labelled(a_node(name, **fields), **{HOSTNAME: name})


def a_class(name, provisioner, **fields):
    return an_object(STORAGE, "StorageClass", name, provisioner=provisioner,
                     volumeBindingMode="WaitForFirstConsumer", **fields)


def a_volume_claim(name, storage_class, **spec):
    return an_object("v1", "PersistentVolumeClaim", name, spec={
        "storageClassName": storage_class, "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}}, **spec})


def mounting(name, claim=None, **spec):
    """A pod with a volume claim, by default that of its own name."""
    return a_pod(name, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": claim or name}}], **spec)


def a_workload(kind, name, replicas, pod, **spec):
    labels = {"app": name}
    return an_object("apps/v1", kind, name, spec={
        "replicas": replicas, "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod["spec"]}, **spec})


class ClaimTest(ClusterTest):
    """Every test ends with the audit.

    A refused pod is tried again after five minutes in any case. No wait here is that long, so a pod that binds was
    woken by the change that made room for it.
    """

    def tearDown(self):
        nodes, pods = (self.cluster.api.get(f"/api/v1/{kind}")["items"] for kind in ("nodes", "pods"))
        claims = Claims(nodes, pods, list_kinds(self.cluster.api, COLLECTIONS))
        self.assertEqual([*Placements(nodes, pods).violations(), *claims.violations()], [])
        self.assertNotIn("forbidden", self.log())

    def empty_cluster(self):
        super().empty_cluster()
        for version, collections in LEFT_BEHIND.items():
            for path in (f"/{'api' if version == 'v1' else 'apis'}/{version}/{each}" for each in collections):
                self.cluster.api.request("DELETE", path)
                for held in self.cluster.api.get(path)["items"]:
                    held["metadata"]["finalizers"] = []  # A patch would reformat opaque parameters, and be refused.
                    self.cluster.api.request("PUT", f"{path}/{held['metadata']['name']}", held)

    def start_controllers(self):
        self.addCleanup(self.crash, self.cluster.run_controllers(CONTROLLERS))

    def start_behind_proxy(self, **handlers):
        proxy = self.enterContext(Proxy(self.cluster))
        vars(proxy).update(handlers)
        return self.start(kubeconfig=proxy.kubeconfig)

    def a_gate(self, part=""):
        self.addCleanup((gate := Gate(part)).drop)
        return gate

    @contextlib.contextmanager
    def first_write_held(self, part):
        """Starts the scheduler, and holds its first write to such a path until the body has made it a conflict."""
        gate = self.a_gate(part)
        self.start_behind_proxy(on_write=gate)
        self.wait_until("the write is held", lambda: gate.held)
        yield
        gate.open()
        self.assertEqual(self.wait_until("the write is answered", lambda: gate.statuses)[0], 409)

    def crash_before_binding(self):
        """Starts the scheduler, and kills it once some pods have passed PreBind. Their Bindings are lost."""
        gate = self.a_gate()
        scheduler = self.start_behind_proxy(on_binding=gate)
        self.wait_until("Bindings are held", lambda: len(gate.held) > 1)
        self.crash(scheduler)
        gate.drop()
        self.assertEqual(self.count_bindings(), 0)

    def create_with_status(self, target, status):
        self.create(target)
        return self.cluster.api.patch(object_path(target) + "/status", {"status": status})

    def selected_node(self, claim):
        """Waits until the scheduler has asked for the claim to be provisioned."""
        return self.wait_until("a node is selected",
                               lambda: self.current(claim)["metadata"].get("annotations", {}).get(SELECTED_NODE))

    def wait_for_refusal(self, name, text):
        self.wait_until(f"{name} is refused with {text!r}", lambda: text in self.refusal_of(name)["message"])

    def settle(self, bound, refusal):
        """Waits until that many pods are bound and all others are refused for this reason. Returns those bound."""
        def settled():
            pods = self.cluster.api.get("/api/v1/pods")["items"]
            placed = [pod["metadata"]["name"] for pod in pods if "nodeName" in pod["spec"]]
            refused = all(refusal in str(pod["status"]) for pod in pods if "nodeName" not in pod["spec"])
            return len(placed) >= bound and refused and placed
        placed = self.wait_until(f"{bound} pods are bound and the others refused", settled)
        self.assertEqual(len(placed), bound)
        return placed
