"""usher's metrics beside those of kube-scheduler, after the same work."""

import re
import signal
import subprocess

from control_plane import program
from harness import ReplicaTest
from objects import a_node, a_pod
from replica import parse_metrics

SHARED = "scheduler_|kube_pod|kubernetes_health|leader_|rest_client_request(s|_dur)|process_(cpu|resident|start|open)"
# These describe how kube-scheduler is built inside, and are alpha.
NOT_SHARED = {"scheduler_event_handling_duration_seconds", "scheduler_inflight_events",
              "scheduler_queueing_hint_execution_duration_seconds", "scheduler_preemption_goroutines_duration_seconds",
              "scheduler_preemption_goroutines_execution_total"}


def with_resources(pod, **resources):
    pod["spec"]["containers"][0]["resources"] = resources
    return pod


def shape_of(samples):
    """The names of the labels, and the bounds of the buckets to fifteen digits."""
    return ({name for labels in samples for name, _ in labels},
            {f"{float(value):.15g}" for labels in samples for name, value in labels if name == "le"})


class Metrics(ReplicaTest):
    def work(self, name=None):
        """Returns the scheduler, once it has placed three pods, one by preemption, and left two."""
        self.empty_cluster()
        scheduler = self.replica(program=name, leaderElection={"leaderElect": True})
        self.create(a_node("n1"), a_pod("victim", "3", terminationGracePeriodSeconds=0))
        self.node_of("victim")
        limited = with_resources(a_pod("limited", initContainers=[{"name": "first", "image": "app", "resources": {
            "limits": {"memory": "2Gi"}}}]), requests={"cpu": "250m", "ephemeral-storage": "0"}, limits={"cpu": "2"})
        self.create(limited, a_pod("important", "3", priorityClassName="system-cluster-critical"))
        self.node_of("important")
        devices = {"example.com/gpu": "1", "hugepages-2Mi": "2Mi", "memory": "1Gi"}
        self.create(with_resources(a_pod("gpu"), limits=devices),
                    a_pod("gated", schedulingGates=[{"name": "wait"}]), a_pod("foreign", "1", schedulerName="other"))
        self.wait_until("all is counted", lambda: [
            scheduler.metric("scheduler_pending_pods", queue=queue) for queue in ("unschedulable", "gated")] == [1, 1]
            and scheduler.metric("scheduler_schedule_attempts_total", result="scheduled") == 3)
        pages = {path: scheduler.get(path, self.cluster.admin_token).text
                 for path in ("/metrics", "/metrics/slis", "/metrics/resources")}
        self.assertEqual(scheduler.stop(), 0)
        return pages

    def test_they_are_those_of_kube_scheduler(self):
        our_pages, their_pages = self.work(), self.work(program("kube-scheduler"))
        for page in our_pages.values():
            checked = subprocess.run([program("promtool"), "check", "metrics"],
                                     input=page, text=True, capture_output=True)
            self.assertEqual(checked.returncode, 0, checked.stderr)
        ours, theirs = (parse_metrics("".join(pages.values())) for pages in (our_pages, their_pages))

        shared = {name for name in theirs
                  if re.match(SHARED, name) and re.sub("_(bucket|count|sum)$", "", name) not in NOT_SHARED}
        self.assertGreater(len(shared), 35)
        for name in shared:
            with self.subTest(name):
                self.assertEqual(shape_of(ours.get(name, {})), shape_of(theirs[name]))

        for name in ("kube_pod_resource_request", "kube_pod_resource_limit", "scheduler_pending_pods",
                     "scheduler_preemption_victims_bucket", "leader_election_master_status",
                     "scheduler_pod_scheduling_attempts_count"):
            self.assertEqual(ours[name], theirs[name], name)
        for name in "scheduler_unschedulable_pods", "scheduler_scheduling_attempt_duration_seconds_bucket":
            self.assertLessEqual({labels for labels, value in theirs[name].items() if value}, set(ours[name]), name)
        self.assertEqual(list(ours["scheduler_cache_size"].values()), [0, 1, 2])
        self.assertEqual(sum(ours["usher_shard_nodes"].values()), 1)
        self.assertEqual({labels[0][1] for labels in ours["usher_mailbox_messages"]},
                         {"admin", "binder", "coordinator", "queue", "reporter"})

    def test_flags_shape_them(self):
        manifest = self.cluster.dir / "labels.yaml"
        manifest.write_text("scheduler_pending_pods,queue: gated,active\n")
        self.create(a_pod("gated", schedulingGates=[{"name": "wait"}]))
        for flag in "--allow-metric-labels=scheduler_pending_pods,queue='gated,active'", \
                f"--allow-metric-labels-manifest={manifest}":
            usher = self.replica(flag, "--disabled-metrics=scheduler_cache_size", "--version=v1.34.3-mine")
            self.wait_until("the pod is queued", lambda: usher.metric("scheduler_pending_pods", queue="gated") == 1)
            samples = parse_metrics(usher.get("/metrics", self.cluster.admin_token).text)
            self.assertCountEqual([labels[0][1] for labels in samples["scheduler_pending_pods"]],
                                  ["gated", "active", "unexpected"])
            self.assertNotIn("scheduler_cache_size", samples)
            self.assertEqual(usher.metric("kubernetes_build_info", git_version="v1.34.3-mine"), 1)
        usher.process.send_signal(signal.SIGUSR2)
        self.wait_for_log("scheduler_pending_pods gated 1")
