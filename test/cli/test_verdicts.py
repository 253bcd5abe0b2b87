"""What fails a change: admission, budgets, drains, and only what is worse than before."""

import textwrap

from objects import a_node, a_pod, annotated, in_namespace, labelled, limited, offering
from program import EXAMPLES
from running import (ChangeTest, a_budget, a_resource_quota, an_object, apart, changed, needing, nodes, running,
                     stored, unready, with_spec, workload)


def a_class(name, value):
    return {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value}


class Admission(ChangeTest):
    def test_a_quota_has_to_hold_the_surge_unless_a_pod_may_be_down(self):
        for hard in {"pods": 2}, {"count/pods": 2}, {"cpu": "2"}, {"requests.cpu": "2500m"}:
            web = workload("Deployment", replicas=2)
            cluster = [*nodes(2), a_resource_quota(hard), *running(web, "n0", "n1")]
            result = self.check(cluster, [changed(web)], ["ExceededQuota"], web=(2, 0))
            self.assertIn("exceeded quota: team, requested: ", result["problems"][0]["message"])
            self.check(cluster, [with_spec(changed(web), strategy={"rollingUpdate": {"maxUnavailable": 1}})], [],
                       placed=2)
            self.check(cluster, [in_namespace(web, "other")], [])

    def test_a_quota_counts_what_its_scopes_and_its_status_say(self):
        high = {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["high"]}]}
        for quota, pod, ready in [
                (a_resource_quota({"pods": 1}, scopeSelector=high), {}, 3),
                (a_resource_quota({"pods": 1}, scopeSelector=high), {"priorityClassName": "high"}, 1),
                (a_resource_quota({"pods": 1}, scopes=["BestEffort"]), {}, 3),
                (a_resource_quota({"pods": 1}, scopes=["Terminating"]), {"activeDeadlineSeconds": 9}, 1),
                (a_resource_quota({"limits.memory": "9Gi"}), {}, 0),
                (a_resource_quota({"count/jobs.batch": 0}), {}, 0),
                ({**a_resource_quota({"cpu": "9"}), "status": {"used": {"cpu": "7"}}}, {}, 2)]:
            with self.subTest(quota=quota, pod=pod):
                self.check([*nodes(1), a_class("high", 9), quota], [workload("Job", pod=pod, parallelism=3)],
                           ["ExceededQuota"] * (ready < 3), web=(ready, 0))

    def test_a_quota_counts_gpus_and_claims(self):
        gpus = workload("Deployment", replicas=3)
        gpus["spec"]["template"]["spec"] = limited(a_pod(""), {"example.com/gpu": 1})["spec"]
        self.check([offering(a_node("n"), {"example.com/gpu": 8}), a_resource_quota({"requests.example.com/gpu": 2})],
                   [gpus], ["ExceededQuota"], web=(2, 0))
        disks = {"kind": "StorageClass", "metadata": {"name": "disks"}, "provisioner": "example.com/disks"}
        claim = {"metadata": {"name": "data"},
                 "spec": {"storageClassName": "disks", "resources": {"requests": {"storage": "2Gi"}}}}
        for key in "requests.storage", "disks.storageclass.storage.k8s.io/requests.storage":
            self.check([*nodes(1), disks, a_resource_quota({key: "5Gi"})],
                       [workload("StatefulSet", replicas=3, volumeClaimTemplates=[claim])], ["ExceededQuota"],
                       web=(2, 0))

    def test_a_quota_fails_only_the_release_that_exceeds_it(self):
        web = workload("Deployment", replicas=3)
        self.check([*nodes(1), a_resource_quota({"pods": 1}), *running(web, "n0", "n0")], [web], [], web=(2, 0))
        self.check([*nodes(1), *running(web, "n0", "n0", "n0")], [a_resource_quota({"pods": 2})], ["ExceededQuota"])

    def test_a_rollout_takes_back_its_quota_before_one_that_was_refused_tries_again(self):
        web, waiting = workload("DaemonSet"), workload("DaemonSet", "waiting")
        cluster = [*nodes(1), a_resource_quota({"pods": 1}), *running(web, "n0"), stored(waiting)]
        for release in [waiting, changed(web)], [changed(web), waiting]:
            self.check(cluster, release, [], web=(1, 0), waiting=(0, 0))

    def test_a_limit_range_refuses_what_is_out_of_its_bounds(self):
        for limit, message in [
                ({"type": "Container", "min": {"cpu": "2"}}, "minimum cpu usage per Container is 2, but request is 1"),
                ({"type": "Container", "default": {"cpu": "500m"}}, "must be less than or equal to cpu limit of 0.5"),
                ({"type": "Pod", "max": {"memory": "1Gi"}},
                 "maximum memory usage per Pod is 1Gi.  No limit is specified"),
                ({"type": "Container", "max": {"cpu": "3"}, "maxLimitRequestRatio": {"cpu": "2"}}, "ratio is 3.0"),
                ({"type": "Container", "max": {"cpu": "3"}}, None)]:
            result = self.check([*nodes(1), an_object("v1", "LimitRange", "team", limits=[limit])],
                                [workload("Deployment"), a_pod("bare", "1")], ["Refused"] * 2 if message else [])
            for each in result["problems"]:
                self.assertIn(message, each["message"])

    def test_a_missing_priority_class_and_an_immutable_field_are_refused(self):
        result = self.check(nodes(1), [workload("Deployment", pod={"priorityClassName": "gold"})], ["Refused"])
        self.assertIn("no PriorityClass with name gold was found", result["problems"][0]["message"])
        web = workload("StatefulSet", replicas=1)
        for spec in {"selector": {"matchLabels": {}}}, {"podManagementPolicy": "Parallel"}, {"serviceName": "a"}, {
                "volumeClaimTemplates": [{"metadata": {"name": "data"}}]}:
            result = self.check([*nodes(1), *running(web, "n0")], [with_spec(web, **spec)], ["Refused"], placed=0)
            self.assertIn(f"spec.{next(iter(spec))}: field is immutable", result["problems"][0]["message"])

    def test_a_version_that_is_gone_and_a_namespace_that_is_missing_get_warnings(self):
        spaces = [{"kind": "Namespace", "metadata": {"name": name}} for name in ("kube-system", "default", "new")]
        release = [{**a_budget(), "apiVersion": "policy/v1beta1"}, spaces.pop(), in_namespace(a_pod("a"), "new"),
                   in_namespace(a_pod("a"), "prdo")]
        warnings = self.check([*nodes(1), *spaces], release, [])["warnings"].splitlines()
        self.assertEqual([("write policy/v1" in each, '"prdo"' in each) for each in warnings],
                         [(True, False), (False, True)])

    def test_a_name_that_the_server_would_refuse_is_bad_input(self):
        for manifest, place in [
                (workload("Deployment", "Web"), "metadata.name"), (workload("Deployment", "a_b"), "metadata.name"),
                (workload("StatefulSet", "a.b"), "metadata.name"), (workload("StatefulSet", "a" * 53), "metadata.name"),
                (workload("Job", "a" * 64), "metadata.name"), (a_pod("a-"), "metadata.name"),
                (in_namespace(a_pod("a"), "a.b"), "metadata.namespace"),
                (labelled(a_pod("a"), version="1.0+build"), "metadata.labels.version"),
                (changed(workload("Deployment"), name="Main"), "spec.template.spec.containers[0].name")]:
            result = self.usher("simulate", "-f", self.cluster(*nodes(1)), "--apply", self.file("a.json", manifest),
                                status=2)
            self.assertIn(f'": {place}: ', result.stderr)
        self.check(nodes(1), [workload("Deployment", "a.b-c"), workload("StatefulSet", "a" * 52)], [])


