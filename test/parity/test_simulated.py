"""Every recorded decision through the real coordinator, and proof that the comparison can fail. No control plane."""

import os
import sys
import unittest
from collections import Counter

import corpus
import scenarios
import simulated
import verdicts

USHER = [os.environ["USHER"]]
TIMEOUT = 120


class Simulated(unittest.TestCase):
    def test_usher_schedules_as_kube_scheduler_did(self):
        notes = Counter()
        for family in scenarios.FAMILIES:
            with self.subTest(family):
                results = list(simulated.run(USHER, corpus.read(corpus.DEFAULT_FOLDER, [family]), TIMEOUT))
                print(f"\n{family}: {verdicts.summary(results)}", end=" ", file=sys.stderr)
                notes.update(family for each in results if each.note)
                self.assertTrue(results)
                if failures := [verdicts.remark(each) for each in results if verdicts.verdict(each) == "failed"]:
                    self.fail("\n".join([verdicts.summary(results), *failures[:5]]))
        # The probes that are judged by their first attempt alone. README.md has the reasons.
        self.assertEqual(notes, {"allocation": 8, "conditions": 8, "in_tree": 1, "nominated": 20})


class Tampered(unittest.TestCase):
    def assert_reported(self, case, probe, text, **tampering):
        self.assertEqual(simulated.simulate(USHER, case, probe, TIMEOUT).mismatches, [])
        probe = {**probe, "expect": probe["expect"] | tampering}
        result = simulated.simulate(USHER, {**case, "probes": [probe]}, probe, TIMEOUT)
        self.assertEqual(verdicts.verdict(result), "failed")
        self.assertIn(text, verdicts.remark(result))

    def test_a_placement(self):
        case, probe = corpus.first("resources", lambda expect: expect["feasible"])
        self.assert_reported(case, probe, "node: expected one of", best=["another"])
        self.assert_reported(case, probe, "node: expected null", feasible=[])

    def test_a_refusal(self):
        case, probe = corpus.first("resources", lambda expect: "message" in expect)
        self.assert_reported(case, probe, "message:", message=probe["expect"]["message"].split(" preemption:")[0])

    def test_a_preemption(self):
        case, probe = corpus.first("preemption", lambda expect: "preemption" in expect)
        for tampering in {"victims": []}, {"node": "another"}:
            self.assert_reported(case, probe, "preemption:", preemption=probe["expect"]["preemption"] | tampering)

    def test_an_attempt_that_has_no_effect_on_the_cluster(self):
        _, probe = corpus.first("preemption", lambda expect: "preemption" in expect)
        first = {"node": None, "message": "", "preemption": probe["expect"]["preemption"]}
        answer = {"placements": [], "preempted": [],
                  "pending": [{"pod": corpus.qualified_name(probe["pod"]), "message": ""}]}
        self.assertEqual([line.partition(":")[0] for line in simulated.judge_end(probe, first, answer)],
                         ["placements", "message at the end", "evictions"])

    def test_a_program_that_gives_no_answer(self):
        result = simulated.simulate(["false"], *corpus.first("volumes", lambda expect: expect["feasible"]), TIMEOUT)
        self.assertEqual(verdicts.verdict(result), "failed")
