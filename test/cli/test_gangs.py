"""Gangs in `explain`, `simulate`, snapshots and configurations."""

import json

from objects import a_configuration, a_gang, a_member, a_native_group, a_node, a_pod, annotated, labelled
from program import EXAMPLES, ProgramTest

EXAMPLE = EXAMPLES / "gang.yaml"
NATIVE = "--feature-gates=GenericWorkload=true,GangScheduling=true,TopologyAwareWorkloadScheduling=true"


class Explain(ProgramTest):
    def explain(self, *arguments, status=0):
        return json.loads(self.usher("explain", "-o", "json", *arguments, status=status).stdout)

    def test_the_manual_shows_what_it_prints(self):
        printed = self.usher("explain", "-f", EXAMPLE, "job/train", status=1).stdout
        self.assertIn("6 of 8 fit", printed)
        manual = (EXAMPLES.parent / "docs/gangs.md").read_text()
        self.assertIn("".join(f"    {line}".rstrip() + "\n" for line in printed.splitlines()), manual)

    def test_the_causes_are_those_of_the_first_member_that_does_not_fit(self):
        answer = self.explain("-f", EXAMPLE, "train-1", status=1)
        self.assertIsNone(answer["node"])
        self.assertEqual(len(answer["gang"].pop("fit")), 6)
        self.assertEqual(answer["gang"], {"name": "default/train", "minimum": 8, "placed": 0, "pending": 8,
                                          "domain": {"key": "rack", "value": "a"}, "stuckAt": "default/train-7",
                                          "couldEverFit": False})
        self.assertEqual([(sorted(each["nodes"]), each["rules"][0]["reason"]) for each in answer["causes"]],
                         [(["a1", "a2"], "Insufficient nvidia.com/gpu")])
        self.assertEqual(answer["message"], self.simulate("-f", EXAMPLE, status=1)["train-1"])

    def test_each_member_goes_where_simulate_puts_it(self):
        nodes = [labelled(a_node(f"n{i}"), rack="ab"[i % 2]) for i in range(5)]
        file = self.cluster(*nodes, annotated(a_gang("g", 3), **{"usher/topology-key": "rack"}),
                            *(a_member("g", i) for i in range(4)))
        for pod, node in self.simulate("-f", file).items():
            self.assertEqual(self.explain("-f", file, pod)["node"], node)

    def test_it_shows_all_the_victims_of_a_gang(self):
        file = self.cluster(a_node("n1"), a_node("n2"), a_pod("x", "4", nodeName="n1"), a_pod("y", "4", nodeName="n2"),
                            a_gang("g", 2), *(a_member("g", i, "4", priority=1) for i in range(2)))
        self.assertEqual(self.explain("-f", file, "g-1", status=1)["preemption"],
                         {"node": "n2", "victims": ["default/x", "default/y"]})
        self.assertEqual(self.simulate("-f", file), {"g-0": "n1", "g-1": "n2"})

    def test_a_member_that_the_minimum_does_without_has_no_node_to_preempt_on(self):
        file = self.cluster(a_node("n1"), a_node("n2"), a_pod("x", "4", nodeName="n1"), a_pod("y", "4", nodeName="n2"),
                            a_gang("g", 2), *(a_member("g", i, "4", priority=1) for i in range(3)))
        self.assertEqual(self.explain("-f", file, "g-2", status=1)["preemption"],
                         {"node": None, "victims": ["default/x", "default/y"]})

    def test_it_counts_the_members_of_a_gang_that_waits_for_more(self):
        file = self.cluster(a_node("n1"), a_gang("g", 3), a_member("g", 0))
        self.assertIn("needs 3 pods, and has 0 placed and 1 pending",
                      self.usher("explain", "-f", file, "g-0", status=1).stdout)


def native(member):
    return labelled({**member, "spec": {**member["spec"], "schedulingGroup": {"podGroupName": "g"}}})


class Successes(ProgramTest):
    def job(self, phases, group, spelt=dict):
        ended = [{**a_member("g", i, nodeName="n1"), "status": {"phase": each}} for i, each in enumerate(phases)]
        return self.cluster(a_node("n1"), group, *map(spelt, [*ended, a_member("g", "retry")]))

    def check(self, source, successes):
        status = 0 if successes >= 3 else 1
        flags = "-o", "json", "-f", source, NATIVE
        answer = json.loads(self.usher("explain", *flags, "g-retry", status=status).stdout)
        self.assertEqual((answer["node"], answer["gang"]["placed"]), (None if status else "n1", successes))
        gang, = json.loads(self.usher("simulate", *flags, status=status).stdout)["gangs"]
        self.assertEqual((gang["placed"], gang["pending"]), (successes + 1 - status, status))

    def test_they_count_in_simulate_in_explain_and_in_a_snapshot(self):
        for group, spelt in (a_gang("g", 4), dict), (a_native_group("g", 4), native):
            for successes in 2, 3, 9:
                with self.subTest(api=group["apiVersion"], successes=successes):
                    file = self.job(["Succeeded"] * successes + ["Failed"], group, spelt)
                    self.check(file, successes)
                    self.usher("snapshot", "-f", file, "saved.json")
                    self.check("saved.json", successes)

    def test_one_that_is_run_again_counts_once(self):
        file = self.job(["Succeeded"] * 2, a_gang("g", 4))
        again = a_member("g", 0, "0")
        again["metadata"]["uid"] = "new"
        (self.folder / "again.json").write_text(json.dumps(again))
        run = self.usher("simulate", "-f", file, "--apply", "again.json", status=1)
        self.assertIn("0 placed, 2 pending", run.stdout)