class Verdicts(ChangeTest):
    WEB = workload("Deployment", cpu="2", replicas=2)

    def test_what_was_pending_before_fails_no_change(self):
        before = [a_pod("gated", schedulingGates=[{"name": "a.b/c"}]), a_pod("huge", "9"), workload("Job", "big", "9")]
        result = self.check([*nodes(1), *before], [self.WEB], [], web=(2, 0))
        self.assertEqual([each["pendingBefore"] for each in result["pending"]], [True] * 3)
        self.check([*nodes(1), *before], None, ["Pending"] * 3)

    def test_victims_are_made_again_and_may_preempt_in_turn(self):
        middle = workload("Deployment", "middle", "4", pod={"priority": 5}, replicas=1)
        cluster = [*nodes(2), *running(middle, "n0"), *running(self.WEB, "n1", "n1")]
        urgent = a_pod("urgent", "4", priority=9, nodeSelector={"kubernetes.io/hostname": "n0"})
        result = self.check(cluster, [urgent], ["Pending"], middle=(1, 0), web=(0, 2))
        self.assertEqual(len(result["preempted"]), 3)
        self.check([*cluster, a_node("spare", "4")], [urgent], [], middle=(1, 0))

    def test_a_victim_breaks_its_budget_even_if_it_finds_a_node(self):
        cluster = [*nodes(2), *running(self.WEB, "n0", "n0")]
        urgent = a_pod("urgent", "2", priority=9, nodeSelector={"kubernetes.io/hostname": "n0"})
        self.check([*cluster, a_budget(minAvailable=2)], [urgent], ["BrokenBudget"], web=(2, 0))
        self.check([*cluster, a_budget(minAvailable=1)], [urgent], [], web=(2, 0))

    def test_a_budget_fails_only_the_change_that_leaves_it_shorter(self):
        cluster = [*nodes(2), *running(self.WEB, "n0", "n0")]
        self.check([*cluster, a_budget(minAvailable=2)], [with_spec(self.WEB, replicas=1)], ["BrokenBudget"])
        self.check([*cluster, a_budget(minAvailable=2)], [with_spec(changed(self.WEB), strategy={"type": "Recreate"})],
                   [])
        self.check([*cluster, a_budget(minAvailable=3)], [changed(self.WEB)], [])

    def test_the_default_profile_stands_in_for_another_scheduler(self):
        for cpu, problems in ("1", []), ("9", ["Pending"]):
            result = self.check(nodes(1), [workload("Job", cpu=cpu, pod={"schedulerName": "volcano"})], problems)
            self.assertIn("No profile has the schedulerName volcano", result["notes"][0])

    def test_the_text_leads_with_the_verdict_and_has_pods_only_if_it_is_wide(self):
        gpu_nodes = [labelled(offering(each, {"example.com/gpu": 2}), pool=f"p{i % 2}")
                     for i, each in enumerate(nodes(4))]
        train = workload("Job", "train", parallelism=500)
        train["spec"]["template"]["spec"] = limited(a_pod(""), {"example.com/gpu": 1})["spec"]
        arguments = ["simulate", "-f", self.cluster(*gpu_nodes), "--apply", self.file("a.json", [self.WEB, train])]
        text = self.usher(*arguments, status=1).stdout
        self.assertTrue(text.startswith("FAIL: 1 problem.\n  Pending       Job default/train: "))
        for line in (r"Deployment default/web +new +2/2 +0 +ok", r"Job default/train +new +8/500 +492 +Pending",
                     r"492 pending: Insufficient example.com/gpu", r"POOL .* example.com/gpu", r"p1 +2 .* 0/4 -> 4/4"):
            self.assertRegex(text, f"\n{line}\n")
        self.assertLess(text.count("\n"), 25)
        self.assertEqual(self.usher(*arguments, "-owide", status=1).stdout.count("\ndefault/train-"), 500)

    def test_the_manual_shows_what_its_example_gives(self):
        text = self.usher("simulate", "-f", EXAMPLES / "gate/cluster.yaml", "--apply", EXAMPLES / "gate/release.yaml",
                          status=1).stdout
        self.assertIn(textwrap.indent(text, "    "), (EXAMPLES.parent / "docs/simulate.md").read_text())


