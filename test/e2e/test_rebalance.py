"""Moves on a real API server, with the real controllers and stand-in kubelets."""

import json
import subprocess
import time
from collections import Counter

from control_plane import object_path
from harness import BRISK, USHER, ReplicaTest
from manifests import DEPLOY
from metrics_api import MetricsApi, a_node_sample, a_pod_sample
from objects import GPU, a_gang, a_gpu_node, a_member, a_node, a_pod, a_workload, in_zone, limited, profiles_with
from running import ZONE, an_object
from watched_kubelets import WatchedKubelets, stored_moves

ROLE = DEPLOY / "rebalance-role.yaml"
STORE = "kube-scheduler-moves"


def profiles(*goals, **args):
    args = {"goals": goals, "interval": "1s", "movesPerMinute": 600, **args}
    return [{**profiles_with("Rebalancing")[0], "pluginConfig": [{"name": "Rebalancing", "args": args}]}]


def service(name, replicas, pod, kind="Deployment"):
    """All have the same `tier`."""
    made = a_workload(kind, name, pod, replicas=replicas)
    made["spec"]["template"]["metadata"]["labels"]["tier"] = "front"
    return made


def across_zones(name, replicas, when="DoNotSchedule", kind="Deployment"):
    return service(name, replicas, a_pod("", "100m", topologySpreadConstraints=[
        {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": when,
         "labelSelector": {"matchLabels": {"app": name}}}]), kind)


def a_budget(name, labels, **terms):
    return an_object("policy/v1", "PodDisruptionBudget", name, selector={"matchLabels": labels}, **terms)


def nodes_in(zones):
    return [in_zone(a_node(f"{zone}{i}"), zone) for zone in zones for i in (1, 2)]


