"""The fewest nodes, losing nodes in turn, and autoscalers at their maximum."""

import random

from objects import a_node, a_pod, labelled, limited, offering
from program import EXAMPLES
from running import (HOSTNAME, ZONE, ChangeTest, a_resource_quota, an_object, apart, nodes, running, stored, workload)


def in_pool(node, pool):
    return labelled(node, **node["metadata"].get("labels", {}), pool=pool)


def an_autoscaler(least, most, kind="Deployment"):
    return an_object("autoscaling/v2", "HorizontalPodAutoscaler", "web", minReplicas=least, maxReplicas=most,
                     scaleTargetRef={"kind": kind, "name": "web"})


class FewestNodes(ChangeTest):
    def needs(self, cluster, release, *flags):
        return [tuple(each.values()) for each in self.result(cluster, release, "--fewest-nodes", *flags)["fewestNodes"]]

    def test_each_pool_is_counted_with_its_daemons(self):
        cluster = [in_pool(a_node("small", "4"), "small"), in_pool(a_node("large", "16"), "large"),
                   in_pool(a_node("closed", "64", taints=[{"key": "a", "effect": "NoSchedule"}]), "closed"),
                   *running(workload("DaemonSet", "agent"), "small", "large")]
        self.assertEqual(self.needs(cluster, [workload("Deployment", replicas=118)]),
                         [("pool=large", 7, 0), ("pool=small", 34, 0), ("pool=closed", 0, 100)])

    def test_one_node_fewer_fails_and_the_answer_passes(self):
        for seed in range(8):
            dice = random.Random(seed)
            cluster = [in_pool(each, "web") for each in nodes(dice.randint(2, 4), "8")]
            release = [workload(dice.choice(["Deployment", "StatefulSet"]), f"w{i}", dice.choice("123"),
                                apart(f"w{i}") if i == 0 else {}, replicas=dice.randint(6, 20)) for i in range(4)]
            ((like, count, left),) = self.needs(cluster, release)
            self.assertEqual((left, self.result(cluster, release, f"--add-nodes={count}", "--like", like)["problems"]),
                             (0, []))
            self.assertTrue(self.result(cluster, release, f"--add-nodes={count - 1}", "--like", like)["problems"])

    def test_a_shape_that_the_cluster_lacks_gets_the_daemons_that_select_it(self):
        shape = self.file("gpu.json", labelled(offering(a_node("gpu", "9"), {"example.com/gpu": 8}), gpu="yes"))
        driver = stored(workload("DaemonSet", "driver", "2", {"nodeSelector": {"gpu": "yes"}}))
        train = workload("Job", "train", parallelism=16)
        train["spec"]["template"]["spec"] = limited(a_pod("", "1"), {"example.com/gpu": 1})["spec"]
        cluster = [*nodes(1), driver, a_pod("other", nodeName="n0")]
        self.assertEqual(self.needs(cluster, [train, a_pod("huge", "99")], "--shape", shape, "--like=n0"),
                         [(shape, 3, 1), ("n0", 0, 17)])
        self.check(cluster, [train], [], "--add-nodes=3", "--shape", shape, placed=19)

    def test_a_shape_that_could_not_register_is_bad_input(self):
        for labels in ({"pool": "a b!"}, {"a pool": "a"}):
            shape = self.file("shape.json", labelled(a_node("new"), **labels))
            refusal = self.usher("simulate", "-f", self.cluster(*nodes(1)), "--add-nodes=1", "--shape", shape, status=2)
            self.assertIn('shape.json: Node "new": the API server refuses the label', refusal.stderr)

    def test_a_pool_grows_in_each_of_its_zones(self):
        spread = {"topologySpreadConstraints": [{"topologyKey": ZONE, "maxSkew": 1,
                                                 "whenUnsatisfiable": "DoNotSchedule",
                                                 "labelSelector": {"matchLabels": {"app": "web"}}}]}
        self.assertEqual(self.needs([in_pool(each, "web") for each in nodes(2)],
                                    [workload("Deployment", pod=spread, replicas=24)]), [("pool=web", 4, 0)])

    def test_a_comparison_counts_only_the_nodes_with_a_workload(self):
        hosts = [f"n{i}" for i in range(3)]
        cluster = self.cluster(*nodes(3), *running(workload("DaemonSet", "agent", "100m"), *hosts),
                               *running(workload("Deployment", replicas=3), *hosts))
        text = self.usher("simulate", "-f", cluster, "--reschedule", "--compare", EXAMPLES / "bin-packing.yaml").stdout
        self.assertRegex(text, r"\nnodes with a pod +3 +1\n")


