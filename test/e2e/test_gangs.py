"""Gangs of scheduling.x-k8s.io on a real API server, with the definition and the role from deploy/."""

import json
import subprocess
from pathlib import Path

from harness import USHER, ClusterTest, ReplicaTest
from objects import a_gang, a_member, a_node, a_pod, annotated, labelled
from proxy import Gate, Proxy

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
GROUPS = "/apis/scheduling.x-k8s.io/v1alpha1/namespaces/default/podgroups"


class GangTest(ClusterTest):
    @classmethod
    def define_groups(cls):
        cls.cluster.kubectl("apply", "-f", DEPLOY / "chart/pod-groups.yaml")
        cls.cluster.kubectl("wait", "--for=condition=Established", "crd/podgroups.scheduling.x-k8s.io")

    @classmethod
    def allow_groups(cls):
        cls.cluster.kubectl("apply", "-f", DEPLOY / "pod-group-role.yaml")

    def members(self, gang):
        return self.cluster.api.get(f"/api/v1/pods?labelSelector=scheduling.x-k8s.io/pod-group={gang}")["items"]

    def nodes_of(self, gang):
        return [pod["spec"]["nodeName"] for pod in self.members(gang) if "nodeName" in pod["spec"]]

    def wait_for_status(self, gang, **wanted):
        def status():
            found = self.cluster.api.get(f"{GROUPS}/{gang}").get("status", {})
            return wanted.items() <= found.items() and found
        return self.wait_until(f"{gang} has the status {wanted}", status)

    def wait_for_message(self, pod, text):
        self.wait_until(f"{pod} says {text!r}", lambda: text in self.refusal_of(pod)["message"])

    def set_phase(self, gang, phase):
        for pod in self.members(gang):
            self.cluster.api.patch(f"/api/v1/namespaces/default/pods/{pod['metadata']['name']}/status",
                                   {"status": {"phase": phase}})


