"""`usher simulate` against the real API server, controller manager and kube-scheduler, on generated changes.

A figure may differ only if a tie decides it: if it differs between runs of usher on the case in other orders, or if its
workload has raced another for room, where the first to come wins. GATE_SEEDS=0-1000 runs more cases, and
GATE_KEEP=FOLDER keeps the input of each that disagrees.
"""

import json
import os
import random
import re
import sys
from collections import Counter
from pathlib import Path

from control_plane import Cluster
from gate_cases import Case
from program import ProgramTest
from real_release import Outcome, RealClusters, harm_done

FIRST, END = map(int, os.environ.get("GATE_SEEDS", "0-40").split("-"))
AT_ONCE = 100
ORDERS = 40


def reordered(case, dump, number):
    """The same case with other ties: the first of equals is another node, pod and workload."""
    dice = random.Random(number)
    names = [each["metadata"]["name"] for each in case.nodes]
    others = dict(zip(names, dice.sample(names, len(names))))
    parts = [dice.sample(dump, len(dump)), dice.sample(case.release, len(case.release)), case.drained]
    return json.loads(re.sub(rf'(?<="){case.name}-[a-e]\d(?=")', lambda found: others[found[0]], json.dumps(parts)))


class Gate(ProgramTest):
    def prediction(self, before, dump, release, drained, through_snapshot=False):
        """Whether it passes, and the count of each workload's pods."""
        cluster = self.cluster(*dump)
        if through_snapshot:
            self.usher("snapshot", "-f", cluster, cluster := "snapshot.json")
        change = ["--apply", self.file("release.json", release)] if release else []
        run = self.usher("simulate", "-ojson", "-f", cluster, *change, *(f"--drain={each}" for each in drained),
                         status=(0, 1))
        result, counts = json.loads(run.stdout), before.counts.copy()
        told = set()
        for each in result.get("workloads", []):
            told.add(name := each["object"].rpartition("/")[2])
            counts[name, "running"], counts[name, "pending"] = each["ready"], each["pending"]
        for each in result["placements"]:
            if (name := each["pod"].partition("/")[2].partition("-")[0]) not in told:
                counts.update({(name, "running"): 1, (name, "pending"): -1})
        self.assertEqual(run.returncode, int(bool(result["problems"])))
        return Counter({"passes": run.returncode == 0, **counts}), result["problems"]

    def compare(self, case, dump, after, clusters, tally):
        before = Outcome(dump)
        harm = harm_done(case, before, after, clusters.kubelets.victims.values(), clusters.refused)
        real = Counter({"passes": not harm, **after.counts})
        simulated, problems = self.prediction(before, dump, case.release, case.drained, case.seed % 2)
        differing = {key for key in simulated | real if simulated[key] != real[key]}
        others = [self.prediction(before, *reordered(case, dump, number))[0] for number in range(ORDERS) if differing]
        tied = {key for key in differing if any(each[key] != simulated[key] for each in others)}
        racers = clusters.racers(case, before, after)
        raced = {key for key in differing - tied if racers and (key == "passes" or key[0] in racers)}
        tally.update({"cases": 1, "passes": not harm, "verdicts that differ": "passes" in differing,
                      "cases that agree in all": not differing, "cases with a tie": bool(tied),
                      "cases with a race": bool(raced), **dict.fromkeys(harm, 1)})
        wrong = {key: (simulated[key], real[key]) for key in differing - tied - raced}
        if (wrong or "passes" in differing) and (folder := os.environ.get("GATE_KEEP")):
            for name, content in ("cluster", dump), ("release", case.release), ("after", after.pods):
                Path(folder, f"{case.name}-{name}.json").write_text(json.dumps(content))
        self.assertEqual(wrong, {}, f"usher, and then real. Drained: {case.drained}. Real: {harm}. usher: {problems}")

    def test_they_agree_wherever_ties_do_not_decide(self):
        tally = Counter()
        for first in range(FIRST, END, AT_ONCE):
            cases = [Case(seed) for seed in range(first, min(END, first + AT_ONCE))]
            with Cluster() as cluster:
                real = RealClusters(cluster, cases)
                real.set_up()
                before = real.dumps()
                real.change()
                after = real.dumps()
                real.kubelets.is_stopped = True
            for case in cases:
                with self.subTest(seed=case.seed):
                    self.compare(case, before[case.name], Outcome(after[case.name]), real, tally)
        print(dict(tally), file=sys.stderr)
        self.assertGreater(tally["cases that agree in all"], tally["cases"] * 3 / 4)
        self.assertLessEqual(tally["verdicts that differ"], 2 + tally["cases"] / 50, "even races seldom decide one")
        self.assertTrue(tally["cases"] / 5 < tally["passes"] < tally["cases"] * 4 / 5, tally)
