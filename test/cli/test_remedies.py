"""Carries out every remedy that `usher explain` gives on generated clusters, by its words alone."""

import json
import os
import re
import subprocess
from collections import Counter
from random import Random

from manifest_editor import NEW_NODE, WORDINGS, ManifestEditor, is_going_away
from objects import a_configuration, a_gang, a_member, a_node
from placement_rules import broken_rules, labels_of, name_of, of_kind, selects, tolerates
from program import ProgramTest
from random_clusters import ARCH, PROFILES, random_cluster

GATES = "--feature-gates=VolumeLimitScaling=true"
SEEDS = int(os.environ.get("SEEDS", 400))
FIRST_SEED = int(os.environ.get("FIRST_SEED", 1))


class Remedies(ProgramTest):
    def setUp(self):
        super().setUp()
        self.file("config.json", a_configuration(profiles=PROFILES))
        self.seen = Counter()

    def explain(self, objects, pod):
        name = f"{pod['metadata'].get('namespace', 'default')}/{name_of(pod)}"
        arguments = ["explain", GATES, "--config=config.json", "--live=false", "-ojson", "-f", self.cluster(*objects)]
        result = subprocess.run([os.environ["USHER"], *arguments, name], cwd=self.folder, env=self.environment,
                                capture_output=True, text=True, timeout=self.time_limit)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return json.loads(result.stdout)

    def place(self, objects, pod, promised, may_tie):
        """Binds the pod to the promised node, which has to be the program's choice or to tie with that."""
        answer = self.explain(objects, pod)
        self.assertIsNotNone(answer["node"], f"{name_of(pod)}: {answer['message']}")
        totals = {each["name"]: each["total"] for each in answer["nodes"] if each["feasible"]}
        self.assertIn(promised, totals, name_of(pod))
        if may_tie:
            self.assertEqual(totals[promised], totals[answer["node"]], name_of(pod))
        pod["spec"]["nodeName"] = promised

    def check_remedy(self, objects, remedy):
        editor = ManifestEditor(objects)
        sorts = [editor.carry_out(each) for each in remedy["changes"]]
        self.seen.update(sorts + ["several moves"] * (len(editor.moves) > 1))
        # The words leave open what an added pod requests, and may leave open which container shrinks,
        # and scores go by that.
        is_exact = not {"run_pod", "request_less", "correct_unit"} & set(sorts)
        promised = remedy["node"] or NEW_NODE
        self.place(editor.objects, editor.pod, promised, is_exact)
        for pod, origin, destination in editor.moves:
            self.assertNotEqual(origin, destination)
            editor.objects.append(pod)
            self.place(editor.objects, pod, destination, is_exact)

        subject, node = of_kind(objects, "Pod")["subject"], of_kind(editor.objects, "Node")[promised]
        self.assertFalse(is_going_away(node))
        selected = {labels_of(each)[ARCH] for each in of_kind(objects, "Node").values() if selects(subject, each)}
        if selected and not any(each.startswith("correct") for each in sorts):
            self.assertIn(labels_of(node)[ARCH], selected)
        # These have just passed the rules about other pods, at their turn and perhaps as the first of their kind.
        arrived = {"subject", *(name_of(pod) for pod, _, _ in editor.moves)}
        worse = {(pod, rule) for pod, rule in broken_rules(editor.objects) - broken_rules(objects)
                 if not (pod in arrived and rule in ("spread", "affinity"))}
        if "add_node" in sorts:  # It is an empty domain, by which any spread is off for a while.
            worse = {(pod, rule) for pod, rule in worse if rule != "spread" and not pod.endswith("-twin")}
        if sorts == ["set_scheduler"]:  # The pod is then placed as any other, with no regard to the spread of others.
            worse = {(pod, rule) for pod, rule in worse if rule != "spread"}
        self.assertEqual(worse, set())

    def check_no_new_node_would_do(self, objects):
        nodes = of_kind(objects, "Node")
        for original in {labels_of(each)["pool"]: name for name, each in nodes.items()}.values():
            editor = ManifestEditor(objects)
            editor.add_node(original)
            if selects(editor.pod, editor.objects[-1]) and tolerates(editor.pod, editor.objects[-1]):
                self.assertIsNone(self.explain(editor.objects, editor.pod)["node"], f"a node like {original} would do")

    def check_cluster(self, objects):
        subject, nodes = of_kind(objects, "Pod")["subject"], of_kind(objects, "Node")
        answer = self.explain(objects, subject)
        if answer["node"]:
            return
        asked_for = [selects(subject, nodes[name]) and tolerates(subject, nodes[name])
                     for group in answer["causes"] for name in group["nodes"]]
        self.assertEqual(asked_for, sorted(asked_for, reverse=True))
        self.assertLessEqual(len(answer["remedies"]), 3)
        for remedy in answer["remedies"]:
            with self.subTest(remedy=remedy):
                self.check_remedy(objects, remedy)
        if not any(each["changes"][0].startswith("add a node") for each in answer["remedies"]):
            self.check_no_new_node_would_do(objects)

    def test_each_remedy_places_the_pod_and_leaves_no_other_worse_off(self):
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
            with self.subTest(seed=seed):
                self.check_cluster(random_cluster(seed))
        if "SEEDS" not in os.environ:
            self.assertEqual({*WORDINGS, "several moves"} - set(self.seen), set(), "these never came up")

    def test_each_remedy_for_a_gang_places_its_minimum(self):
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS // 20):
            roll = Random(seed)
            nodes = {f"n{i}": roll.choice("1248") for i in range(roll.randint(1, 3))}
            members = [a_member("team", i, "2") for i in range(sum(int(each) // 2 for each in nodes.values()) + 2)]
            before = [a_node(*each) for each in nodes.items()]
            for remedy in self.explain([*before, a_gang("team", len(members)), *members], members[0])["remedies"]:
                with self.subTest(seed=seed, remedy=remedy):
                    change, = remedy["changes"]
                    more, like, minimum = re.fullmatch(
                        r"add (\d+) nodes? like (\S+)|lower the group's minMember to (\d+)", change).groups()
                    added = [a_node(f"new{i}", nodes[like]) for i in range(int(more or 0))]
                    gang = a_gang("team", int(minimum or len(members)))
                    self.assertIsNotNone(self.explain([*before, *added, gang, *members], members[0])["node"])
                    self.seen[change.split()[0]] += 1
        if "SEEDS" not in os.environ:
            self.assertEqual(set(self.seen), {"add", "lower"})
