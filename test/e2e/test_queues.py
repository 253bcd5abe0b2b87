"""Volcano's groups and queues on a real API server, with the definitions and the role from deploy/."""

import json
import subprocess
from pathlib import Path

from harness import USHER, ClusterTest, ReplicaTest
from objects import GPU, a_gpu_node, a_job, a_pod, a_queue, a_task, limited

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
API = "/apis/scheduling.volcano.sh/v1beta1"
AS_OPERATORS_DO = {"schedulerName": "volcano", "terminationGracePeriodSeconds": 0}


def deserving(name, gpus, **spec):
    return a_queue(name, deserved={GPU: gpus}, **spec)


def task(job, number, gpus=1, cpu="0", **spec):
    return a_task(job, number, gpus, cpu, **AS_OPERATORS_DO, **spec)


def lone(name, gpus=1):
    return limited(a_pod(name, **AS_OPERATORS_DO), {GPU: str(gpus)})


class QueueTest(ClusterTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster.kubectl("apply", "-f", DEPLOY / "chart/volcano.yaml", "-f", DEPLOY / "pod-group-role.yaml")
        cls.cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")

    def setUp(self):
        super().setUp()
        for collection in "namespaces/default/podgroups", "queues":
            self.addCleanup(self.cluster.api.request, "DELETE", f"{API}/{collection}")

    def begin(self, nodes, *objects, gpus=8, **profile):
        self.create(*(a_gpu_node(f"n{i}", gpus) for i in range(nodes)), *objects)
        self.start(profiles=[{"schedulerName": "volcano", **profile}], podInitialBackoffSeconds=1,
                   podMaxBackoffSeconds=1)

    def submit(self, job, queue, minimum, pods, gpus=1, cpu="0"):
        self.create(a_job(job, minimum, queue), *(task(job, i, gpus, cpu) for i in range(pods)))

    def delete(self, *names):
        for name in names:
            self.cluster.api.request("DELETE", f"/api/v1/namespaces/default/pods/{name}", {"gracePeriodSeconds": 0})

    def running(self, prefix):
        return sum("nodeName" in pod["spec"] and pod["metadata"]["name"].startswith(prefix)
                   for pod in self.cluster.api.get("/api/v1/pods")["items"])

    def wait_for(self, **counts):
        self.wait_until(f"{counts} are on nodes", lambda: {name: self.running(name) for name in counts} == counts)

    def wait_for_message(self, pod, text):
        self.wait_until(f"{pod} says {text!r}", lambda: text in self.refusal_of(pod)["message"])

    def wait_for_status(self, path, **wanted):
        def status():
            found = self.cluster.api.get(f"{API}/{path}").get("status", {})
            return wanted.items() <= found.items() and found
        return self.wait_until(f"{path} has the status {wanted}", status)

    def wait_for_phase(self, job, phase):
        return self.wait_for_status(f"namespaces/default/podgroups/{job}", phase=phase)


class KnownFailures(QueueTest):
    """What has gone wrong in other schedulers."""

    def test_a_gang_that_needs_every_gpu_starts_once_the_earlier_pods_have_ended(self):
        self.begin(4, *(lone(f"old-{i}", 3) for i in range(4)))
        self.wait_for(old=4)
        self.submit("big", "default", 4, 4, 8)
        self.refusal_of("big-3")
        self.wait_for_message("big-0", "pod group is unschedulable")
        for i in range(4):
            self.create(lone(f"late-{i}"))
            self.wait_for_message(f"late-{i}", "had their free room reserved for a pod group")
            self.delete(f"old-{i}")
        self.wait_for(big=4, late=0)

    def test_a_gang_that_can_never_fit_holds_neither_room_nor_quota(self):
        self.begin(2, a_queue("q", capability={GPU: 16}))
        self.submit("large", "q", 3, 3, 8)
        self.submit("awkward", "q", 3, 3, 5)
        self.wait_for_message("large-0", 'it needs 24 nvidia.com/gpu, and the queue "q" may never use more than 16')
        self.wait_for_message("awkward-0", "2 of 3 fit")
        self.submit("next", "q", 2, 2, 8)
        self.wait_for(next=2)

    def test_a_group_without_pods_is_admitted_on_a_full_cluster_and_then_reclaims(self):
        self.begin(4, deserving("a", 16), deserving("b", 16))
        self.submit("a", "a", 1, 4, 8)
        self.wait_for(a=4)
        self.create(a_job("b", 2, "b", minResources={GPU: 16}))
        self.wait_for_phase("b", "Inqueue")
        self.create(*(task("b", i, 8) for i in range(2)))
        self.wait_for(a=2, b=2)
        self.assertEqual(self.wait_for_phase("b", "Running")["conditions"][0]["type"], "Scheduled")
        self.wait_for_status("queues/a", state="Open", running=1, allocated={GPU: "16", "pods": "2"})

    def test_a_reclaim_leaves_no_survivor_idle(self):
        self.begin(2, deserving("a", 10), deserving("b", 10), gpus=10)
        self.submit("a", "a", 12, 12)
        self.submit("b1", "b", 8, 8)
        self.wait_for(a=12, b=8)
        self.submit("b2", "b", 2, 2)
        self.wait_for(a=0, b=10)

    def test_a_victim_that_is_made_again_does_not_get_the_room_back(self):
        self.begin(1, deserving("a", 3), deserving("b", 3), gpus=6)
        self.submit("a", "a", 1, 1, 4)
        self.wait_for(a=1)
        self.submit("b", "b", 1, 1, 3)
        self.wait_for(a=0)
        self.create(task("a", 1, 4))
        self.refusal_of("a-1")
        self.wait_for(a=0, b=1)

    def test_nobody_is_evicted_for_room_on_the_wrong_nodes_or_for_too_little(self):
        self.begin(2, a_queue("a"), deserving("b", 16), a_job("a", 1, "a"), a_job("b", 1, "b"),
                   *(task(job, i, gpus, nodeName=f"n{i}") for job, gpus in (("a", 4), ("b", 1)) for i in range(2)))
        self.submit("whole-node", "b", 1, 1, 8)
        self.wait_for_message("whole-node-0", "Insufficient nvidia.com/gpu")
        self.delete("whole-node-0")
        self.submit("three", "b", 3, 3, 4)
        self.wait_for_message("three-0", "it would not make the whole pod group fit")
        self.assertEqual(self.running("a"), 2)

    def test_resources_that_no_deserved_names_neither_block_a_reclaim_nor_cause_one(self):
        self.begin(2, deserving("a", 8), deserving("b", 8))
        self.submit("a", "a", 1, 2, 8, "90")
        self.wait_for(a=2)
        self.submit("cpu-only", "b", 1, 1, 0, "20")
        self.wait_for_message("cpu-only-0", "Insufficient cpu")
        self.assertEqual(self.running("a"), 2)
        self.submit("both", "b", 1, 1, 8, "70")
        self.wait_for(a=1, both=1)

    def test_only_as_many_drivers_start_as_their_min_resources_allow(self):
        self.begin(1)
        for app in "abcd":
            self.create(a_job(app, 1, minResources={"cpu": "64"}), task(app, 0, 0, "8"))
        self.wait_for(a=1)
        self.create(a_pod("other", "40", **AS_OPERATORS_DO))
        for pod in "b-0", "c-0", "d-0", "other":
            self.refusal_of(pod)
        self.create(task("a", 1, 0, "28"), task("a", 2, 0, "28"))
        self.wait_for(a=3, b=0, c=0, d=0, other=0)

    def test_a_replacement_goes_first_and_without_one_the_rest_is_released(self):
        args = {"brokenGangTimeout": "5s", "releaseSurvivors": True}
        self.begin(2, pluginConfig=[{"name": "GangReservation", "args": args}])
        self.submit("train", "default", 2, 2, 8)
        self.wait_for(train=2)
        self.delete("train-0")
        self.create(lone("notebook"))
        self.wait_for_message("notebook", "had their free room reserved for a pod group")
        self.create(task("train", 2, 8))
        self.wait_for(train=2, notebook=0)
        self.delete("train-1")
        self.wait_for(train=0, notebook=1)
        self.wait_for_log("its survivors are evicted")

    def test_shares_count_only_usable_room_and_jobs_that_have_not_ended(self):
        self.begin(2, a_queue("a"), a_queue("b"), a_queue("c"), a_gpu_node("cordoned", unschedulable=True),
                   a_gpu_node("tainted", taints=[{"key": "other", "effect": "NoSchedule"}]), a_gpu_node("foreign"),
                   limited(a_pod("theirs", schedulerName="other", nodeName="foreign"), {GPU: "8"}),
                   a_job("done", 1, "c", minResources={GPU: 16}), task("done", 0))
        self.wait_for(done=1)
        self.cluster.api.patch("/api/v1/namespaces/default/pods/done-0/status", {"status": {"phase": "Succeeded"}})
        self.wait_for_phase("done", "Completed")
        self.submit("a", "a", 1, 4, 4)
        self.wait_for(a=4)
        self.submit("b", "b", 1, 4, 4)
        self.wait_for(a=2, b=2)


class Questions(QueueTest, ReplicaTest):
    def test_explain_a_snapshot_and_the_pages_know_queues_and_reservations(self):
        self.create(a_gpu_node("n0"), a_gpu_node("n1"), a_queue("q", capability={GPU: 4}),
                    a_job("capped", 1, "q"), a_task("capped", 0, 4))
        usher = self.replica()
        self.wait_for(capped=1)
        self.create(a_task("capped", 1), a_job("big", 2), *(a_task("big", i, 8) for i in range(2)))
        self.wait_for_message("capped-1", 'the queue "q" would exceed its capability of 4 nvidia.com/gpu')
        self.wait_for_message("big-0", "1 of 2 fit")
        self.create(limited(a_pod("late"), {GPU: "1"}))
        self.refusal_of("late")

        def explain(*flags):
            return json.loads(subprocess.run([USHER, "explain", "-o", "json", *flags], capture_output=True).stdout)
        live, saved = f"--kubeconfig={self.cluster.kubeconfig}", self.cluster.dir / "snapshot.yaml"
        subprocess.run([USHER, "snapshot", live, saved], check=True)
        for ask in (lambda pod: explain(live, pod), lambda pod: explain("-f", saved, pod),
                    lambda pod: json.loads(usher.get(f"/explain?pod={pod}", self.cluster.admin_token).text)):
            self.assertEqual(ask("capped-1")["queue"]["resources"][GPU]["capability"], 4)
            self.assertEqual(ask("big-0")["gang"]["reservedNodes"], ["n0", "n1"])
            self.assertEqual(ask("big-0")["gang"]["placeInLine"], 1)
            self.assertIn("default/big", json.dumps(ask("late")["causes"]))

        page = usher.get("/status", self.cluster.admin_token).text
        self.assertRegex(page, r'(?s)id="reservations".*default/big.*n0 and n1.*16 nvidia.com/gpu.*id="queues".*>q<')
        metrics = usher.get("/metrics", self.cluster.admin_token).text
        self.assertIn('usher_queue_allocated{queue="q",resource="nvidia.com/gpu"} 4\n', metrics)
        self.assertIn('usher_reservations{purpose="waiting_gang"} 1\n', metrics)
