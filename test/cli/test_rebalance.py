"""`usher rebalance` on files: each goal, what is never moved, and the forms of the answer."""

import copy
import json
import textwrap
from collections import Counter
from pathlib import Path

from metrics_api import a_node_sample, a_pod_sample
from objects import (GPU, a_configuration, a_gang, a_gpu_node, a_member, a_node, a_pod, annotated, in_zone, labelled,
                     limited, owned, scoring_by)
from program import EXAMPLES, ProgramTest
from running import (HOSTNAME, ZONE, a_budget, an_object, apart, changed, needing, nodes, running, stored, with_spec,
                     workload)

NOW = 1_800_000_000


def spread_by(key=ZONE, skew=1, when="DoNotSchedule", app="web"):
    return {"topologySpreadConstraints": [{"topologyKey": key, "maxSkew": skew, "whenUnsatisfiable": when,
                                           "labelSelector": {"matchLabels": {"app": app}}}]}


def rather_apart():
    (term,) = apart()["affinity"]["podAntiAffinity"].popitem()[1]
    return {"affinity": {"podAntiAffinity": {
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]}}}


def replicas(name, cpu, *hosts, kind="ReplicaSet", **spec):
    return running(workload(kind, name, cpu, spec, replicas=len(hosts)), *hosts)


def on_gpus(name, gpus, *hosts):
    target = workload("ReplicaSet", name, replicas=len(hosts))
    target["spec"]["template"]["spec"] = limited(a_pod(""), {GPU: str(gpus)})["spec"]
    return running(target, *hosts)


def ownerless(name, cpu, host):
    return stored(a_pod(name, cpu, nodeName=host))


class PlanTest(ProgramTest):
    def plan(self, goals, objects, *flags):
        return json.loads(self.usher("rebalance", "-ojson", f"--goal={goals}", "-f", self.cluster(*objects),
                                     *flags).stdout)

    def moves(self, goals, objects, *flags):
        return [f"{each['pod'].partition('/')[2]} {each['from']}>{each['to']}"
                for each in self.plan(goals, objects, *flags)["moves"]]

    def hosts_after(self, goals, objects, *flags):
        """How many pods each node has. A second plan has to move nothing."""
        objects = copy.deepcopy(objects)
        pods = {"default/" + each["metadata"]["name"]: each for each in objects if each["kind"] == "Pod"}
        for move in self.plan(goals, objects, *flags)["moves"]:
            self.assertEqual(pods[move["pod"]]["spec"]["nodeName"], move["from"])
            pods[move["pod"]]["spec"]["nodeName"] = move["to"]
        self.assertEqual(self.moves(goals, objects, *flags), [])
        return Counter(each["spec"].get("nodeName") for each in pods.values())