class Gangs(GangTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.define_groups()
        cls.allow_groups()

    def setUp(self):
        super().setUp()
        self.addCleanup(lambda: self.cluster.api.request("DELETE", GROUPS))
        self.create(*(labelled(a_node(f"n{i}"), rack="a" if i < 2 else "b") for i in range(5)))  # Room for ten.

    def test_of_two_interleaved_gangs_one_runs_and_the_other_follows(self):
        self.start()
        self.create(a_gang("first", 6), a_gang("second", 6))
        self.create(*(a_member(gang, i) for i in range(6) for gang in ("first", "second")))
        self.assertIn("scheduleStartTime", self.wait_for_status("first", phase="Scheduling"))
        self.wait_for_message("second-0", "4 of 6 fit")
        self.wait_for_status("second", phase="Pending")
        self.assertEqual((len(self.nodes_of("first")), self.nodes_of("second")), (6, []))

        self.set_phase("first", "Running")
        self.wait_for_status("first", phase="Running", running=6)
        self.assertEqual(self.nodes_of("second"), [])
        self.set_phase("first", "Succeeded")
        self.wait_for_status("first", phase="Finished", running=0, succeeded=6)
        self.wait_for_status("second", phase="Scheduling")
        self.assertEqual(len(self.nodes_of("second")), 6)

    def test_the_retry_and_the_last_wave_of_a_job_run(self):
        def end(number, phase="Succeeded"):
            self.cluster.api.patch(f"/api/v1/namespaces/default/pods/g-{number}/status", {"status": {"phase": phase}})
        usher = self.start()
        self.create(annotated(a_gang("g", 4), **{"usher/topology-key": "rack"}), *(a_member("g", i) for i in range(4)))
        self.wait_for_bindings(4)
        for number, phase in enumerate(["Succeeded", "Succeeded", "Failed", "Failed"]):
            end(number, phase)
        self.create(a_member("g", 4))
        self.wait_for_message("g-4", "waiting for minCount pods")
        self.create(a_member("g", 5))
        self.assertIn((self.node_of("g-4") < "n2", self.node_of("g-5") < "n2"), [(True, True), (False, False)])

        self.crash(usher)
        end(4)
        end(5, "Failed")
        self.create(a_member("g", 6))
        live, saved = f"--kubeconfig={self.cluster.kubeconfig}", self.cluster.dir / "wave.yaml"
        subprocess.run([USHER, "snapshot", live, saved], check=True)
        for source in [live], ["-f", saved]:
            answer = subprocess.run([USHER, "explain", "-o", "json", *source, "g-6"], capture_output=True, check=True)
            self.assertEqual(json.loads(answer.stdout)["gang"]["placed"], 3)
        self.start()
        self.node_of("g-6")

    def test_a_gang_goes_into_one_rack(self):
        self.create(annotated(a_gang("four", 4), **{"usher/topology-key": "rack"}),
                    a_gang("five", 5, schedulingConstraints={"topology": [{"key": "rack"}]}),
                    *(a_member("four", i) for i in range(4)), *(a_member("five", i) for i in range(5)))
        self.start()
        self.wait_for_bindings(9)
        self.assertEqual((set(self.nodes_of("four")), set(self.nodes_of("five"))), ({"n0", "n1"}, {"n2", "n3", "n4"}))

    def test_a_crash_in_mid_gang_is_made_good_before_another_gang_starts(self):
        proxy = self.enterContext(Proxy(self.cluster))
        late = Gate()
        proxy.on_binding = lambda exchange: exchange.relay() if len(proxy.bindings) <= 2 else late(exchange)
        self.create(a_gang("z", 6), *(a_member("z", i) for i in range(6)))
        usher = self.start(kubeconfig=proxy.kubeconfig, client={"qps": 5, "burst": 1})
        self.wait_until("a bind is held up", lambda: late.held)
        self.crash(usher)
        late.drop()
        self.assertIn(len(self.nodes_of("z")), (1, 2))

        self.create(a_gang("a", 6), *(a_member("a", i) for i in range(6)))  # It is listed first, and would fit.
        self.start()
        self.wait_for_status("z", phase="Scheduling")
        self.wait_for_message("a-0", "4 of 6 fit")
        self.assertEqual(self.nodes_of("a"), [])

    def test_a_gang_evicts_nobody_unless_it_then_fits(self):
        self.create({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"},
                     "value": 9})
        self.create(*(a_pod(f"low-{i}", "4", nodeName=f"n{i}", terminationGracePeriodSeconds=0) for i in range(5)))
        self.create(gang := a_gang("g", 6), *(a_member("g", i, "4", priorityClassName="high") for i in range(6)))
        self.start()
        self.wait_for_message("g-0", "it would not make the whole pod group fit")
        self.assertEqual(self.count_bindings(), 5)
        self.patch(gang, {"spec": {"minMember": 5}})
        self.wait_for_status("g", phase="Scheduling")

    def test_explain_and_a_snapshot_know_the_gang(self):
        self.create(a_member("missing", 0))

        def explain(*flags):
            output = subprocess.run([USHER, "explain", "-o", "json", *flags], capture_output=True, text=True).stdout
            return json.loads(output)["message"]
        live, saved = f"--kubeconfig={self.cluster.kubeconfig}", self.cluster.dir / "snapshot.yaml"
        for pod, wanted in ("missing-0", "waiting for pods's pod group"), ("g-0", "6 of 7 fit in rack=b"):
            subprocess.run([USHER, "snapshot", live, saved], check=True)
            self.assertIn(wanted, explain(live, pod))
            self.assertEqual(explain("-f", saved, pod), explain(live, pod))
            if pod == "missing-0":
                self.create(annotated(a_gang("g", 7), **{"usher/topology-key": "rack"}),
                            *(a_member("g", i) for i in range(7)))


class Pages(GangTest, ReplicaTest):
    def test_a_running_scheduler_explains_a_gang(self):
        self.define_groups()
        self.allow_groups()
        self.create(a_node("n1"), a_gang("g", 3), *(a_member("g", i) for i in range(3)))
        usher = self.replica("--feature-gates=GenericWorkload=true")
        self.wait_for_message("g-0", "2 of 3 fit")
        answer = usher.get("/explain?pod=g-0", self.cluster.admin_token)
        self.assertEqual(json.loads(answer.text)["gang"]["stuckAt"], "default/g-2")

        self.create(a_pod("plain", nodeName="n1"), a_member("g", 3, "0", nodeName="n1", schedulerName="other"))
        self.cluster.api.patch("/api/v1/namespaces/default/pods/plain/status", {"status": {"phase": "Succeeded"}})
        self.cluster.api.patch("/api/v1/namespaces/default/pods/g-3/status", {"status": {"phase": "Succeeded"}})
        self.wait_for_status("g", phase="Scheduling", succeeded=1)


class Installation(GangTest):
    needs_new_cluster = True

    def test_the_label_counts_once_the_definition_is_served_and_readable(self):
        proxy = self.enterContext(Proxy(self.cluster))
        self.create(a_node("n1"), a_member("early", 0, "0"))
        self.start(kubeconfig=proxy.kubeconfig)
        self.node_of("early-0")
        self.assertEqual([path for _, path in proxy.requests if "podgroups" in path], [])

        self.define_groups()
        self.wait_for_log("usher may not list")
        self.create(a_gang("g", 3), a_member("unread", 0, "0"))
        self.node_of("unread-0")

        self.allow_groups()
        self.wait_until("the groups are watched",
                        lambda: any("podgroups?" in path and "watch=true&allow" in path for _, path in proxy.requests))
        self.create(*(a_member("g", i) for i in range(3)))
        self.wait_for_message("g-0", "2 of 3 fit")
        self.assertEqual(self.nodes_of("g"), [])
