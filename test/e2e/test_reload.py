"""The configuration file changes under a running scheduler."""

import itertools
import signal

from harness import ReplicaTest
from objects import a_node, a_pod

PACKING = {"pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}]}


class Reload(ReplicaTest):
    versions = itertools.count()

    def publish(self, usher, text):
        """Swaps a link to a folder, as the kubelet does for a ConfigMap."""
        folder = self.cluster.dir / f"version-{next(self.versions)}"
        folder.mkdir()
        (folder / "config").write_text(text)
        for link, target in (self.cluster.dir / "data", folder), (usher.file, self.cluster.dir / "data/config"):
            (self.cluster.dir / "link").symlink_to(target)
            (self.cluster.dir / "link").replace(link)

    def await_reloads(self, usher, result, count):
        self.wait_until(f"{count} are {result}",
                        lambda: usher.metric("usher_config_reloads_total", result=result) == count)
        self.assertEqual(usher.metric("usher_config_last_reload_successful"), result == "applied")

    def test_a_new_profile_takes_the_pods_that_were_waiting_for_it(self):
        self.create(a_node("n1"), a_node("n2"), a_pod("old", "2", nodeName="n2"),
                    a_pod("web", "1", schedulerName="packer"))
        usher = self.replica()
        self.publish(usher, usher.configuration(profiles=[{"schedulerName": "packer", **PACKING}]))
        self.assertEqual(self.node_of("web"), "n2")
        self.assertIn('"SchedulerName":"packer"', usher.get("/configz", self.cluster.admin_token).text)
        self.create(a_pod("left"))
        self.publish(usher, usher.configuration())
        self.assertEqual(self.node_of("left"), "n1")

    def test_a_policy_is_followed_too_as_far_as_what_it_reads_has_been_kept(self):
        policy = self.cluster.dir / "policy.yaml"
        needy = "{kind: Policy, priorities: [], predicates: [{name: a, argument: {labelsPresence: %s}}]}"
        policy.write_text(needy % "{labels: [rack], presence: true}")
        self.create(a_node("n1"), a_pod("web"))
        usher = self.replica(f"--policy-config-file={policy}")
        self.assertIn("didn't have the requested labels", self.refusal_of("web")["message"])
        policy.write_text("{kind: Policy}")  # NodePreferAvoidPods reads an annotation.
        self.await_reloads(usher, "refused", 1)
        self.assertIn("reads parts of objects that have not been kept", usher.log())
        policy.write_text(needy % "{labels: [rack], presence: false}")
        self.assertEqual(self.node_of("web"), "n1")

    def test_a_bad_file_leaves_the_old_one_in_force(self):
        usher = self.replica()
        good = usher.file.read_text()
        for count, (text, complaint) in enumerate([
            ("profiles: [", "line 1"),
            (usher.configuration(profiles=[{"plugins": {"score": {"enabled": [{"name": "Nope"}]}}}]), "Nope"),
            (usher.configuration(leaderElection={"resourceName": "other"}), "leaderElection: cannot change while"),
            (None, "cannot be read: No such file"),
        ], 1):
            usher.file.write_text(text) if text else usher.file.unlink()
            self.await_reloads(usher, "refused", count)
            self.assertRegex(usher.log(), f"keeping the old configuration: {usher.file}: .*{complaint}")
        self.create(a_node("n1"), a_pod("web"))
        self.node_of("web")
        usher.file.write_text(good)
        self.await_reloads(usher, "applied", 1)

    def test_sighup_with_the_same_file_tries_no_pod_again(self):
        usher = self.replica()
        self.create(a_pod("waiting"))
        self.refusal_of("waiting")
        for count in range(1, 4):
            usher.process.send_signal(signal.SIGHUP)
            self.await_reloads(usher, "applied", count)
        self.assertIsNone(usher.metric("scheduler_queue_incoming_pods_total", event="ConfigReload"))

    def test_reloads_in_mid_burst_lose_no_pod(self):
        slow = {"qps": 5, "burst": 30}
        usher = self.replica(clientConnection=slow)
        self.begin_burst()
        for count in range(1, 9):
            self.publish(usher, usher.configuration(clientConnection=slow, podMaxBackoffSeconds=count))
            usher.process.send_signal(signal.SIGHUP)
            self.await_reloads(usher, "applied", count)
        self.publish(usher, usher.configuration(profiles=[PACKING]))  # It also lifts the limit.
        self.audit_burst()
        self.assertEqual(usher.metric("scheduler_schedule_attempts_total", result="scheduled"), self.ROOM)
