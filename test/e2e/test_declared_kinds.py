"""What is listed for a profile, and plugins that read CRDs, on a real API server."""

import json
import subprocess
import tempfile
from pathlib import Path

from control_plane import object_path
from harness import USHER, ReplicaTest
from objects import a_configuration, a_load, a_node, a_pod, a_quota, profiles_with
from program import BUILD, EXAMPLES

QUOTA = BUILD / "test/examples/namespace_quota.so"
NODE_LOAD = BUILD / "test/outside/node_load.so"
SAMPLES = EXAMPLES / "namespace-quota"
LOADS = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
         "metadata": {"name": "nodeloads.load.example.com"},
         "spec": {"group": "load.example.com", "scope": "Cluster", "names": {"kind": "NodeLoad", "plural": "nodeloads"},
                  "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {
                      "type": "object", "properties": {"percent": {"type": "integer"}}}}}]}}
# Its Service does not exist, so the API server answers for it with a 503.
BROKEN_API = {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService",
              "metadata": {"name": "v1.load.example.com"},
              "spec": {"group": "load.example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1,
                       "insecureSkipTLSVerify": True, "service": {"namespace": "default", "name": "absent"}}}


class DeclaredKinds(ReplicaTest):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        rule = {"level": "Metadata", "users": ["system:kube-scheduler"], "verbs": ["list", "watch"]}
        (cls.folder / "policy").write_text(json.dumps({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["ResponseStarted", "ResponseComplete"],
            "rules": [rule]}))
        cls.apiserver_flags = [f"--audit-policy-file={cls.folder}/policy", f"--audit-log-path={cls.folder}/audit"]
        super().setUpClass()
        cls.cluster.kubectl("create", "-f", SAMPLES / "crd.yaml")
        cls.cluster.kubectl("wait", "--for=condition=Established", "-f", SAMPLES / "crd.yaml")

    def setUp(self):
        super().setUp()
        self.seen = 0
        self.requests()
        self.addCleanup(self.cluster.kubectl, "delete", "namespacequotas", "--all")
        self.addCleanup(self.cluster.kubectl, "delete", "--ignore-not-found", "-f", SAMPLES / "role.yaml")

    def requests(self):
        """The resource and the verb of each list and watch since the last call, other than those of the Lease."""
        lines = (self.folder / "audit").read_text().split("\n")[:-1]
        entries, self.seen = map(json.loads, lines[self.seen:]), len(lines)
        return {(each["objectRef"]["resource"], each["verb"]) for each in entries
                if each["objectRef"]["resource"] != "leases"}

    def listed(self):
        return {resource for resource, _ in self.requests()}

    def allow_quotas(self):
        self.cluster.kubectl("create", "-f", SAMPLES / "role.yaml")

    def ask(self, *arguments, profiles, status=0):
        """Runs a command with kube-scheduler's rights."""
        (self.folder / "config").write_text(json.dumps(a_configuration(profiles=profiles)))
        cluster = [] if "-f" in arguments else ["--kubeconfig", self.cluster.scheduler_kubeconfig]
        done = subprocess.run([USHER, *arguments, "--config", self.folder / "config", *cluster], text=True,
                              capture_output=True, timeout=120)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_the_least_profile_lists_pods_and_nodes_and_nothing_else(self):
        least = profiles_with(alone=True)
        self.create(a_node("n1"), a_pod("web"))
        for command in ["explain", "web"], ["simulate"]:
            self.ask(*command, profiles=least)
            self.assertEqual(self.listed(), {"nodes", "pods"})
        self.ask("explain", "deployment/web", profiles=least, status=2)
        self.assertIn("deployments", self.listed())
        for flags in ["--shadow"], []:
            self.replica(*flags, profiles=least)
            self.assertEqual(self.listed(), {"nodes", "pods"})
        self.assertEqual(self.node_of("web"), "n1")

    def test_a_quota_rejects_wakes_and_preempts(self):
        self.allow_quotas()
        quota, urgent = a_quota("default", 2), {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
                                                "metadata": {"name": "urgent"}, "value": 1000}
        self.create(quota, urgent, a_node("n1", "16"), a_pod("first", "2", terminationGracePeriodSeconds=0))
        profiles = profiles_with("NamespaceQuota", "DefaultPreemption", alone=True)
        usher = self.replica("--plugin", QUOTA, profiles=profiles)
        self.node_of("first")
        self.create(a_pod("second", "1", terminationGracePeriodSeconds=0))
        self.assertIn("namespace default uses 2000m of its 2000m cpu, and the pod needs 1000m",
                      self.refusal_of("second")["message"])
        self.patch(quota, {"spec": {"cpu": 3}})
        self.node_of("second")
        self.assertEqual(self.listed(), {"nodes", "pods", "poddisruptionbudgets", "namespacequotas"})
        self.assertEqual(usher.metric("scheduler_queue_incoming_pods_total", event="NamespaceQuotaUpdate"), 1)

        self.create(a_pod("third", "2", terminationGracePeriodSeconds=0))
        self.refusal_of("third")
        self.cluster.api.request("DELETE", object_path(a_pod("first")), {"gracePeriodSeconds": 0})
        self.node_of("third")

        self.create(a_pod("vip", "3", priorityClassName="urgent"))
        self.node_of("vip")
        self.assertEqual(self.nodes_of_pods(), ["n1"])

    def test_a_snapshot_gives_the_live_answer_or_says_why_not(self):
        profiles, saved = profiles_with("NamespaceQuota"), self.folder / "saved.json"
        self.create(a_quota("default", 1), a_node("n1"), a_pod("web", "2"))
        self.assertIn("namespacequotas.example.com", self.ask("snapshot", saved, "--plugin", QUOTA,
                                                              profiles=profiles).stderr)
        question = ["explain", "web", "-o", "json", "--plugin", QUOTA]
        self.assertRegex(self.ask(*question, "-f", saved, profiles=profiles).stderr,
                         "was not made to keep.*namespacequotas.example.com")
        self.allow_quotas()
        self.wait_until("the role is in force", lambda: "namespacequotas" not in self.ask(
            "snapshot", saved, "--plugin", QUOTA, profiles=profiles).stderr)
        live, offline = (self.ask(*question, *source, profiles=profiles, status=1) for source in ([], ["-f", saved]))
        self.assertIn("uses 0m of its 1000m cpu", live.stdout)
        self.assertEqual((offline.stdout, offline.stderr), (live.stdout, ""))

    def test_a_reload_waits_for_a_required_kind_and_names_it(self):
        self.create(a_quota("default", 1), a_node("n1"))
        replicas = [self.replica("--plugin", QUOTA, *flags, profiles=profiles_with(alone=True))
                    for flags in ([], ["--shadow"])]
        for each in replicas:
            each.file.write_text(each.configuration(profiles=profiles_with("NamespaceQuota")))
            self.wait_until("only the quotas are missing", lambda: (
                "the cluster has not listed namespacequotas.example.com\n" in each.get("/readyz").text))
            self.wait_until("the log names them", lambda: "cannot list /apis/example.com/v1/namespaceq" in each.log())
        self.create(a_pod("big", "2"), a_pod("small", "1"))
        self.allow_quotas()
        self.node_of("small")
        self.assertIn("of its 1000m cpu", self.refusal_of("big")["message"])
        for each in replicas:
            self.wait_until("it is ready", each.is_ready)
        self.assertTrue(replicas[0].leads())

    def test_an_optional_kind_stops_nothing_and_is_polled_once_it_can_be(self):
        def schedules_without_it(name):
            self.create(a_pod(name))
            usher = self.replica("--plugin", NODE_LOAD, "--leader-elect=false", profiles=profiles)
            self.node_of(name)
            return usher

        profiles = profiles_with("NodeLoad", alone=True)
        self.create(a_node("n1"))
        schedules_without_it("while-absent").stop()
        self.create(BROKEN_API)
        self.cluster.kubectl("wait", "--for=condition=Available=false", "apiservice/v1.load.example.com")
        failing = schedules_without_it("while-failing")
        self.assertRegex(failing.log(), "cannot list /apis/load.example.com/v1/nodeloads: .*(503|unavailable)")
        failing.stop()
        self.cluster.api.delete(BROKEN_API)
        (self.folder / "crd.json").write_text(json.dumps(LOADS))
        self.cluster.kubectl("create", "-f", self.folder / "crd.json")
        self.cluster.kubectl("wait", "--for=condition=Established", "-f", self.folder / "crd.json")
        self.create(a_load("n1", 95))
        usher = schedules_without_it("while-forbidden")
        self.wait_for_log("usher may not list /apis/load.example.com/v1/nodeloads")

        self.cluster.kubectl("create", "clusterrole", "loads", "--verb=list", "--resource=nodeloads.load.example.com")
        self.cluster.kubectl("create", "clusterrolebinding", "loads", "--clusterrole=loads",
                             "--user=system:kube-scheduler")
        self.wait_until("the load is seen", lambda: "were busy" in usher.get(
            "/explain?pod=while-absent", self.cluster.admin_token).text)
        self.create(a_pod("waits"))
        self.assertIn("1 node(s) were busy", self.refusal_of("waits")["message"])
        self.patch(a_load("n1", 95), {"percent": 10})
        self.assertEqual(self.node_of("waits"), "n1")
        self.assertEqual({verb for resource, verb in self.requests() if resource == "nodeloads"}, {"list"})
