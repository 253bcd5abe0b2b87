"""The rules that came with PodGroups of v1beta1, in Kubernetes 1.37."""

import json
import random

from objects import a_configuration, a_gang, a_member, a_native_group, a_native_member, a_node, a_pod, in_zone, labelled
from program import ProgramTest
from running import ZONE, a_budget, apart

GANGS = "--feature-gates=GenericWorkload=true"
WHOLE = {"disruptionMode": {"all": {}}}


class GroupTest(ProgramTest):
    def explain(self, name, *objects, flags=()):
        run = self.usher("explain", GANGS, *flags, "-ojson", "-f", self.cluster(*objects), name, status=(0, 1))
        return json.loads(run.stdout)

    def victims(self, *objects, flags=()):
        """Those of the pod `urgent`."""
        found = self.explain("urgent", *objects, flags=flags)["preemption"]
        return found and sorted(each.removeprefix("default/") for each in found["victims"])


class Members(GroupTest):
    def test_members_agree_with_each_other_and_with_the_group(self):
        never = {"preemptionPolicy": "Never"}
        for group, second, problem in [
                ({}, {}, ""), ({"priority": 5}, {"priority": 5}, "priority as the pod group's priority, got 0 and 5"),
                ({}, {"priority": 5}, "priority as the pod group's priority, got 5 and 0"),
                ({}, {"priority": 5, "nodeName": "n"}, "priority as the pod group's priority, got 5 and 0"),
                ({}, {"schedulerName": "other", "nodeName": "n"}, '.spec.schedulerName set, got: "other" and "default'),
                ({}, never, "preemption policy, got Never and PreemptLowerPriority"),
                (never, never, "as the pod group's preemption policy, got PreemptLowerPriority and Never")]:
            for version in "v1beta1", "v1alpha2":
                with self.subTest(group=group, second=second, version=version):
                    members = a_native_member("g", 0), a_native_member("g", 1, **second)
                    answer = self.explain("g-0", a_node("n"), *members,
                                          a_native_group("g", 2, f"scheduling.k8s.io/{version}", **group))
                    self.assertEqual(answer["node"], None if problem and version == "v1beta1" else "n")
                    self.assertIn(problem if version == "v1beta1" else "", answer["message"])

    def test_a_group_gets_the_priority_of_its_class(self):
        high = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 7}
        objects = (a_node("n"), a_native_group("g", 1, priorityClassName="high"),
                   a_native_member("g", 0, priorityClassName="high"))
        self.assertEqual(self.explain("g-0", *objects, high)["node"], "n")
        self.assertIn("spec.priorityClassName: no PriorityClass with name high",
                      self.usher("simulate", GANGS, "-f", self.cluster(*objects[:2]), status=2).stderr)

    def test_a_field_that_usher_does_not_act_on_keeps_the_members_pending_by_name(self):
        for field, value in ("parentCompositePodGroupName", "job"), ("resourceClaims", [{"name": "link"}]):
            file = self.cluster(a_node("n"), a_native_group("g", 1, **{field: value}), a_native_member("g", 0))
            self.usher("snapshot", "-f", file, "saved.json")
            for source in file, "saved.json":
                self.assertIn(f"usher does not support {field}", self.simulate(GANGS, "-f", source, status=1)["g-0"])

    def test_a_disruption_mode_is_one_of_two(self):
        for mode in {}, {"all": {}, "single": {}}:
            file = self.cluster(a_node("n"), a_native_group("g", 1, disruptionMode=mode))
            self.assertIn("needs either all or single", self.usher("simulate", GANGS, "-f", file, status=2).stderr)

    def test_a_group_preempts_as_one_unless_its_point_is_empty(self):
        objects = [a_native_group("g", 2, priority=5), *(a_native_member("g", i, "4", priority=5) for i in range(2)),
                   *(each for i in range(2) for each in (a_node(f"n{i}"), a_pod(f"p{i}", "4", nodeName=f"n{i}")))]
        self.assertIn("pod group preemption: found a placement for podgroup, preempting 2 victims",
                      self.explain("g-0", *objects)["message"])
        off = self.file("off.json", a_configuration(
            profiles=[{"plugins": {"podGroupPostFilter": {"disabled": [{"name": "*"}]}}}]))
        self.assertIsNone(self.explain("g-0", *objects, flags=["--config", off])["preemption"])
        self.assertIn("The gang does not preempt, as its profile has no plugin at podGroupPostFilter.",
                      self.usher("explain", GANGS, "--config", off, "-f", "cluster.json", "g-0", status=1).stdout)
        self.assertIn("podGroupPostFilter: DefaultPreemption", self.usher(
            "config", "check", GANGS, self.file("on.json", a_configuration())).stdout)
        self.assertNotIn("podGroupPostFilter", self.usher("config", "check", GANGS, off).stdout)

    def test_a_gang_that_never_preempts_is_told_so(self):
        file = self.cluster(a_node("n"), a_pod("p", "4", nodeName="n"), a_native_group("g", 2, priority=5),
                            *(a_native_member("g", i, priority=5, preemptionPolicy="Never") for i in range(2)))
        self.assertIn("The gang does not preempt, as its preemptionPolicy is Never.",
                      self.usher("explain", GANGS, "-f", file, "g-0", status=1).stdout)


