"""A short replay of recorded decisions on a real control plane, with kube-scheduler's own rights."""

import os
import sys
import unittest

import corpus
import verdicts
from control_plane import Cluster
from live import Replay
from stage import apiserver_flags

TIMEOUT = 60


def cases(family):
    return corpus.read(corpus.DEFAULT_FOLDER, [family])


class Live(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.replay = Replay(cls.enterClassContext(Cluster(apiserver_flags())), [os.environ["USHER"]], TIMEOUT)

    def assert_passes(self, chosen):
        results = [result for case in chosen for result in self.replay.check(case)]
        remarks = "\n".join(filter(None, map(verdicts.remark, results)))
        self.assertEqual(set(map(verdicts.verdict, results)), {"passed"}, "\n" + remarks)
        print(verdicts.summary(results), remarks, end=" ", file=sys.stderr)

    def test_preemption(self):
        self.assert_passes(cases("preemption")[:1])

    def test_nominated(self):
        self.assert_passes(cases("nominated")[:1])

    def test_sequence(self):
        self.assert_passes(cases("sequence")[:2])

    def test_volumes(self):
        self.assert_passes(cases("volumes")[:1])

    def test_claims_that_are_reserved_migrated_or_of_a_beta_class(self):
        binding = cases("binding")
        self.assert_passes([binding[0], binding[5], cases("in_tree")[1]])

    def test_devices(self):
        self.assert_passes(cases("devices")[:1])

    def test_allocation(self):
        self.assert_passes(cases("allocation")[:1])

    def test_a_tampered_expectation_is_reported(self):
        case = cases("resources")[0]
        probe = next(each for each in case["probes"] if each["expect"]["feasible"])
        invented = {"best": ["another"], "preemption": {"node": "another", "victims": ["default/absent"]}}
        [result] = self.replay.check({**case, "probes": [{**probe, "expect": probe["expect"] | invented}]})
        self.assertEqual([line.partition(":")[0] for line in result.mismatches], ["node", "victims", "nominations"])
