"""`usher explain` for many pods, with changes, and for pods that are refused; and dumps as people save them."""

import json
from datetime import datetime, timedelta, timezone

from objects import a_node, a_pod, in_namespace, labelled
from running import ChangeTest, a_resource_quota, apart, changed, nodes, running, stored, workload


def aged(pod, hours):
    made = (datetime.now(timezone.utc) - timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M:%SZ")
    return stored({**pod, "metadata": {**pod["metadata"], "creationTimestamp": made}})


class Questions(ChangeTest):
    def explain(self, cluster, *arguments, status=1):
        return json.loads(self.usher("explain", "-ojson", "-f", self.cluster(*cluster), *arguments,
                                     status=status).stdout)

    def test_all_pending_pods_are_sorted_by_cause_and_age(self):
        cluster = [*nodes(2), a_node("closed", "99", taints=[{"key": "a", "effect": "NoSchedule"}]),
                   *(aged(labelled(a_pod(f"big-{i}", "9"), app="big", tier=f"t{i % 3}"), 2 + i % 7)
                     for i in range(300)),
                   aged(in_namespace(a_pod("gated", schedulingGates=[{"name": "a.b/c"}]), "ml"), 72),
                   aged(labelled(a_pod("small"), app="small"), 0)]
        groups = self.explain(cluster, "-A")["groups"]
        self.assertEqual([(each["cause"], len(each["pods"]), each["pods"][0]["ageSeconds"] // 3600) for each in groups],
                         [
            ("waiting for scheduling gates: [a.b/c]", 1, 72), ("Insufficient cpu", 300, 8), ("fits now", 1, 0)])
        text = self.usher("explain", "-A", "-f", "cluster.json", status=1).stdout
        self.assertRegex(text, r"^302 pods are pending, for 3 causes.\n(.*\n)* +300 +8h +2h  Insufficient cpu\n")
        self.assertLess(text.count("\n"), 15)
        for selector, count in [("app", 301), ("app==big,tier!=t0", 200), ("tier in (t0, t1), app=big", 200),
                                ("tier notin (t0,t1)", 101), ("!tier", 1), ("app=none", 0)]:
            groups = self.explain(cluster, "-l", selector, status=int(count > 1))["groups"]
            self.assertEqual(sum(len(each["pods"]) for each in groups), count, selector)
        for arguments in ["-l", "a b"], ["-l", "a in (b"], ["-l", "a,"], ["-A", "small"]:
            self.usher("explain", "-f", "cluster.json", *arguments, status=2)

    def test_it_takes_the_what_if_flags(self):
        cluster = [*nodes(2), *running(workload("Deployment", pod=apart(), replicas=2), "n0", "n1")]
        for subject in "web-old-0", "deployment/web":
            answer = self.explain(cluster, subject, "--drain=n0")
            self.assertEqual((answer["pod"], answer["node"]), ("default/web-old-0", None))
        answer = self.explain(cluster, "web-old-0", "--drain=n0", "--add-nodes=1", "--like=n1", status=0)
        self.assertEqual(answer["node"], "n1-new-1")
        self.assertEqual(len(self.explain(cluster, "-A", "--drain=n0")["groups"]), 1)

    def test_any_pod_that_simulate_leaves_pending_is_pending_for_the_same_reason(self):
        web = workload("Deployment", pod=apart(), replicas=2)
        cluster = [*nodes(2), *running(web, "n0", "n1")]
        release = [changed(web), workload("StatefulSet", "db", replicas=9), workload("Job", "job", parallelism=3)]
        pending = self.result(cluster, release)["pending"]
        self.assertGreater(len(pending), 1)
        for each in pending:
            answer = self.explain(cluster, each["pod"], "--apply", "release.json")
            self.assertEqual(answer["message"].partition(":")[0], each["message"].partition(":")[0])
        self.assertIn("anti-affinity", self.explain(cluster, "deploy/web", "--apply", "release.json")["message"])

    def test_a_pod_that_the_server_would_refuse_has_that_diagnosis(self):
        gold = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "gold"}, "value": 1}
        for more, pod, message, remedy in [
                (gold, {"priorityClassName": "glod"}, "no PriorityClass with name glod",
                 "set priorityClassName to gold"),
                (a_resource_quota({"cpu": "1"}), {}, "exceeded quota: team",
                 "raise cpu of the ResourceQuota team by 1")]:
            for manifest in workload("Deployment", cpu="2", pod=pod), a_pod("web", "2", **pod):
                for answer in (self.explain([*nodes(1), more], "--apply", self.file("web.json", manifest)),
                               self.explain([*nodes(1), more, manifest], "web")):
                    self.assertIn(message, answer["message"])
                    self.assertEqual(answer["remedies"][0]["changes"], [remedy])

    def test_no_remedy_undoes_the_drain_takes_the_control_plane_or_loses_a_pod_in_silence(self):
        control = a_node("control", taints=[{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}])
        cluster = [*nodes(3), control, *running(workload("ReplicaSet", cpu="4"), "n0"),
                   a_pod("bare", "1", nodeName="n1"), a_pod("other", "2", nodeName="n2")]
        answer = self.explain(cluster, "rs/web", "--drain=n0")
        changes = str(answer["remedies"])
        self.assertEqual([word in changes for word in ("uncordon", "control-plane", "move default/bare")],
                         [False, False, True])
        self.assertIn("No controller brings back default/bare", answer["notes"][0])

    def test_a_smaller_request_names_its_container(self):
        pod = a_pod("web", "100m")
        pod["spec"]["containers"].append({"name": "cache", "image": "a", "resources": {"limits": {"cpu": "4"}}})
        for answer in self.explain([*nodes(1), pod]), self.explain(nodes(1), "--apply", self.file("web.json", pod)):
            self.assertIn("cache", answer["remedies"][0]["changes"][0])


class Dumps(ChangeTest):
    def test_the_logs_of_cluster_info_are_passed_over(self):
        def log(name, text):
            title = f"logs for container main of pod default/{name} ====".encode()
            return b"==== START " + title + b"\n" + text + b"==== END " + title + b"\n"
        texts = [b"", b'{"kind": "Pod"\n---\n\0\xff', b"==== END logs for container main of pod a/b ====\n",
                 b"=\n" * 70_000]
        for separator in b"", b"---\n# YAML\n":
            for shift in range(0, 120, 13):  # So that the marks cross the ends of the pieces that are read.
                parts = [json.dumps({"kind": "NodeList", "items": nodes(1)}).encode() + b"\n" * (262_144 - 330 + shift)]
                for i, text in enumerate(texts * 3):
                    parts += [separator, json.dumps({"kind": "PodList", "items": [a_pod(f"p{i}")]}).encode(), b"\n",
                              log(f"p{i}", text)]
                (self.folder / "dump.txt").write_bytes(whole := b"".join(parts))
                self.assertEqual(len(self.simulate("-f", "dump.txt")), 12)
        (self.folder / "dump.txt").write_bytes(whole + b"---\nkind: Pod\nmetadata: 1\n")
        line = whole.count(b"\n") + 3
        self.assertIn(f"(line {line})", self.usher("simulate", "-f", "dump.txt", status=2).stderr)
        (self.folder / "dump.txt").write_bytes(whole[:-20])
        self.assertIn("is it cut short?", self.usher("simulate", "-f", "dump.txt", status=2).stderr)

    def test_what_a_dump_lacks_is_named_with_the_command_that_fetches_it(self):
        node = a_node("n0")
        node["status"]["nodeInfo"] = {"kubeletVersion": "v1.34.3"}
        everywhere = [stored(in_namespace(a_pod(name, nodeName="n0"), name)) for name in ("kube-system", "a", "b")]
        user = stored(a_pod("db", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]))
        for pods, flags, command in [
                ([*everywhere, user], [],
                 "kubectl get persistentvolumeclaims,persistentvolumes,storageclasses -A -o yaml"),
                (everywhere[:2], [], "kubectl get pods -A -o yaml"), ([], [], "kubectl get pods -A -o yaml"),
                (everywhere, ["--drain=n0"],
                 "kubectl get priorityclasses,poddisruptionbudgets,resourcequotas,limitranges")]:
            self.assertIn(command, self.result([node, *pods], None, *flags)["warnings"])
        self.assertEqual(self.result([node, *everywhere])["warnings"], "")

    def test_a_misspelt_kind_gets_the_nearest(self):
        for version, typed, advice in [("v1", "POD", "write Pod"), ("v1", "Pods", "write Pod"),
                                       ("v1", "Podd", "write Pod"), ("batch/v1", "CronJb", "write CronJob"),
                                       ("v1", "Ｐｏｄ", "only ASCII")]:
            file = self.cluster({"apiVersion": version, "kind": typed})
            self.assertIn(advice, self.usher("simulate", "-f", file, status=2).stderr)