class Drains(ChangeTest):
    def test_a_budget_lets_a_pod_go_once_the_last_is_replaced(self):
        web = workload("Deployment", replicas=4)
        for room, terms, problems, counts in [
                ("4", {"maxUnavailable": 1}, [], (4, 0)), ("4", {"minAvailable": "70%"}, [], (4, 0)),
                ("4", {"minAvailable": "80%"}, ["BlockedDrain"], None),
                ("4", {"maxUnavailable": 0}, ["BlockedDrain"], None),
                ("2", {"minAvailable": 3}, ["Pending", "BlockedDrain"], (3, 1)),
                ("2", {"minAvailable": 1}, ["Pending"], (2, 2))]:
            with self.subTest(room=room, **terms):
                self.check([a_node("n0"), a_node("n1", room), a_budget(**terms), *running(web, *["n0"] * 4)], None,
                           problems, "--drain=n0", web=counts)

    def test_the_other_refusals_of_the_eviction_api(self):
        deployment, first, second = running(workload("Deployment", replicas=2), "n0", "n1")
        said = {**a_budget(minAvailable=1), "status": {"disruptionsAllowed": 0}}
        for objects, problems in [
                ([first, a_budget(minAvailable=0), a_budget("twice", minAvailable=0)], ["BlockedDrain"]),
                ([first, said], ["BlockedDrain"]), ([unready(first), a_budget(minAvailable=1)], []),
                ([unready(first), a_budget(minAvailable=2)], ["BlockedDrain"]),
                ([unready(first), a_budget(minAvailable=2, unhealthyPodEvictionPolicy="AlwaysAllow")], []),
                ([*running(workload("Job", "job"), "n0"), a_budget("job", "job", maxUnavailable=1)], ["BlockedDrain"])]:
            with self.subTest(objects[1:]):
                self.check([*nodes(2), deployment, second, *objects], None, problems, "--drain=n0")

    def test_a_job_fails_once_it_loses_more_pods_than_it_may(self):
        for limit, problems, counts in (2, [], (3, 0)), (1, ["FailedJob"], (0, 0)):
            job = workload("Job", parallelism=3, backoffLimit=limit)
            self.check([*nodes(2), *running(job, "n0", "n0", "n1")], None, problems, "--drain=n0", web=counts)

    def test_a_workload_that_is_written_by_hand_is_placed_before_the_drain(self):
        self.check([*nodes(3), workload("Deployment", pod=apart(), replicas=3)], None, ["Pending"], "--drain=n0",
                   web=(2, 1))

    def test_an_evicted_pod_has_to_get_past_admission_again(self):
        cluster = [*nodes(2), *running(changed(workload("ReplicaSet", replicas=2), **needing("2")), "n0", "n1")]
        self.check([*cluster, a_resource_quota({"pods": 1})], None, ["ExceededQuota"], "--drain=n0")
        self.check([*cluster,
                    stored(an_object("v1", "LimitRange", "a", limits=[{"type": "Container", "max": {"cpu": 1}}]))],
                   None, ["Refused"], "--drain=n0")

    def test_a_pod_whose_class_is_gone_does_not_come_back(self):
        web = workload("ReplicaSet", pod={"priorityClassName": "gone", "priority": 1})
        self.check([*nodes(2), a_class("other", 1), *running(web, "n0")], None, ["Refused"], "--drain=node/n0")

    def test_a_taint_that_is_applied_evicts_too(self):
        tainted = a_node("n0", taints=[{"key": "a", "effect": "NoExecute"}])
        self.check([*nodes(1), *running(workload("ReplicaSet"), "n0")], [tainted], ["Pending"], web=(0, 1))

    def test_the_pods_that_an_autoscaler_would_not_evict_are_named(self):
        pins = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}
        deployment, *pods = running(workload("Deployment", replicas=3), "n0", "n0", "n0")
        pods[:2] = [annotated(pod, **{key: value}) for pod, (key, value) in zip(pods, pins.items())]
        self.usher("snapshot", "-f", self.cluster(*nodes(2), deployment, *pods), "snapshot.json")
        text = " ".join(self.usher("simulate", "-f", "snapshot.json", "--drain=n0").stdout.split())
        for number, (key, value) in enumerate(pins.items()):
            self.assertIn(f"{key}={value} pins default/web-old-{number}.", text)