class Losses(ChangeTest):
    def test_each_loss_is_tried_on_the_whole_cluster(self):
        for seed in range(6):
            dice = random.Random(seed)
            cluster = [*nodes(8), *(each for i in range(4) for each in running(
                workload("ReplicaSet", f"w{i}", pod={"priority": i % 2}, replicas=6),
                *(f"n{host}" for host in dice.sample(range(8), 6)))), a_pod("huge", "99")]
            cluster += running(workload("ReplicaSet", "pinned", "0", {"nodeSelector": {HOSTNAME: "n3"}}), "n3")
            for domain, flag in ("node", "--drain"), ("zone", "--drain-zone"):
                losses = self.result(cluster, None, f"--lose-each={domain}")["losses"]
                self.assertEqual(len(losses), 8 if domain == "node" else 2)
                for each in losses:
                    drained = self.result(cluster, None, f"{flag}={each['object'].split()[1]}")
                    self.assertEqual(each["pending"], len(drained["pending"]) - 1, (seed, each))

    def test_the_pods_have_to_get_past_their_quota_each_time(self):
        cluster = [*nodes(3), *running(workload("ReplicaSet", replicas=3), "n0", "n1", "n2")]
        for most, pending in (3, 0), (2, 1):
            losses = self.result([*cluster, a_resource_quota({"pods": most})], None, "--lose-each=node")["losses"]
            self.assertEqual([each["pending"] for each in losses], [pending] * 3)

    def test_a_loss_fails_the_run_and_nodes_can_be_counted_for_it(self):
        cluster = [in_pool(each, "web") for each in nodes(2)]
        release = [workload("Deployment", replicas=7)]
        result = self.check(cluster, release, ["NodeLoss"] * 2, "--lose-each=zone", "--fewest-nodes", "--how-many=web")
        self.assertEqual(result["problems"][0]["object"], "Zone a")
        self.assertEqual((result["fewestNodes"][0]["nodes"], result["howMany"]["replicas"]), (2, 1))
        self.assertIn("no node has the label",
                      self.usher("simulate", "-f", "cluster.json", "--lose-each=rack", status=2).stderr)


class Autoscalers(ChangeTest):
    WEB = workload("Deployment", replicas=2)

    def test_every_workload_goes_to_its_maximum(self):
        cluster = [*nodes(2), *running(self.WEB, "n0", "n1")]
        self.check([*cluster, an_autoscaler(1, 8)], None, [], "--hpa-max", web=(8, 0), placed=6)
        self.check([*cluster, an_autoscaler(1, 9)], None, ["Pending"], "--hpa-max", web=(8, 1))
        self.check([*cluster, an_autoscaler(1, 8), a_resource_quota({"pods": 5})], None, ["ExceededQuota"], "--hpa-max")
        self.check([*cluster, an_autoscaler(1, 8, "Fleet")], None, ["NotModelled"], "--hpa-max")
        self.assertIn("no HorizontalPodAutoscaler", self.result(cluster, None, "--hpa-max")["warnings"])

    def test_a_release_gets_at_least_the_minimum(self):
        self.check(nodes(2), [workload("Deployment"), an_autoscaler(5, 9)], [], web=(5, 0))
        self.check([*nodes(2), *running(self.WEB, "n0", "n1")], [an_autoscaler(3, 9)], [], web=(3, 0))

    def test_further_replicas_stop_at_a_quota(self):
        result = self.result([*nodes(2), a_resource_quota({"pods": 5}), *running(self.WEB, "n0", "n1")], None,
                             "--how-many=web")
        self.assertEqual(result["howMany"]["replicas"], 3)
        self.assertIn("exceeded quota", result["howMany"]["message"])