class RebalanceTest(ReplicaTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        controllers = cls.cluster.run_controllers(["deployment", "replicaset", "statefulset", "disruption"])
        cls.addClassCleanup(controllers.kill)

    def setUp(self):
        super().setUp()
        self.cluster.kubectl("apply", "-f", ROLE, "-f", DEPLOY / "metrics-role.yaml")
        self.kubelets = self.enterContext(WatchedKubelets(self.cluster.api))
        self.addCleanup(self.cluster.kubectl, "delete", "configmap", STORE, "-n=kube-system", "--ignore-not-found")
        self.addCleanup(self.cluster.kubectl, "delete", "deployments,replicasets,statefulsets,pdb", "--all")

    def begin_with(self, nodes, workloads, budgets=()):
        """The default profile places the pods."""
        self.create(*nodes, *workloads, *budgets)
        plain = self.replica("--leader-elect=false")
        self.wanted = sum(each["spec"]["replicas"] for each in workloads)
        self.wait_until("all pods serve", lambda: self.kubelets.count_serving() == self.wanted)
        self.assertEqual(plain.stop(), 0)
        self.kubelets.begin_record()

    def rebalancer(self, *goals, **args):
        return self.replica(profiles=profiles(*goals, **args))

    def wait_for_moves(self, usher, count, result="moved"):
        self.wait_until(f"{count} moves have ended as {result}",
                        lambda: (usher.metric("usher_rebalancing_moves_total", result=result) or 0) >= count)

    def check_end(self, usher, moves, rounds=10):
        """So many pods have moved, each to where its stored move said, and further plans move no more."""
        self.wait_until("the moves are made", lambda: sum(map(len, self.kubelets.planned.values())) >= moves)
        self.wait_until("all pods serve", lambda: self.kubelets.count_serving() >= self.wanted)
        plans = usher.metric("usher_rebalancing_plans_total")
        self.wait_until("more plans are made", lambda: usher.metric("usher_rebalancing_plans_total") >= plans + rounds)
        self.assertEqual(sum(map(len, self.kubelets.planned.values())), moves, self.log())
        self.assertEqual(self.kubelets.planned, {app: self.kubelets.landed[app] for app in self.kubelets.planned})
        self.assertEqual(usher.metric("usher_rebalancing_moves_total", result="failed"), 0)
        self.assertNotIn("forbidden", self.log())

    def pods(self):
        return self.cluster.api.get("/api/v1/pods")["items"]

    def zones_of(self, app):
        return sorted(Counter(pod["spec"]["nodeName"][0] for pod in self.pods()
                              if pod["metadata"]["labels"]["app"] == app).values())

    def events(self, reason):
        return self.cluster.api.get(f"/apis/events.k8s.io/v1/events?fieldSelector=reason={reason}")["items"]

    def plan(self, *flags):
        return json.loads(subprocess.check_output(
            [USHER, "rebalance", "-ojson", "--kubeconfig", self.cluster.kubeconfig, *flags], text=True))


class Goals(RebalanceTest):
    def test_a_zone_that_comes_back_gets_its_share(self):
        services = [across_zones(f"web{i}", 6, ("DoNotSchedule", "ScheduleAnyway")[i % 2],
                                 "StatefulSet" if i % 3 == 0 else "Deployment") for i in range(12)]
        self.begin_with(nodes_in("ab"), services, [a_budget("front", {"tier": "front"}, maxUnavailable=2)])
        self.create(*nodes_in("c"))
        versions = [pod["metadata"]["resourceVersion"] for pod in self.pods()]
        self.assertEqual(len(self.plan("--goal=spread")["moves"]), 24)
        self.assertEqual([pod["metadata"]["resourceVersion"] for pod in self.pods()], versions)

        usher = self.rebalancer("spread", concurrentMoves=5)
        self.check_end(usher, 24)
        for i in range(12):
            self.assertEqual((self.zones_of(f"web{i}"), self.kubelets.fewest[f"web{i}"]), ([2, 2, 2], 5))
        self.assertGreaterEqual(self.kubelets.fewest["front"], 70)
        self.assertEqual(usher.metric("usher_rebalancing_moves_total", goal="spread", result="moved"), 24)
        self.assertEqual(len(self.events("Rebalanced")), 24)
        self.assertRegex(self.events("Rebalancing")[0]["note"], r"from [ab]\d to c\d, for spread: .*maxSkew")
        self.assertRegex(usher.get("/status", self.cluster.admin_token).text, "(?s)Rebalancing.*replaced by web")

    def test_a_half_empty_pool_is_consolidated_and_stays_so(self):
        services = [service(f"web{i}", 6, a_pod("", "1")) for i in range(4)]
        self.begin_with([a_node(f"n{i}") for i in range(12)], services,
                        [a_budget(f"web{i}", {"app": f"web{i}"}, minAvailable=5) for i in range(4)])
        usher = self.rebalancer("consolidate")
        self.check_end(usher, 12)
        self.assertEqual(list(Counter(self.nodes_of_pods()).values()), [4] * 6)
        self.assertEqual(min(self.kubelets.fewest[f"web{i}"] for i in range(4)), 5)
        self.assertEqual(len(self.cluster.api.get("/api/v1/nodes")["items"]), 12)

        self.create(*(a_pod(f"new{i}", "1") for i in range(4)))
        self.wait_for_bindings(28)
        self.assertEqual(len(set(self.nodes_of_pods())), 7)

    def test_a_blocked_pod_of_eight_gpus_starts(self):
        services = [service(f"serve{i}", 4, limited(a_pod("", "8"), {GPU: "1"})) for i in range(3)]
        self.begin_with([a_gpu_node(f"n{i}") for i in range(4)], services,
                        [a_budget("front", {"tier": "front"}, maxUnavailable=1)])
        self.create(limited(a_pod("train", "8"), {GPU: "8"}))
        usher = self.rebalancer("defragment")
        self.check_end(usher, 3)
        self.assertEqual(Counter(self.nodes_of_pods())[self.node_of("train")], 1)
        self.assertIn("Insufficient nvidia.com/gpu", self.events("FailedScheduling")[0]["note"])
        self.assertEqual(self.kubelets.fewest["front"], 11)

    def test_a_blocked_gang_starts(self):
        self.cluster.kubectl("apply", "-f", DEPLOY / "chart/pod-groups.yaml", "-f", DEPLOY / "pod-group-role.yaml")
        self.cluster.kubectl("wait", "--for=condition=Established", "crd/podgroups.scheduling.x-k8s.io")
        self.begin_with([a_node(f"n{i}") for i in range(6)], [service(f"web{i}", 3, a_pod("", "1")) for i in range(4)])
        self.create(a_gang("train", 3), *(a_member("train", i, "4") for i in range(3)))
        self.wanted += 3
        self.check_end(self.rebalancer("defragment"), 6, rounds=3)
        self.assertEqual(sorted(Counter(self.nodes_of_pods()).values()), [1, 1, 1, 4, 4, 4])

    def test_a_hot_node_is_relieved(self):
        self.begin_with([a_node("hot", "10")], [service("web", 6, a_pod("", "100m"))])
        self.create(a_node("cool", "10"))

        def samples(plural):
            pods = [pod for pod in self.pods() if "nodeName" in pod["spec"]]
            if plural == "pods":
                return [a_pod_sample(pod["metadata"]["name"], 1.5, time.time()) for pod in pods]
            counts = Counter(pod["spec"]["nodeName"] for pod in pods)
            return [a_node_sample(name, 1.5 * counts[name], time.time()) for name in ("hot", "cool")]
        self.enterContext(MetricsApi(self.cluster, samples))
        self.check_end(self.rebalancer("load", hotUtilization={"cpu": 70}), 2, rounds=3)
        self.assertEqual(Counter(self.nodes_of_pods()), {"hot": 4, "cool": 2})


class Faults(RebalanceTest):
    def begin_with_a_new_zone(self, kind="Deployment"):
        self.begin_with(nodes_in("ab"), [across_zones("web", 6, kind=kind)])
        self.create(*nodes_in("c"))

    def test_a_standby_finishes_the_move_of_a_leader_that_has_crashed(self):
        self.begin_with_a_new_zone("StatefulSet")
        self.kubelets.ends = False
        leader = self.replica(profiles=profiles("spread"), leaderElection=BRISK)
        self.wait_until("a pod is evicted", lambda: self.kubelets.planned)
        standby = self.replica(profiles=profiles("spread"), leaderElection=BRISK)
        leader.kill()
        self.kubelets.resume()
        self.wait_until("the standby leads", standby.leads)
        self.check_end(standby, 2, rounds=3)
        self.assertEqual(self.zones_of("web"), [2, 2, 2])

    def test_a_standby_takes_over_although_no_pod_changes(self):
        self.begin_with(nodes_in("ab"), [across_zones("web", 6)])
        leader = self.replica(profiles=profiles("spread"), leaderElection=BRISK)
        self.wait_until("it leads", leader.leads)
        standby = self.replica(profiles=profiles("spread"), leaderElection=BRISK)
        leader.kill()
        self.create(*nodes_in("c"))
        self.check_end(standby, 2, rounds=1)

    def test_a_new_process_waits_for_the_old_pod_to_end(self):
        self.begin_with_a_new_zone()
        self.kubelets.ends = False
        first = self.rebalancer("spread")
        self.wait_until("the replacement serves", lambda: self.kubelets.landed and self.kubelets.count_serving() == 6)
        self.assertEqual(first.stop(), 0)
        usher = self.rebalancer("spread")
        self.wait_until("it follows the move", lambda: usher.metric("usher_rebalancing_state", state="moving"))
        self.assertEqual(len(self.kubelets.planned["web"]), 1)
        self.kubelets.resume()
        self.check_end(usher, 2, rounds=1)

    def test_a_process_that_starts_after_the_pod_is_gone_keeps_the_room_and_steers_the_replacement(self):
        self.begin_with([a_node("n0")], [service("web", 1, a_pod("", "1"), "StatefulSet")])
        self.create(a_node("n1"), a_pod("db", "3", nodeName="n1"))
        self.kubelets.ends = False
        first = self.replica("--leader-elect=false", profiles=profiles("consolidate"))
        self.wait_until("the pod is evicted", lambda: self.kubelets.planned)
        first.kill()
        self.create(a_pod("rival", "1", nodeSelector={"kubernetes.io/hostname": "n1"}))
        self.kubelets.resume()
        self.wait_until("the replacement waits", lambda: sum("nodeName" not in pod["spec"] for pod in self.pods()) == 2)
        usher = self.replica("--leader-elect=false", profiles=profiles("consolidate"))
        self.wait_for_moves(usher, 1)
        self.assertEqual({pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in self.pods()},
                         {"db": "n1", "web-0": "n1", "rival": None})
        self.wait_until("the move is no longer stored", lambda: not stored_moves(self.cluster.api, STORE)["underWay"])

    def test_a_config_map_that_somebody_has_spoilt_or_deleted_is_written_anew(self):
        self.begin_with_a_new_zone()
        self.cluster.kubectl("create", "configmap", STORE, "-n=kube-system", "--from-literal=moves.json=[1")
        self.kubelets.starts = False
        usher = self.rebalancer("spread")
        self.wait_until("a pod is evicted", lambda: self.kubelets.planned)
        self.assertIn(f"the ConfigMap kube-system/{STORE} is ignored", self.log())
        self.cluster.kubectl("delete", "configmap", STORE, "-n=kube-system")
        self.kubelets.resume()
        self.check_end(usher, 2, rounds=1)

    def test_it_stops_if_a_replacement_does_not_get_ready(self):
        self.begin_with_a_new_zone()
        self.kubelets.starts = False
        usher = self.rebalancer("spread", timeout="6s")
        note = self.wait_until("it says so", lambda: self.events("RebalancingStopped"))[0]["note"]
        self.assertRegex(note, r"stops for 30m0s, as the move of default/web-\S+ has failed: .* is not Ready after 6s")
        self.assertEqual(usher.metric("usher_rebalancing_state", state="stopped"), 1)
        self.assertEqual(len(self.kubelets.planned["web"]), 1)

    def test_without_a_right_it_stops_and_leaves_nothing_stored(self):
        self.begin_with_a_new_zone()
        for binding, refusal in [("namespaces/kube-system/rolebindings/usher-moves", "cannot read the ConfigMap"),
                                 ("clusterrolebindings/usher-rebalance", "cannot create resource .*pods/eviction")]:
            self.cluster.kubectl("apply", "-f", ROLE)
            self.cluster.api.request("DELETE", f"/apis/rbac.authorization.k8s.io/v1/{binding}")
            usher = self.rebalancer("spread")
            self.wait_for_moves(usher, 1, "failed")
            self.assertRegex(usher.log(), f"rebalancing stops .* {refusal}.*as in deploy/rebalance-role.yaml")
            self.assertEqual(usher.stop(), 0)
        self.assertEqual(stored_moves(self.cluster.api, STORE)["underWay"], [])
        self.assertEqual(self.kubelets.planned, {})

    def test_it_rests_during_a_rollout(self):
        self.begin_with(nodes_in("ab"), [across_zones("web", 6), other := service("other", 2, a_pod(""))])
        self.kubelets.starts = False
        self.cluster.api.patch(object_path(other), {"spec": {"template": {"metadata": {"labels": {"new": "yes"}}}}})
        self.wait_until("the rollout has begun", lambda: len(self.pods()) == 9)
        self.create(*nodes_in("c"))
        usher = self.rebalancer("spread")
        self.wait_until("it rests", lambda: "It rests during the rollout of the Deployment default/other"
                        in usher.get("/status", self.cluster.admin_token).text)
        self.assertEqual(self.kubelets.planned, {})
        self.kubelets.resume()
        self.wait_for_moves(usher, 2)
        self.assertEqual(self.zones_of("web"), [2, 2, 2])