class Simulate(ProgramTest):
    def test_it_sums_each_gang_up(self):
        more = "-f", EXAMPLE, "--add-nodes", "1", "--like", "b1"
        self.assertEqual(json.loads(self.usher("simulate", "-o", "json", *more).stdout)["gangs"], [
            {"name": "default/train", "minimum": 8, "placed": 8, "pending": 0,
             "domain": {"key": "rack", "value": "b"}}])
        self.assertRegex(self.usher("simulate", *more, "--report", "r.html").stdout, r"default/train +8 +8 +0 +rack=b")
        self.assertIn("Gangs", (self.folder / "r.html").read_text())

    def test_a_gang_that_does_not_fit_leaves_its_room_to_later_pods(self):
        file = self.cluster(a_node("n1"), a_gang("g", 3), *(a_member("g", i) for i in range(3)), a_pod("later", "4"))
        for shards in "1", "3":
            fates = self.simulate("-f", file, "--shards", shards, status=1)
            self.assertEqual(fates.pop("later"), "n1")
            self.assertTrue(all("2 of 3 fit" in each for each in fates.values()), fates)

    def test_it_counts_further_members_only_if_the_minimum_fits(self):
        for minimum, replicas, reason in (3, 4, "Insufficient cpu"), (5, 0, "4 of 5 fit"):
            file = self.cluster(a_node("n1"), a_node("n2"), a_gang("g", minimum), a_member("g", 0, "2"))
            found = json.loads(self.usher("simulate", "-f", file, "-o", "json", "--how-many", "g-0", status=1).stdout)
            self.assertEqual(found["howMany"]["replicas"], replicas)
            self.assertIn(reason, found["howMany"]["message"])

    def test_a_native_group_needs_its_gate_and_survives_a_snapshot(self):
        file = self.cluster(labelled(a_node("n1"), rack="a"), labelled(a_node("n2"), rack="b"),
                            a_native_group("g", 3, schedulingConstraints={"topology": [{"key": "rack"}]}),
                            *(a_pod(f"p{i}", "2", schedulingGroup={"podGroupName": "g"}) for i in range(3)))
        self.assertIn("has no effect without --feature-gates", self.usher("simulate", "-f", file).stderr)
        self.usher("snapshot", "-f", file, "saved.json")
        for source in file, "saved.json":
            self.assertIn("2 of 3 fit in rack=a", self.simulate("-f", source, NATIVE, status=1)["p0"])

    def test_the_label_alone_gets_a_warning(self):
        self.assertIn("makes no gang", self.usher("simulate", "-f", self.cluster(a_node("n"), a_member("g", 0))).stderr)
        self.simulate("-f", "cluster.json", "-f", EXAMPLES.parent / "deploy/chart/pod-groups.yaml", status=1)

    def test_a_bad_group_is_refused_with_its_place(self):
        for group, problem in [
                (a_gang("g", -1), "spec.minMember"),
                (a_gang("g", 1, minResources={"cpu": "much"}), "spec.minResources.cpu"),
                (annotated(a_gang("g", 1), **{"usher/topology-key": "no key"}), "is not the key of a label"),
                (a_native_group("g", 0), "spec.schedulingPolicy.gang.minCount"),
                (a_native_group("g", 1, schedulingPolicy={}), "needs either gang or basic")]:
            self.assertIn(problem, self.usher("simulate", "-f", self.cluster(a_node("n"), group), status=2).stderr)
        misspelt = self.cluster(a_node("n"), a_gang("g", 1, minMembers=8))
        self.assertIn('did you mean "minMember"', self.usher("simulate", "-f", misspelt).stderr)


class Configurations(ProgramTest):
    def check(self, status=0, **profile):
        result = self.usher("config", "check", self.file("c.json", a_configuration(profiles=[profile])), status=status)
        return result.stdout + result.stderr

    def test_the_profiles_of_scheduler_plugins_are_accepted(self):
        named, args = [{"name": "Coscheduling"}], [{"name": "Coscheduling", "args": {"permitWaitingTimeSeconds": 10}}]
        sorts = {"enabled": named, "disabled": [{"name": "*"}]}
        file = self.cluster(a_node("n1"), a_gang("g", 3), *(a_member("g", i) for i in range(3)))
        for plugins in ({"multiPoint": {"enabled": named}, "queueSort": sorts},
                        {"multiPoint": {"enabled": named, "disabled": [{"name": "PrioritySort"}]}},
                        {"queueSort": sorts, **{point: {"enabled": named}
                                                for point in ("preFilter", "postFilter", "permit", "reserve")}}):
            self.assertRegex(self.check(plugins=plugins, pluginConfig=args), "queueSort: +Coscheduling\n")
            self.assertIn("2 of 3 fit", self.simulate("-f", file, "--config", "c.json", status=1)["g-0"])
        self.assertIn("podGroupBackoffSeconds: is negative",
                      self.check(2, pluginConfig=[{"name": "Coscheduling", "args": {"podGroupBackoffSeconds": -1}}]))

    def test_the_placement_points_take_weights(self):
        plugins = {"placementScore": {"enabled": [{"name": "NodeResourcesFit", "weight": 5}]}}
        self.assertIn("placementScore: NodeResourcesFit (weight 5), PodGroupPodsCount (weight 1)",
                      self.check(plugins=plugins))

    def test_a_written_configuration_has_only_what_kube_scheduler_would_write(self):
        usual, gated = (self.usher("--write-config-to=/dev/stdout", *flags).stdout for flags in ([], [NATIVE]))
        for name in "GangScheduling", "TopologyPlacementGenerator", "PodGroupPodsCount":
            self.assertNotIn(name, usual)
            self.assertIn(name, gated)
        self.assertNotIn("Coscheduling", usual + gated)