class Spread(PlanTest):
    ZONES = [in_zone(a_node(f"n{i}"), zone) for i, zone in enumerate("abc")]

    def test_a_constraint_by_the_hash_counts_once_without_the_replica_set(self):
        rule = spread_by()
        rule["topologySpreadConstraints"][0]["matchLabelKeys"] = ["pod-template-hash"]
        deployment, *pods = replicas("web", "100m", "n0", "n0", "n1", "n1", kind="Deployment", **rule)
        for pod in pods:
            pod["metadata"]["labels"] = {**pod["metadata"]["labels"], "pod-template-hash": "old"}
        plan = self.plan("spread", [*self.ZONES, deployment, *pods])
        self.assertEqual((plan["before"]["brokenConstraints"], len(plan["moves"])), (1, 1))
        self.assertIn("pod-template-hash=old", plan["moves"][0]["why"])

    def test_a_zone_that_has_come_back_gets_its_share(self):
        for when in "DoNotSchedule", "ScheduleAnyway":
            cluster = self.ZONES + replicas("web", "100m", *["n0", "n1"] * 4, **spread_by(when=when))
            self.assertEqual(self.hosts_after("spread", cluster), {"n0": 3, "n1": 3, "n2": 2})

    def test_nothing_moves_for_a_constraint_that_holds_or_that_nobody_has_set(self):
        self.assertEqual(self.moves("spread", self.ZONES + replicas("web", "100m", "n0", "n0", "n1",
                                                                    **spread_by(skew=2))), [])
        self.assertEqual(self.moves("spread", self.ZONES + replicas("web", "100m", *["n0"] * 12)), [])

    def test_the_default_constraints_of_a_profile_count(self):
        args = {"defaultingType": "List", "defaultConstraints": [
            {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]}
        config = self.file("config.json", a_configuration(
            profiles=[{"pluginConfig": [{"name": "PodTopologySpread", "args": args}]}]))
        self.assertEqual(self.hosts_after("spread", self.ZONES + replicas("web", "100m", *["n0"] * 3), "--config",
                                          config), {"n0": 1, "n1": 1, "n2": 1})

    def test_no_pod_is_evicted_for_a_zone_that_is_full_or_cordoned(self):
        web = replicas("web", "1", "n0", "n0", "n1", "n1", **spread_by())
        for last in [self.ZONES[2], ownerless("big", "4", "n2")], [in_zone(a_node("n2", unschedulable=True), "c")]:
            plan = self.plan("spread", self.ZONES[:2] + last + web)
            self.assertEqual(plan["moves"], [])
            self.assertIn("its skew is 2, and maxSkew is 1", plan["unmet"][0]["reason"])

    def test_a_pod_leaves_a_node_that_it_no_longer_selects(self):
        cluster = self.ZONES + replicas("web", "1", "n0", "n1", nodeSelector={ZONE: "b"})
        self.assertEqual(self.moves("spread", cluster), ["web-old-0 n0>n1"])

    def test_one_move_ends_all_the_conflicts_of_one_pod(self):
        cluster = self.ZONES + replicas("web", "100m", "n0", "n0", "n0") + replicas("shy", "100m", "n0", **apart())
        self.assertEqual(self.moves("spread", cluster), ["shy-old-0 n0>n1"])
        cluster[-1]["metadata"].pop("ownerReferences")
        self.assertEqual(self.hosts_after("spread", cluster)["n0"], 1)

    def test_a_pod_follows_the_one_that_it_needs(self):
        near = {"affinity": {"podAffinity": apart("cache")["affinity"]["podAntiAffinity"]}}
        self.assertEqual(self.moves("spread",
                                    self.ZONES + replicas("cache", "1", "n2") + replicas("web", "1", "n0", **near)),
                         ["web-old-0 n0>n2"])


class Consolidate(PlanTest):
    def test_one_move_serves_both_goals_as_the_manual_shows(self):
        printed = self.usher("rebalance", "-f", EXAMPLES / "unbalanced.yaml", "--goal=spread,consolidate").stdout
        self.assertIn("2 moves", printed)
        self.assertIn(textwrap.indent(printed, "    "), (EXAMPLES.parent / "docs/rebalance.md").read_text())

    def test_a_half_empty_pool_is_halved_in_the_fewest_moves(self):
        cluster = nodes(4) + replicas("web", "1", "n0", "n0", "n0", "n1", "n2", "n2", "n2", "n3")
        plan = self.plan("consolidate", cluster)
        self.assertEqual((len(plan["moves"]), plan["emptied"]), (2, ["n1", "n3"]))
        self.assertEqual((plan["before"]["nodesInUse"], plan["after"]["nodesInUse"]), (4, 2))
        self.assertEqual(self.hosts_after("consolidate", cluster), {"n0": 4, "n2": 4})

    def test_an_empty_node_is_not_filled(self):
        plan = self.plan("consolidate", nodes(3) + replicas("web", "3", "n0", "n1"))
        self.assertEqual((plan["moves"], plan["emptied"], plan["empty"]), ([], [], ["n2"]))

    def test_the_pods_that_come_with_a_node_go_with_it(self):
        static = annotated(ownerless("proxy-n1", "100m", "n1"), **{"kubernetes.io/config.mirror": "1"})
        cluster = (nodes(2) + running(workload("DaemonSet", "agent", "100m"), "n0", "n1") + [static]
                   + replicas("web", "1", "n0", "n0", "n1"))
        self.assertEqual(self.moves("consolidate", cluster), ["web-old-2 n1>n0"])

    def test_a_pod_that_another_needs_is_not_taken_from_it(self):
        near = {"affinity": {"podAffinity": apart("cache")["affinity"]["podAntiAffinity"]}}
        cluster = nodes(2) + [ownerless("db", "1", "n0")] + replicas("cache", "1", "n1") + replicas("web", "1", "n1",
                                                                                                    **near)
        plan = self.plan("consolidate", cluster)
        self.assertEqual(plan["moves"], [])
        self.assertRegex(plan["kept"][1]["reason"], "cannot go: .*affinity")

    def test_a_soft_constraint_is_given_up_only_if_spread_is_no_goal_and_the_plan_says_so(self):
        cluster = nodes(2) + replicas("web", "1", "n0", "n1", **spread_by(when="ScheduleAnyway"))
        plan = self.plan("consolidate", cluster)
        (move,) = plan["moves"]
        (rule,) = move["givesUp"]
        self.assertRegex(rule, "^the spread of app=web")
        text = self.usher("rebalance", "--goal=consolidate", "-f", self.cluster(*cluster), "--report=plan.html").stdout
        self.assertRegex(text, f"(?s)do not hold +0 +1.*are given up:\n  - {rule}\n.*Add the goal spread")
        self.assertIn('id="given-up"', (self.folder / "plan.html").read_text())
        self.assertEqual(self.moves("spread,consolidate", cluster), [])

    def test_a_soft_rule_is_kept_if_any_node_that_stays_keeps_it(self):
        for rule in rather_apart(), spread_by("kubernetes.io/hostname", when="ScheduleAnyway"):
            for staying, most in (12, 1), (6, 2):
                pinned = [ownerless(f"db{i}", f"{100 + i}m", f"n{i}") for i in range(staying)]
                web = replicas("web", "100m", *(f"n{i}" for i in range(12, 24)), **rule)
                plan = self.plan("consolidate", nodes(24) + pinned + web)
                self.assertEqual(len(plan["emptied"]), 12)
                self.assertEqual(max(Counter(each["to"] for each in plan["moves"]).values()), most, rule)
                self.assertEqual(any(each["givesUp"] for each in plan["moves"]), most > 1)

    def test_the_preference_of_a_pod_that_stays_counts_too(self):
        cluster = nodes(2) + replicas("web", "1", "n0") + replicas("batch", "100m", "n1", "n1", **rather_apart())
        self.assertEqual(self.moves("spread,consolidate", cluster), [])
        self.assertEqual([each["givesUp"] != [] for each in self.plan("consolidate", cluster)["moves"]], [True])

    def test_each_rule_that_a_move_gives_up_is_named(self):
        web = replicas("web", "1", "n0", "n1", **rather_apart(), **spread_by(when="ScheduleAnyway"))
        self.assertEqual([len(each["givesUp"]) for each in self.plan("consolidate", nodes(2) + web)["moves"]], [2])

    def test_no_rule_is_given_up_if_as_many_nodes_go_without_that(self):
        web = replicas("web", "1", "n0", "n1", "n2", "n3", **spread_by(when="ScheduleAnyway"))
        plan = self.plan("consolidate", nodes(4) + web + replicas("other", "1", "n0", "n0", "n2", "n2"))
        self.assertEqual((len(plan["emptied"]), plan["after"]["brokenConstraints"]), (2, 0))

    def test_a_preferred_anti_affinity_is_spared_only_if_spread_is_a_goal(self):
        cluster = nodes(3) + replicas("db", "1", "n2") + replicas("web", "1", "n0", "n1", **rather_apart())
        self.assertEqual(sorted(self.hosts_after("consolidate", cluster).values()), [3])
        plan = self.plan("spread,consolidate", cluster)
        self.assertEqual(plan["after"]["nodesInUse"], 2)
        self.assertIn("would harm the preferred anti-affinity to app=web", plan["kept"][0]["reason"])

    def test_new_pods_are_spread_softly_before_they_are_packed(self):
        web = workload("Deployment", cpu="100m", pod=spread_by(when="ScheduleAnyway"), replicas=6)
        cluster = self.cluster(*nodes(6), ownerless("db", "1", "n4"), web)
        hosts = Counter(self.simulate("-f", cluster, "--config", EXAMPLES / "rebalancing.yaml").values())
        self.assertEqual((sorted(hosts.values()), hosts["n4"]), ([3, 3], 3))

    def test_a_job_loses_no_more_pods_than_it_survives(self):
        ignoring = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
        failing = {"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}
        for spec, failed, moves in [({}, 0, 3), ({}, 4, 2), ({"backoffLimit": 0}, 0, 0),
                                    ({"backoffLimitPerIndex": 0}, 0, 0),
                                    ({"backoffLimit": 0, "podFailurePolicy": {"rules": [ignoring, failing]}}, 0, 3),
                                    ({"podFailurePolicy": {"rules": [failing, ignoring]}}, 0, 0)]:
            job = {**workload("Job", "batch", parallelism=3, **spec), "status": {"failed": failed}}
            cluster = nodes(4) + [ownerless("db", "1", "n3")] + running(job, "n0", "n1", "n2")
            self.assertEqual(len(self.moves("consolidate", cluster, "--move-jobs")), moves, spec)

    def test_wanted_pods_hide_no_skew(self):
        plan = json.loads(self.usher("rebalance", "-ojson", "-f", EXAMPLES / "unbalanced.yaml", "--room-for=pod/web-0",
                                     "--count=2", "--goal=spread,defragment").stdout)
        self.assertEqual((len(plan["moves"]), plan["before"]["brokenConstraints"], len(plan["room"])), (2, 1, 2))

    def test_it_names_what_keeps_room_from_being_made(self):
        cluster = nodes(2) + replicas("web", "1", "n0", "n1")
        for more, cause in [([a_pod("big", "4"), a_budget(maxUnavailable=0)], "is under the PodDisruptionBudget web"),
                            ([a_pod("big", "5")], "no node that would do is large enough"),
                            ([a_pod("big", "4"), *replicas("db", "2", "n0", "n1")], "have nowhere else to go")]:
            self.assertIn(cause, self.plan("defragment", cluster + more)["unmet"][0]["reason"])

    def test_a_pending_pod_that_fits_keeps_its_room(self):
        cluster = nodes(2) + replicas("web", "2", "n0", "n1")
        self.assertEqual(len(self.moves("consolidate", cluster)), 1)
        self.assertEqual(self.moves("consolidate", cluster + [a_pod("new", "1")]), [])

    def test_the_scheduler_keeps_new_pods_off_empty_nodes_while_others_have_room(self):
        cluster = self.cluster(*nodes(2), *running(workload("DaemonSet", "agent", "0"), "n0", "n1"),
                               ownerless("db", "2", "n0"), *(a_pod(f"p{i}", "1") for i in range(3)))
        self.assertEqual(self.simulate("-f", cluster)["p0"], "n1")
        self.assertEqual(self.simulate("-f", cluster, "--config", EXAMPLES / "rebalancing.yaml"),
                         {"p0": "n0", "p1": "n0", "p2": "n1"})


class Pins(PlanTest):
    """One pod on n1 is all that keeps that node in use."""

    def reason(self, objects, *flags, host=None):
        plan = self.plan("consolidate", [nodes(2)[0], host or nodes(2)[1], ownerless("db", "1", "n0"), *objects],
                         *flags)
        self.assertEqual(plan["emptied"], ["n1"] if plan["moves"] else [])
        return next((each["reason"] for each in plan["kept"] if each["node"] == "n1"), "moved")

    def with_annotations(self, annotations, **spec):
        owner, pod = replicas("web", "1", "n1", **spec)
        return [owner, annotated(pod, **annotations)]

    def test_what_is_never_moved_is_named(self):
        disk = {"name": "data", "emptyDir": {}}
        for objects, wanted in [
                (replicas("web", "1", "n1"), "moved"),
                ([ownerless("lone", "1", "n1")], "default/lone has no controller"),
                (replicas("web", "1", "n1", priorityClassName="system-cluster-critical"), "is system-critical"),
                (replicas("web", "1", "n1", priority=2000001000), "is system-critical"),
                (replicas("web", "1", "n1", volumes=[disk]), "has local storage in the emptyDir data"),
                (replicas("web", "1", "n1", volumes=[{"name": "logs", "hostPath": {"path": "/l"}}]),
                 "the hostPath logs"),
                (replicas("web", "1", "n1", volumes=[{**disk, "emptyDir": {"medium": "Memory"}}]), "moved"),
                (replicas("web", "1", "n1", volumes=[{"name": "settings", "configMap": {"name": "c"}}]), "moved"),
                (replicas("web", "1", "n1", kind="Job"), "runs to completion"),
                (replicas("web", "1", "n1", kind="Workflow", restartPolicy="Never")[1:], "runs to completion"),
                (replicas("web", "1", "n1", schedulerName="other"), 'belongs to the scheduler "other"')]:
            with self.subTest(wanted):
                self.assertIn(wanted, self.reason(objects))

    def test_a_snapshot_keeps_what_pins_a_pod_or_a_node(self):
        hosts = [annotated(each, **{"cluster-autoscaler.kubernetes.io/scale-down-disabled": str(i == 4).lower()})
                 for i, each in enumerate(nodes(6))]
        cluster = (hosts + replicas("disk", "100m", "n1", volumes=[{"name": "d", "hostPath": {"path": "/secret"}}])
                   + replicas("once", "100m", "n2", restartPolicy="OnFailure") + replicas("web", "100m", "n3", "n4",
                                                                                          "n5"))
        cluster[-3] = annotated(cluster[-3], **{"descheduler.alpha.kubernetes.io/prefer-no-eviction": ""})
        saved = self.usher("snapshot", "-f", self.cluster(*cluster)).stdout
        self.assertNotIn("secret", saved)
        self.assertEqual(self.plan("consolidate", cluster)["emptied"], ["n5"])
        self.assertEqual(self.plan("consolidate", json.loads(saved)["items"])["emptied"], ["n5"])

    def test_a_snapshot_of_an_earlier_release_says_what_it_lacks(self):
        self.assertIn("does not show local storage",
                      self.usher("rebalance", "-f", Path(__file__).parent / "stored/snapshot-1.json").stderr)

    def test_jobs_are_moved_if_that_is_asked_for(self):
        self.assertEqual(self.reason(replicas("web", "1", "n1", kind="Job"), "--move-jobs"), "moved")

    def test_annotations_protect_a_pod(self):
        for key, value in [("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),
                           ("karpenter.sh/do-not-disrupt", "true"), ("karpenter.sh/do-not-evict", "true"),
                           ("karpenter.sh/do-not-disrupt", "30m"),
                           ("descheduler.alpha.kubernetes.io/prefer-no-eviction", "")]:
            self.assertIn(f"has {key}={value}", self.reason(self.with_annotations({key: value})))
        expired = self.with_annotations({"karpenter.sh/do-not-disrupt": "30m"})
        expired[1]["status"] = {"startTime": "2020-01-01T00:00:00Z"}
        self.assertEqual(self.reason(expired), "moved")

    def test_annotations_let_local_storage_go_and_nothing_else(self):
        volumes = [{"name": "tmp", "emptyDir": {}}, {"name": "cache", "emptyDir": {}}]
        named = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
        for annotations, wanted in [({"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}, "moved"),
                                    ({"descheduler.alpha.kubernetes.io/evict": ""}, "moved"),
                                    ({named: "tmp, cache"}, "moved"), ({named: "tmp"}, "the emptyDir cache")]:
            self.assertIn(wanted, self.reason(self.with_annotations(annotations, volumes=volumes)))
            self.assertIn("no controller", self.reason([annotated(ownerless("lone", "1", "n1"), **annotations)]))

    def test_annotations_protect_a_node(self):
        for key in "cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt":
            self.assertEqual(self.reason(replicas("web", "1", "n1"), host=annotated(nodes(2)[1], **{key: "true"})),
                             f"it has {key}=true")

    def test_a_volume_goes_only_where_it_can_be_reached(self):
        def with_volume(key, value):
            term = {"matchExpressions": [{"key": key, "operator": "In", "values": value}]}
            volume = an_object("v1", "PersistentVolume", "pv", nodeAffinity={"required": {"nodeSelectorTerms": [term]}})
            claim = annotated(stored(an_object("v1", "PersistentVolumeClaim", "data", volumeName="pv")),
                              **{"pv.kubernetes.io/bind-completed": "yes"})
            return [volume, claim, *replicas("web", "1", "n1", volumes=[
                {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])]
        self.assertIn("local storage in the PersistentVolumeClaim data", self.reason(with_volume(HOSTNAME, ["n1"])))
        self.assertIn("PersistentVolume's node affinity", self.reason(with_volume(ZONE, ["b"])))
        self.assertEqual(self.reason(with_volume(ZONE, ["a", "b"])), "moved")

    def test_a_budget_has_to_allow_one_eviction(self):
        web = replicas("web", "1", "n1")
        for budgets, wanted in [
                ([a_budget(maxUnavailable=1)], "moved"), ([a_budget(minAvailable=1)], "allows no disruption"),
                ([{**a_budget(maxUnavailable=1), "status": {"disruptionsAllowed": 0}}], "allows no disruption"),
                ([a_budget(maxUnavailable=1), a_budget("second", maxUnavailable=1)], "more than one"),
                ([an_object("policy/v1", "PodDisruptionBudget", "all", selector={}, minAvailable=9)], "allows no"),
                ([an_object("policy/v1", "PodDisruptionBudget", "none", minAvailable=9)], "moved")]:
            self.assertIn(wanted, self.reason(web + budgets))

    def test_a_gang_spares_only_members_beyond_its_minimum(self):
        members = [stored(owned(a_member("train", i, "1", nodeName=f"n{i}"), "Trainer", "t")) for i in range(2)]
        self.assertIn("is in the gang train, which is at its minimum", self.reason([a_gang("train", 2), *members]))
        self.assertEqual(self.reason([a_gang("train", 1), *members]), "moved")

    def test_a_rollout_keeps_its_pods_in_place(self):
        target = workload("Deployment", replicas=2)
        self.assertIn("Deployment default/web, which is rolling out",
                      self.reason(running(target, "n1") + running(target, "n0", revision="new")[1:]))

    def test_the_replacement_is_made_from_the_present_template(self):
        for kind in "ReplicaSet", "StatefulSet", "Deployment":
            owner, pod = replicas("web", "1", "n1", kind=kind)
            selective = copy.deepcopy(owner)
            selective["spec"]["template"]["spec"]["nodeSelector"] = {ZONE: "b"}
            for edited, wanted in [(changed(owner, **needing("3")), "moved"),
                                   (changed(owner, **needing("3100m")), "room"),
                                   (selective, "cannot go"), (with_spec(owner, replicas=0), "would make no other")]:
                with self.subTest(kind=kind, wanted=wanted):
                    self.assertIn(wanted, self.reason([edited, pod]))

    def test_it_is_smaller_if_the_template_is_but_keeps_a_sidecar(self):
        owner, pod = replicas("web", "4", "n1")
        smaller = changed(owner, **needing("1"))
        self.assertEqual(self.reason([smaller, pod]), "moved")
        injected = with_spec(pod, containers=[*smaller["spec"]["template"]["spec"]["containers"],
                                              {"name": "proxy", "image": "proxy", **needing("2500m")}])
        self.assertIn("room", self.reason([smaller, injected]))


class Load(PlanTest):
    def cluster_using(self, *hosts, system=0, of_pods=True):
        """Each of `hosts` has the cores that the pods of one node use. Every pod requests 100m."""
        objects = nodes(len(hosts), "10")
        for i, uses in enumerate(hosts):
            objects.append(a_node_sample(f"n{i}", sum(uses) + system, NOW))
            for j, cores in enumerate(uses):
                objects += replicas(f"p{i}{j}", "100m", f"n{i}")
                objects += [a_pod_sample(f"p{i}{j}-old-0", cores, NOW)] if of_pods else []
        return objects

    def test_the_smallest_pod_that_cools_a_node_goes_to_the_coolest(self):
        cluster = self.cluster_using([5, 3, 1.5, 0.2], [3], [1])
        self.assertEqual(self.moves("load", cluster), ["p01-old-0 n0>n2"])
        plan = self.plan("load", cluster)
        self.assertEqual([plan[when][key] for key in ("hotNodes", "highestLoad") for when in ("before", "after")],
                         [1, 0, 97, 67])

    def test_a_pod_that_would_overload_any_node_stays(self):
        plan = self.plan("load", self.cluster_using([9, 0.1], [1], []))
        self.assertEqual(plan["moves"], [])
        self.assertIn("p00-old-0 cannot go: the nodes with room would get too much load", plan["unmet"][0]["reason"])

    def test_no_target_comes_near_to_being_hot(self):
        self.assertEqual(self.moves("load", self.cluster_using([7, 2], [5.1])), [])
        self.assertEqual(self.moves("load", self.cluster_using([7, 2], [5])), ["p01-old-0 n0>n1"])
        self.assertEqual(self.moves("load", self.cluster_using([7, 2], [5]), "--hot=95"), [])

    def test_without_samples_of_pods_each_has_its_share_of_the_node(self):
        self.assertEqual(len(self.moves("load", self.cluster_using([1] * 10, [], of_pods=False))), 2)

    def test_a_node_that_the_profile_fills_on_purpose_is_not_hot(self):
        config = self.file("config.json", a_configuration(
            profiles=scoring_by("MeasuredLoad", strategy="Pack", targetUtilization={"cpu": 85})))
        self.assertEqual(self.moves("load", self.cluster_using([7, 2], [1]), "--config", config), [])

    def test_consolidating_makes_no_node_hot(self):
        self.assertEqual(self.moves("load,consolidate", self.cluster_using([4], [4])), [])
        self.assertEqual(len(self.moves("load,consolidate", self.cluster_using([4], [2]))), 1)

    def test_it_says_when_there_are_no_samples(self):
        self.assertIn("no NodeMetrics", self.plan("load", nodes(1))["notes"][0])


class Defragment(PlanTest):
    HOSTS = [a_gpu_node(f"n{i}") for i in range(4)]
    SCATTERED = HOSTS + on_gpus("small", 1, "n0", "n0", "n0", "n1", "n2", "n2", "n3", "n3", "n3", "n3")

    def test_the_node_that_takes_the_fewest_moves_is_cleared(self):
        plan = self.plan("defragment", self.SCATTERED + [limited(a_pod("large"), {GPU: "8"})])
        self.assertEqual([(each["from"], each["to"], each["goal"]) for each in plan["moves"]],
                         [("n1", "n3", "defragment")])
        self.assertEqual(plan["room"], [{"pod": "default/large", "node": "n1", "afterMoves": 1}])
        self.hosts_after("defragment,consolidate", self.SCATTERED + [limited(a_pod("large"), {GPU: "8"})])

    def test_nothing_moves_for_a_pod_that_fits_or_never_will(self):
        for pod in [limited(a_pod("p"), {GPU: "7"}), limited(a_pod("p"), {GPU: "9"}),
                    limited(a_pod("p", nodeSelector={"no": "such"}), {GPU: "8"}),
                    limited(a_pod("p", schedulingGates=[{"name": "quota"}]), {GPU: "8"})]:
            self.assertEqual(self.moves("defragment", self.SCATTERED + [pod]), [])

    def test_a_shape_or_a_workload_may_be_named(self):
        for named in f"{GPU}=8,cpu=1", "deploy/large":
            large = stored(workload("Deployment", "large", replicas=0))
            large["spec"]["template"]["spec"] = limited(a_pod(""), {GPU: "8"})["spec"]
            plan = self.plan("defragment", self.SCATTERED + [large], "--room-for", named, "--count=9")
            self.assertEqual([each["afterMoves"] for each in plan["room"]], [1, 3])
            self.assertEqual((len(plan["moves"]), plan["after"]["podsWithRoom"]), (3, 2))

    def test_a_gang_gets_room_for_its_minimum_or_none(self):
        def gang(size):
            return [a_gang("train", size), *(limited(a_member("train", i), {GPU: "8"}) for i in range(size))]
        self.assertEqual(len(self.moves("defragment", self.SCATTERED + gang(2))), 3)
        plan = self.plan("defragment", self.SCATTERED + gang(3))
        self.assertEqual((plan["moves"], plan["unmet"][0]["subject"]), ([], "the gang default/train"))

    def test_a_gang_gets_it_in_one_rack(self):
        racks = [labelled(a_gpu_node(f"n{i}"), rack="ab"[i // 2]) for i in range(4)]
        gang = [annotated(a_gang("train", 2), **{"usher/topology-key": "rack"}),
                *(limited(a_member("train", i), {GPU: "8"}) for i in range(2))]
        cluster = racks + on_gpus("small", 1, "n1", "n1", "n1", "n2", "n3") + gang
        self.assertEqual(self.hosts_after("defragment", cluster), {"n1": 5, None: 2})

    def test_a_pod_that_is_in_the_way_by_a_port_or_a_rule_is_moved(self):
        def with_port(target):
            return {**target, "ports": [{"containerPort": 80, "hostPort": 80}]}
        owner = workload("ReplicaSet", replicas=1)
        containers = owner["spec"]["template"]["spec"]["containers"]
        containers[0] = with_port(containers[0])
        bystanders = replicas("other", "100m", "n0", "n0")
        for pending in (a_pod("p", nodeSelector={ZONE: "a"}, **apart()),
                        a_pod("p", nodeSelector={ZONE: "a"}, containers=containers)):
            self.assertEqual(self.moves("defragment", nodes(2) + running(owner, "n0") + bystanders + [pending]),
                             ["web-old-0 n0>n1"])

    def test_devices_are_freed_and_allocated_anew(self):
        api = "resource.k8s.io/v1"

        def claim(name, count, node=None, device=None):
            made = stored(an_object(api, "ResourceClaim", name, devices={"requests": [
                {"name": "gpu", "exactly": {"deviceClassName": "gpu", "count": count}}]}))
            term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
            result = {"request": "gpu", "driver": "gpu.example.com", "pool": node, "device": device}
            return made if not node else {**made, "status": {
                "allocation": {"devices": {"results": [result]}, "nodeSelector": {"nodeSelectorTerms": [term]}},
                "reservedFor": [{"resource": "pods", "name": name, "uid": "Pod" + name}]}}

        def claiming(name, **spec):
            return stored(a_pod(name, resourceClaims=[{"name": "gpu", "resourceClaimName": name}], **spec))
        cluster = [*nodes(2), an_object(api, "DeviceClass", "gpu"), claim("large", 4), claiming("large"),
                   *replicas("web", "100m", "n1", "n1")]
        for node, used in ("n0", 2), ("n1", 1):
            cluster.append(an_object(api, "ResourceSlice", node, driver="gpu.example.com", nodeName=node,
                                     pool={"name": node, "generation": 1, "resourceSliceCount": 1},
                                     devices=[{"name": f"g{i}"} for i in range(4)]))
            for i in range(used):
                cluster += [claim(f"{node}-{i}", 1, node, f"g{i}"),
                            owned(claiming(f"{node}-{i}", nodeName=node), "Server", "s")]
        self.assertEqual(self.moves("defragment", cluster), ["n1-0 n1>n0"])


class Output(PlanTest):
    CLUSTER = nodes(3) + replicas("web", "1", "n0", "n0", "n1") + [ownerless("<b>lone", "1", "n2")]

    def test_the_text_has_before_and_after_and_what_pins_each_node(self):
        text = self.usher("rebalance", "--goal=consolidate", "-f", self.cluster(*self.CLUSTER)).stdout
        self.assertRegex(text,
                         r"(?s)^3 moves: 3 for consolidate\..*Nodes in use, of 3 +3 +1\n.*consolidate: to empty n1\n"
                         r"  default/web-old-2 +n1 +-> +n2.*Emptied: n0 and n1.*n2: default/<b>lone has no controller")

    def test_the_page_has_them_too_and_names_stay_text(self):
        self.usher("rebalance", "-f", self.cluster(*self.CLUSTER), "--report=plan.html")
        page = (self.folder / "plan.html").read_text()
        for part in 'id="figures"', 'id="before"', 'id="after"', 'id="moves"', "&#60;b&#62;lone has no controller":
            self.assertIn(part, page)

    def test_the_page_gives_each_node_s_share_of_gpus(self):
        self.usher("rebalance", "-f", self.cluster(a_gpu_node("n0"), *on_gpus("web", 2, "n0")), "--report=plan.html")
        self.assertRegex((self.folder / "plan.html").read_text(), f"<title>n0: CPU .*, {GPU} 25%, 1 pod</title>")

    def test_a_configuration_gives_the_goals_and_the_flag_overrides_them(self):
        config = self.file("config.json", a_configuration(profiles=[{
            "plugins": {"multiPoint": {"enabled": [{"name": "Rebalancing"}]}},
            "pluginConfig": [{"name": "Rebalancing", "args": {"goals": ["spread"]}}]}]))
        self.assertIn("No move", self.usher("rebalance", "-f", self.cluster(*self.CLUSTER), "--config", config).stdout)
        self.assertEqual(len(self.moves("consolidate", self.CLUSTER, "--config", config)), 3)

    def test_bad_input_is_refused_with_its_cause(self):
        for flags, cause in [(["--goal=pack"], "a list of goals"), (["--goal="], "a list of goals"),
                             (["--count=2"], "--count goes with --room-for"), (["--hot=5"], "20"),
                             (["--room-for=cpus=1"], "RESOURCE=AMOUNT"), (["--room-for=cpu=lots"], "--room-for: cpu"),
                             (["--room-for=deploy/none"], "is not in the input"),
                             (["--goal=spread", "--room-for=cpu=1"], "needs the goal defragment")]:
            result = self.usher("rebalance", "-f", self.cluster(*self.CLUSTER), *flags, status=2)
            self.assertIn(cause, result.stderr)

    def test_bad_args_are_refused_with_their_place(self):
        for args, cause in [({}, "goals: is missing"), ({"goals": ["sprad"]}, 'did you mean "spread"'),
                            ({"goals": [], "interval": "0s"}, "interval"), ({"goals": [], "movesPerMinute": 0},
                                                                            "1 to")]:
            config = self.file("config.json", a_configuration(profiles=scoring_by("Rebalancing", **args)))
            self.assertIn(cause, self.usher("config", "check", config, status=2).stderr)