class Victims(GroupTest):
    def spanning(self, count=3, cpu="4", **spec):
        """A running group with a member on each of so many nodes."""
        return [a_native_group("g", count, **spec), *(in_zone(a_node(f"n{i}"), "ab"[i % 2]) for i in range(count)),
                *(labelled(a_native_member("g", i, cpu, nodeName=f"n{i}"), app="g") for i in range(count))]

    def test_a_whole_group_is_one_victim_at_its_own_priority(self):
        urgent = a_pod("urgent", "4", priority=5)
        self.assertEqual(self.victims(*self.spanning(**WHOLE), urgent), ["g-0", "g-1", "g-2"])
        self.assertIn("To run on n0 it would preempt default/g-0, ",
                      self.usher("explain", GANGS, "-f", "cluster.json", "urgent", status=1).stdout)
        self.assertEqual(self.victims(*self.spanning(disruptionMode={"single": {}}), urgent), ["g-0"])
        self.assertEqual(self.victims(*self.spanning(**WHOLE), urgent, flags=["--emulated-version=1.36"]),
                         ["g-0", "g-1", "g-2"])
        self.assertIn("3 No preemption victims found",
                      self.explain("urgent", *self.spanning(priority=5), urgent)["message"])

    def test_all_members_count_in_the_choice_of_a_node(self):
        pair = [a_node("z"), *(a_pod(f"lone-{i}", "2", nodeName="z") for i in range(2)),
                a_pod("urgent", "4", priority=5)]
        self.assertEqual(self.victims(*self.spanning(3, **WHOLE), *pair), ["lone-0", "lone-1"])
        self.assertEqual(self.victims(*self.spanning(1, **WHOLE), *pair), ["g-0"])

    def test_budgets_are_charged_member_by_member(self):
        for allowed, victims in (3, ["g-0", "g-1", "g-2"]), (2, ["lone"]):
            budget = {**a_budget(app="g"), "status": {"disruptionsAllowed": allowed}}
            self.assertEqual(self.victims(*self.spanning(**WHOLE), budget, a_node("z"),
                                          a_pod("lone", "4", nodeName="z", priority=1),
                                          a_pod("urgent", "4", priority=5)), victims)

    def test_a_member_outranks_a_lone_pod_of_its_priority(self):
        lone = {**a_pod("lone", "2", nodeName="n0"), "status": {"startTime": "2020-01-01T00:00:00Z"}}
        self.assertEqual(self.victims(*self.spanning(1, "2"), lone, a_pod("urgent", "2", priority=5)), ["lone"])

    def test_filters_see_the_members_on_other_nodes_leave(self):
        repelled = a_pod("urgent", priority=5, **apart("g", ZONE))
        self.assertEqual(len(self.victims(*self.spanning(4, **WHOLE), repelled)), 4)
        self.assertIsNone(self.victims(*self.spanning(4), repelled))
        term = apart("g", ZONE)["affinity"]["podAntiAffinity"]
        drawn = a_pod("urgent", "4", priority=5, affinity={"podAffinity": term})
        self.assertIsNone(self.victims(*self.spanning(4, **WHOLE), drawn))
        self.assertEqual(len(self.victims(*self.spanning(4), drawn)), 1)

    def test_a_gang_of_the_other_api_evicts_a_group_whole_too(self):
        file = self.cluster(*self.spanning(**WHOLE), a_gang("job", 2),
                            *(a_member("job", i, "4", priority=5) for i in range(2)))
        answer = json.loads(self.usher("simulate", GANGS, "-ojson", "-f", file).stdout)
        self.assertEqual(sorted((each["pod"], each["node"]) for each in answer["preempted"]),
                         [(f"default/g-{i}", f"n{i}") for i in range(3)])

    def test_no_group_is_left_in_part_whatever_the_number_of_shards(self):
        evicted_groups = 0
        for seed in range(15):
            roll, objects, members = random.Random(seed), [], {}
            priorities = [roll.randrange(3) for _ in range(25)]
            for number, priority in enumerate(priorities):
                objects.append(a_native_group(f"g{number}", 1, priority=priority, **(WHOLE if number % 4 else {})))
            for node in (f"n{i}" for i in range(40)):
                objects.append(a_node(node))
                for slot in range(2):
                    number = roll.randrange(32)
                    pod = (a_native_member(f"g{number}", f"{node}-{slot}", "2", priority=priorities[number])
                           if number < 25 else a_pod(f"{node}-{slot}", "2", priority=roll.randrange(3)))
                    pod["spec"]["nodeName"] = node
                    objects.append(pod)
                    if number < 25 and number % 4:
                        members.setdefault(number, set()).add("default/" + pod["metadata"]["name"])
            file = self.cluster(*objects, *(a_pod(f"urgent-{i}", roll.choice("24"), priority=9) for i in range(20)))
            one, five = (json.loads(self.usher("simulate", GANGS, "-ojson", "-f", file, f"--shards={shards}").stdout)
                         for shards in (1, 5))
            self.assertEqual((one["preempted"], one["placements"]), (five["preempted"], five["placements"]), seed)
            gone = {each["pod"] for each in one["preempted"]}
            for group in members.values():
                self.assertIn(group & gone, (set(), group), seed)
                evicted_groups += len(group) > 1 and group <= gone
        self.assertGreater(evicted_groups, 20)
