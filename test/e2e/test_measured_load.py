"""MeasuredLoad on a real API server, with a stand-in for metrics-server."""

import json
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness import USHER, ReplicaTest
from manifests import DEPLOY
from metrics_api import MetricsApi, a_node_sample, a_pod_sample
from objects import a_configuration, a_node, a_pod, owned, scoring_by


def profiles(**args):
    return scoring_by("MeasuredLoad", pollInterval="1s", **args)


class MeasuredLoad(ReplicaTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster.kubectl("apply", "-f", DEPLOY / "metrics-role.yaml")

    def setUp(self):
        super().setUp()
        self.cores = {"nodes": {"cool": 1, "hot": 9}, "pods": {}}
        self.create(a_node("cool", "10"), a_node("hot", "10"))

    def serve_metrics(self):
        def samples(plural):
            make = a_node_sample if plural == "nodes" else a_pod_sample
            return [make(name, cores, time.time()) for name, cores in self.cores[plural].items()]
        return self.enterContext(MetricsApi(self.cluster, samples))

    def wait_for_samples(self, usher, state, count=2):
        self.wait_until(f"the samples are {state}",
                        lambda: usher.metric("usher_load_sample_nodes", state=state) == count)

    def command(self, *arguments, warning="^$"):
        done = subprocess.run([USHER, *arguments], text=True, capture_output=True, timeout=60)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, warning)
        return done.stdout

    def test_a_burst_goes_by_what_the_owners_other_pods_use(self):
        self.cores = {"nodes": {"cool": 1, "hot": 5}, "pods": {"web-old": 0.5}}
        self.create(old := owned(a_pod("web-old", "10m", nodeName="hot"), "ReplicaSet", "web"))
        self.cluster.api.patch("/api/v1/namespaces/default/pods/web-old/status",
                               {"status": {"phase": "Running", "startTime": "2020-01-01T00:00:00Z"}})
        self.serve_metrics()
        usher = self.replica(profiles=profiles())
        self.wait_for_samples(usher, "fresh")
        page = f"/explain?pod=default/{old['metadata']['name']}"
        self.wait_until("the pod's sample is in", lambda: json.loads(
            usher.get(page, self.cluster.admin_token).text)["estimate"]["from"] == "owner")
        self.create(*(owned(a_pod(f"web-{i}", "10m"), "ReplicaSet", "web") for i in range(16)))
        self.wait_for_bindings(17)
        self.assertEqual(Counter(self.nodes_of_pods()), {"cool": 12, "hot": 5})
        self.assertRegex(usher.get("/status", self.cluster.admin_token).text, "(?s)CPU used.*The busiest nodes")

    def test_an_api_that_is_absent_hangs_or_fails_holds_no_pod_back(self):
        def schedules(name):
            self.create(a_pod(name))
            usher = self.replica("--leader-elect=false", profiles=profiles(maxSampleAge="4s"))
            self.node_of(name)
            self.assertEqual(usher.metric("usher_load_sample_nodes", state="missing"), 2)
            return usher

        usher = schedules("while-absent")
        self.wait_until("it says so", lambda: "does not serve /apis/metrics.k8s.io/v1beta1/nodes" in usher.log())
        usher.stop()
        api = self.serve_metrics()
        api.answering.clear()
        usher = schedules("while-hanging")
        self.assertNotIn("cannot list", usher.log())  # So the pod has not waited for the list to time out.
        api.answering.set()
        self.wait_for_samples(usher, "fresh")
        self.assertLess(usher.metric("usher_load_newest_sample_age_seconds"), 5)
        api.is_down = True
        self.wait_for_samples(usher, "expired")
        self.create(a_pod("while-down"))
        self.node_of("while-down")

    def test_commands_do_without_an_api_that_hangs(self):
        self.serve_metrics().answering.clear()
        self.create(a_pod("web"))
        live = ["--kubeconfig", self.cluster.kubeconfig]
        with ThreadPoolExecutor() as pool:
            for each in [pool.submit(self.command, "snapshot", *live, warning="nodes.metrics.k8s.io is left out"),
                         pool.submit(self.command, "explain", "web", *live, "--config",
                                     DEPLOY.parent / "examples/load-aware.yaml", warning="as if there were none")]:
                self.assertIn("cool", each.result())

    def test_a_reload_can_add_it(self):
        self.serve_metrics()
        usher = self.replica()
        self.wait_until("it leads", lambda: usher.metric("leader_election_master_status") == 1)
        usher.file.write_text(usher.configuration(profiles=profiles()))
        self.wait_for_samples(usher, "fresh")
        self.create(*(a_pod(f"web-{i}", "1") for i in range(4)))
        self.wait_for_bindings(4)
        self.assertEqual(set(self.nodes_of_pods()), {"cool"})

    def test_a_pod_waits_for_a_node_to_fall_below_the_limit(self):
        self.cores["nodes"]["cool"] = 8
        self.serve_metrics()
        usher = self.replica(profiles=profiles(maxUtilization={"cpu": 70}))
        self.wait_for_samples(usher, "fresh")
        self.create(a_pod("waits"))
        self.assertIn("2 node(s) had too high a cpu load", self.refusal_of("waits")["message"])
        self.cores["nodes"]["hot"] = 2
        self.assertEqual(self.node_of("waits"), "hot")
        self.assertEqual(usher.metric("scheduler_schedule_attempts_total", result="unschedulable"), 1)

    def test_explain_reads_the_samples_and_any_snapshot_keeps_them(self):
        self.cores["pods"]["other"] = 1
        self.serve_metrics()
        self.create(a_pod("web", "1"))
        config, saved = self.cluster.dir / "load.json", self.cluster.dir / "saved.json"
        config.write_text(json.dumps(a_configuration(profiles=profiles())))
        live = ["--kubeconfig", self.cluster.kubeconfig]
        self.command("snapshot", saved, *live)
        for source in live, ["-f", saved]:
            answer = json.loads(self.command("explain", "web", "-o", "json", "--config", config, *source))
            self.assertEqual([(each["name"], each["load"]["sample"]["cpuMillicores"]) for each in answer["nodes"]],
                             [("cool", 1000), ("hot", 9000)])
