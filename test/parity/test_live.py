"""A short replay of recorded decisions on a real control plane, with kube-scheduler's own rights."""

import os
import signal
import sys
import threading
import unittest

import corpus
import verdicts
from control_plane import Cluster, wait_until
from extender import Extender, passing
from live import Replay
from objects import a_node
from stage import apiserver_flags
from tracked_scheduler import TrackedScheduler

USHER = [os.environ["USHER"]]
TIMEOUT = 60


def cases(family):
    return corpus.read(corpus.DEFAULT_FOLDER, [family])


class Live(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.enterClassContext(Cluster(apiserver_flags()))
        cls.replay = Replay(cls.cluster, USHER, TIMEOUT)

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

    def test_a_scheduler_that_is_wrong_only_on_its_first_try_fails(self):
        """An extender turns one pod away from every node, once. The process has decided another pod by then."""
        for family in "resources", "sequence":
            case = cases(family)[0]
            place = next(i for i, each in enumerate(case["probes"]) if i > 0 and each["expect"]["feasible"])
            wronged = [case["probes"][place]["pod"]["metadata"]["name"]]

            def veto_once(request):
                is_vetoed = request["Pod"]["metadata"]["name"] in wronged and wronged.pop()
                return passing(lambda _: "not this time" if is_vetoed else None)(request)

            with self.subTest(family), Extender(filter=veto_once) as extender:
                settings = {"urlPrefix": extender.url, "filterVerb": "filter", "nodeCacheCapable": True}
                case = {**case, "config": {**(case["config"] or {}), "extenders": [settings]},
                        "probes": case["probes"][:place + 1]}
                results = list(self.replay.check(case))
                self.assertEqual(list(map(verdicts.verdict, results)), ["passed"] * place + ["failed"])
                self.assertIn("not this time", verdicts.remark(results[-1]))
                self.assert_passes([case])

    def test_a_change_counts_only_once_the_scheduler_has_applied_it(self):
        api, scheduler = self.cluster.api, TrackedScheduler(self.cluster, USHER, TIMEOUT)
        self.addCleanup(scheduler.stop)
        scheduler.start(None)
        [nodes] = wait_until("the nodes are listed", lambda: scheduler.tracker.feeds_of(["nodes"]))
        scheduler.catch_up(["nodes"])

        held, released = threading.Event(), threading.Event()
        self.addCleanup(released.set)
        scheduler.tracker.on_other_event = lambda line: held.set() or released.wait() and line
        self.addCleanup(api.delete, api.create(a_node("late")))
        self.assertTrue(held.wait(TIMEOUT))
        self.assertFalse(nodes.has_passed_on_all(api))

        os.kill(scheduler.pid, signal.SIGSTOP)
        released.set()
        wait_until("the node is passed on", lambda: nodes.has_passed_on_all(api))
        self.assertFalse(nodes.has_receipt())

        os.kill(scheduler.pid, signal.SIGCONT)
        scheduler.catch_up(["nodes"])
        self.assertIn(f'scheduler_cache_size{{type="nodes"}} {len(api.get("/api/v1/nodes")["items"])}\n',
                      scheduler.metrics())
