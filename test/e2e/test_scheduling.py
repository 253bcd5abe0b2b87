"""usher in kube-scheduler's place, with its rights, on a healthy control plane."""

import collections
import json
import subprocess

from control_plane import ApiError, object_path, program
from harness import USHER, ClusterTest, without
from objects import a_node, a_pod


class Scheduling(ClusterTest):
    def test_kubectl_describe_tells_the_story_of_a_pod(self):
        self.create(a_node("small", cpu="1"), a_pod("web", "2"))
        self.start()
        self.refusal_of("web")
        self.create(a_node("large"))
        self.wait_until("it has both Events", lambda: len(self.events_of("web")) == 2)
        text = self.cluster.kubectl("describe", "pod", "web")
        self.assertRegex(text, r"PodScheduled +True")
        self.assertRegex(text, r"Warning +FailedScheduling +\S+ +default-scheduler +0/1 nodes are available: "
                               r"1 Insufficient cpu\. .*\n +Normal +Scheduled +\S+ +default-scheduler +"
                               r"Successfully assigned default/web to large\n")

    def test_events_and_conditions_are_those_of_kube_scheduler(self):
        self.create(a_node("n1"))
        self.start(profiles=[{"schedulerName": "ours"}])
        self.start(program=program("kube-scheduler"), profiles=[{"schedulerName": "peer"}])

        def story(scheduler):
            self.create(a_pod(f"{scheduler}-fits", schedulerName=scheduler),
                        a_pod(f"{scheduler}-huge", "5", schedulerName=scheduler))
            condition = self.refusal_of(f"{scheduler}-huge")
            self.assertIsNotNone(condition.pop("lastTransitionTime"))
            events = [{**without(event, "metadata", "eventTime", "series"),
                       "regarding": without(event["regarding"], "uid", "resourceVersion")}
                      for name in ("fits", "huge") for event in self.events_of(f"{scheduler}-{name}")[:1]]
            return json.loads(json.dumps([condition, events]).replace(scheduler, "NAME"))
        self.assertEqual(story("ours"), story("peer"))

    def test_a_pending_pod_is_bound_as_soon_as_it_fits(self):
        api, node, other = self.cluster.api, a_node("n1"), a_pod("other", "3", nodeName="n1")
        taints = [{"key": "closed", "effect": "NoSchedule"}]
        for name, objects, spec, cure in [
            ("a node joins", [], {}, lambda: self.create(node)),
            ("a pod is deleted", [node, other], {}, lambda: api.delete(other)),
            ("a pod finishes", [node, other], {},
             lambda: api.patch(object_path(other) + "/status", {"status": {"phase": "Succeeded"}})),
            ("a node grows", [a_node("n1", cpu="1")], {}, lambda: api.patch(object_path(node) + "/status", node)),
            ("a cordon ends", [a_node("n1", unschedulable=True)], {}, lambda: self.cluster.kubectl("uncordon", "n1")),
            ("a taint goes", [a_node("n1", taints=taints)], {}, lambda: self.patch(node, {"spec": {"taints": None}})),
            ("a toleration comes", [a_node("n1", taints=taints)], {},
             lambda: self.patch(a_pod("web"), {"spec": {"tolerations": [
                 *self.pod("web")["spec"]["tolerations"], {"key": "closed", "operator": "Exists"}]}})),
            ("a label comes", [node], {"nodeSelector": {"disk": "ssd"}},
             lambda: self.patch(node, {"metadata": {"labels": {"disk": "ssd"}}})),
        ]:
            with self.subTest(name):
                self.empty_cluster()
                self.create(*objects, a_pod("web", "2", **spec))
                usher = self.start()
                self.refusal_of("web")
                cure()
                self.assertEqual(self.node_of("web"), "n1")
                self.stop(usher)

    def test_gated_and_foreign_pods_are_left_alone(self):
        self.create(a_node("n1"), a_pod("foreign", schedulerName="other"),
                    a_pod("gated", schedulingGates=[{"name": "example.com/wait"}]), a_pod("plain"))
        self.start()
        self.node_of("plain")
        self.assertEqual(self.nodes_of_pods(), [None, None, "n1"])
        self.patch(a_pod("gated"), {"spec": {"schedulingGates": None}})
        self.assertEqual(self.node_of("gated"), "n1")

    def test_each_profile_has_its_own_rules(self):
        packing = [{"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}]
        self.create(a_node("busy"), a_node("idle"), a_pod("old", "2", nodeName="busy"),
                    a_pod("spread"), a_pod("packed", schedulerName="packer"))
        self.start(profiles=[{"schedulerName": "default-scheduler"},
                             {"schedulerName": "packer", "pluginConfig": packing}])
        self.assertEqual((self.node_of("spread"), self.node_of("packed")), ("idle", "busy"))
        self.assertEqual(self.events_of("packed")[0]["reportingController"], "packer")

    def test_nodes_are_filled_exactly_even_across_a_crash(self):
        self.create(*(a_node(f"n{i}") for i in range(10)), *(a_pod(f"p{i:03}", "250m") for i in range(200)))
        first = self.cluster.spawn("usher", [USHER, f"--kubeconfig={self.cluster.scheduler_kubeconfig}"])
        self.wait_for_bindings(1)
        first.kill()
        self.start("--shards=3")
        self.refusal_of("p199")
        self.wait_for_bindings(160)
        self.assertEqual(collections.Counter(self.nodes_of_pods()), {None: 40, **{f"n{i}": 16 for i in range(10)}})

    def test_a_webhook_that_is_down_ties_no_pod_to_a_node(self):
        webhooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
        self.cluster.api.request("POST", webhooks, {"metadata": {"name": "down"}, "webhooks": [{
            "name": "down.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": f"https://127.0.0.1:{self.cluster.port}"},  # It does not trust itself.
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["pods/binding"]}],
        }]})
        self.addCleanup(self.cluster.api.request, "DELETE", webhooks)
        self.create(a_node("n1"), a_pod("web"))
        self.wait_until("the webhook is in force", lambda: "failed calling webhook" in self.dry_run_binding("web"))
        self.start()
        self.assertIn("failed calling webhook", self.refusal_of("web")["message"])
        self.cluster.api.delete(a_node("n1"))
        self.create(a_node("n2"))
        self.cluster.api.request("DELETE", webhooks)
        self.assertEqual(self.node_of("web"), "n2")

    def dry_run_binding(self, name):
        try:
            return str(self.cluster.api.request("POST", object_path(a_pod(name)) + "/binding?dryRun=All",
                                                {"metadata": {"name": name}, "target": {"name": "n1"}}))
        except ApiError as error:
            return str(error)

    def test_json_logs(self):
        self.create(a_node("n1"), a_pod("web"))
        self.start("--logging-format=json", "-v=2")
        self.wait_for_log("bound default/web")
        lines = [without(json.loads(line), "ts") for line in self.log().splitlines()]
        self.assertIn({"level": "info", "v": 2, "msg": "bound default/web to n1"}, lines)
        self.assertIn("behaving as Kubernetes 1.3", lines[0]["msg"])

    def test_kube_scheduler_reads_a_written_configuration(self):
        ours, theirs = self.cluster.dir / "ours.yaml", self.cluster.dir / "theirs.yaml"
        subprocess.run([USHER, f"--kubeconfig={self.cluster.kubeconfig}", f"--write-config-to={ours}"], check=True)
        subprocess.run([program("kube-scheduler"), f"--config={ours}", "--secure-port=0",
                        f"--write-config-to={theirs}"], check=True, capture_output=True)
        subprocess.run([USHER, f"--config={theirs}", f"--write-config-to={theirs}"], check=True)
        rates = {"qps: 50": "qps: 0", "burst: 100": "burst: 0"}  # It fills in its own defaults for these.
        self.assertEqual([rates.get(line.strip(), line.strip()) for line in theirs.read_text().splitlines()],
                         [line.strip() for line in ours.read_text().splitlines()])
