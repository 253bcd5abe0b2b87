"""`usher explain` against every recorded decision, and proof that the comparison can fail. Needs no control plane."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import changes
import corpus
import offline
import scenarios
import verdicts

USHER = [os.environ["USHER"]]
TIMEOUT = 60


class Recorded(unittest.TestCase):
    def test_usher_decides_as_kube_scheduler_did(self):
        self.assertCountEqual(corpus.files(corpus.DEFAULT_FOLDER), scenarios.FAMILIES)
        for family in scenarios.FAMILIES:
            with self.subTest(family):
                results = list(offline.run(USHER, corpus.read(corpus.DEFAULT_FOLDER, [family]), TIMEOUT))
                print(f"\n{family}: {verdicts.summary(results)}", end=" ", file=sys.stderr)
                self.assertTrue(results)
                if failures := [verdicts.remark(each) for each in results if verdicts.verdict(each) == "failed"]:
                    self.fail("\n".join([verdicts.summary(results), *failures[:5]]))

    def test_a_snapshot_has_all_that_decides(self):
        """For the first probe of every case, in turn as JSON and as YAML."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for number, case in enumerate(corpus.read(corpus.DEFAULT_FOLDER, scenarios.FAMILIES)):
            explain = [*USHER, *offline.write_inputs(folder, case, case["probes"][0])]
            whole = subprocess.run(explain, capture_output=True, timeout=TIMEOUT).stdout
            file = folder / "cluster.json"
            subprocess.run([*USHER, "snapshot", "-f", file, file, "-o", ("json", "yaml")[number % 2]], check=True)
            self.assertIn(b'"nodes"', whole)
            self.assertEqual(subprocess.run(explain, capture_output=True, timeout=TIMEOUT).stdout, whole, case["name"])


def has_a_loser(expect):
    return expect.get("best", []) != expect["feasible"]


class Tampered(unittest.TestCase):
    def assert_reported(self, case, probe, text, **tampering):
        self.assertEqual(offline.explain(USHER, case, probe, TIMEOUT).mismatches, [])
        probe = {**probe, "expect": probe["expect"] | tampering}
        result = offline.explain(USHER, {**case, "probes": [probe]}, probe, TIMEOUT)
        self.assertEqual(verdicts.verdict(result), "failed")
        self.assertIn(text, verdicts.remark(result))

    def test_a_placement(self):
        case, probe = corpus.first("resources", has_a_loser)
        expect = probe["expect"]
        loser = min(expect["totals"], key=expect["totals"].get)
        self.assert_reported(case, probe, "node: expected one of", best=[loser])
        self.assert_reported(case, probe, "feasible:", feasible=expect["best"])
        self.assert_reported(case, probe, f"{loser} total:", totals=expect["totals"] | {loser: -1})
        self.assert_reported(case, probe, f"{loser} TaintToleration:", scores=expect["scores"] | {loser: {}})

    def test_a_refusal(self):
        case, probe = corpus.first("resources", lambda expect: "message" in expect)
        self.assert_reported(case, probe, "message:", message=probe["expect"]["message"].split(" preemption:")[0])

    def test_a_preemption(self):
        case, probe = corpus.first("preemption", lambda expect: "preemption" in expect)
        for tampering in {"victims": []}, {"node": "another"}:
            self.assert_reported(case, probe, "preemption:", preemption=probe["expect"]["preemption"] | tampering)

    def test_a_program_that_gives_no_answer(self):
        result = offline.explain(["false"], *corpus.first("volumes", has_a_loser), TIMEOUT)
        self.assertEqual(verdicts.verdict(result), "failed")


class Generated(unittest.TestCase):
    def test_the_scenarios_still_give_the_recorded_cases(self):
        def identities(objects):
            return sorted(map(corpus.uid, objects))

        for recorded in corpus.read(corpus.DEFAULT_FOLDER):
            with self.subTest(recorded["name"]):
                case = scenarios.generate("public", recorded["family"], int(recorded["name"].rpartition("-")[2]))
                self.assertEqual(case["config"], recorded["config"])
                self.assertEqual(*(identities(changes.objects_at(each, each["probes"][-1]))
                                   for each in (case, recorded)))

    def test_cases_are_read_plain_or_compressed(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        corpus.write(folder, "packed", [{"name": "a"}])
        (folder / "plain.jsonl").write_text('{"name": "b"}\n')
        self.assertEqual(corpus.read(folder), [{"name": "a"}, {"name": "b"}])
        self.assertRaises(FileNotFoundError, corpus.read, folder, ["absent"])
