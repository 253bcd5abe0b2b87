"""A burst that fills the cluster exactly, while usher, the API server or the way between them fails."""

import itertools
import json
import os
import random
import threading
from collections import Counter
from pathlib import Path
from unittest import mock

from harness import BRISK, USHER, ReplicaTest
from objects import a_node, a_pod
from proxy import Proxy, status
from replica import LEASE

ALONE = {"leaderElect": False}
FAULTY_USHER = str(Path(USHER).parent / "test/faulty_usher")


class Resilience(ReplicaTest):
    def test_usher_is_killed_again_and_again(self):
        usher = self.replica(leaderElection=ALONE, clientConnection=self.UNHURRIED)
        self.begin_burst()
        for _ in range(3):
            usher.kill()
            usher.start()
            self.wait_for_bindings(self.count_bindings() + 30)
        self.audit_burst()

    def test_the_api_server_is_restarted(self):
        patient = {"leaseDuration": "120s", "renewDeadline": "100s"}
        usher = self.replica(leaderElection=patient, clientConnection=self.UNHURRIED)
        self.begin_burst()
        self.cluster.apiserver.kill()
        self.wait_for_log("cannot watch")
        self.assertEqual(usher.get("/livez").text, "ok")
        self.cluster.start_apiserver()
        self.audit_burst(may_be_forbidden=True)  # A server that is starting has not read its roles yet.
        self.assertTrue(usher.leads())

    def test_requests_and_watches_fail_in_every_way(self):
        proxy = self.enterContext(Proxy(self.cluster))
        roll, struck, events, released = random.Random(1), Counter(), itertools.count(), threading.Event()
        self.addCleanup(released.set)

        def on_write(exchange):
            fault = roll.choice(["429", "500", "lost"] + [None] * 17)
            struck[fault] += 1
            if fault == "lost":
                exchange.forward().read()
                exchange.hang_up()
            elif fault:
                exchange.reply(int(fault), retry_after=0 if fault == "429" else None)
            else:
                exchange.relay()

        def on_pod_event(line):
            fault = {20: "cut", 60: "410", 100: "stalled"}.get(next(events))
            struck[fault] += 1
            if fault == "cut":
                raise ConnectionError
            if fault == "stalled":
                released.wait()
            return json.dumps({"type": "ERROR", "object": status(410)}).encode() + b"\n" if fault == "410" else line

        proxy.on_binding = proxy.on_write = on_write
        proxy.on_pod_event = on_pod_event
        usher = self.replica(kubeconfig=proxy.kubeconfig, clientConnection=self.UNHURRIED)
        self.begin_burst()
        self.audit_burst()
        self.assertCountEqual(struck, [None, "429", "500", "lost", "cut", "410", "stalled"])
        self.wait_until("the watch has moved on",
                        lambda: usher.metric("scheduler_cache_size", type="assumed_pods") == 0)
        self.assertTrue(usher.leads())

    def test_an_actor_that_throws_ends_the_process(self):
        usher = self.replica(program=FAULTY_USHER)
        self.create(a_node("n1"), a_pod("throws"))
        self.assertEqual(usher.process.wait(30), 1)
        self.assertIn("usher.coordinator failed: a planted fault", usher.log())

    def test_a_slow_handler_does_not_cost_the_lease(self):
        os.mkfifo(pipe := self.cluster.dir / "pipe")
        with mock.patch.dict(os.environ, FAULTY_PIPE=str(pipe)):
            usher = self.replica(program=FAULTY_USHER, leaderElection=BRISK)
        self.create(a_node("n1"), a_pod("slow"))
        with open(pipe, "w"):  # It opens once the handler has begun, and ends that by closing.
            renewals = set()
            self.wait_until("the Lease is renewed for longer than it lasts", lambda: (
                renewals.add(self.cluster.api.get(LEASE)["spec"]["renewTime"]) or len(renewals) > 8))
        self.node_of("slow")
        self.assertEqual([event["reason"] for event in self.events_of("slow")], ["Scheduled"])
        self.assertTrue(usher.leads())

    def test_a_stuck_cycle_fails_livez_and_costs_the_lease_and_the_process_can_still_be_ended(self):
        usher = self.replica(program=FAULTY_USHER, leaderElection=BRISK)
        self.wait_until("it leads", usher.leads)
        self.replica(leaderElection=BRISK)
        self.create(a_node("n1"), a_pod("hangs"))
        self.wait_until("/livez fails", lambda: usher.get("/livez").status == 500)
        self.assertIn("[-]scheduling-cycle failed", usher.get("/livez").text)
        self.node_of("hangs")
        self.assertIn("the scheduling cycle is stuck", usher.log())
        self.assertEqual(usher.stop(), 1)
