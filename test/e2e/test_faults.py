"""usher behind a proxy that throttles, loses and garbles."""

import itertools
import json
import threading

from harness import ClusterTest
from objects import a_node, a_pod
from proxy import Proxy, status


class Faults(ClusterTest):
    def setUp(self):
        super().setUp()
        self.proxy = self.enterContext(Proxy(self.cluster))
        self.create(a_node("n1"))

    def start(self, *flags, **options):
        super().start(*flags, kubeconfig=self.proxy.kubeconfig, **options)

    def create_pods(self, count):
        self.create(*(a_pod(f"p{i}") for i in range(count)))

    def test_qps_and_burst_are_obeyed(self):
        self.create_pods(30)
        self.start(client={"qps": 10, "burst": 5})
        self.wait_for_bindings(30)
        times, connections = zip(*self.proxy.bindings)
        # The first request has to connect, so it may arrive later than it was sent.
        self.assertGreater(times[-1] - times[0], (30 - 5) / 10 - 0.5)
        self.assertLess(len(set(connections)), 15)

    def test_without_qps_concurrency_grows(self):
        arrivals, crowd = itertools.count(), threading.Barrier(20, timeout=20)

        def accept(exchange):
            if 100 <= next(arrivals) < 120:
                crowd.wait()
            exchange.reply(201)
        self.proxy.on_binding = accept
        self.create_pods(150)
        self.start()
        self.wait_until("every pod is sent", lambda: len(self.proxy.bindings) >= 150)
        self.assertFalse(crowd.broken, "20 requests were never in flight at once")

    def test_without_qps_concurrency_adapts_to_429(self):
        seats = threading.Semaphore(3)

        def throttle(exchange):
            if not seats.acquire(blocking=False):
                return exchange.reply(429, retry_after=0)
            answer = exchange.forward()
            body = answer.read()
            seats.release()
            exchange.reply(answer.status, body)
        self.proxy.on_binding = throttle
        self.create_pods(200)
        self.start()
        self.wait_for_bindings(200)
        # usher never goes below 50 requests a second, which on a busy machine is more than three seats can serve.
        seconds = self.proxy.bindings[-1][0] - self.proxy.bindings[0][0]
        self.assertLess(len(self.proxy.bindings) - max(200, 50 * seconds), 100)

    def test_retry_after_is_obeyed(self):
        self.proxy.on_binding = lambda exchange: (
            exchange.reply(429, retry_after=2) if len(self.proxy.bindings) == 1 else exchange.relay())
        self.create_pods(1)
        self.start()
        self.node_of("p0")
        (first, _), (second, _) = self.proxy.bindings
        self.assertGreaterEqual(second - first, 2)

    def test_a_binding_that_commits_unseen_keeps_its_room(self):
        seen = threading.Event()

        def lose_answer(exchange):
            if len(self.proxy.bindings) > 1:
                return exchange.relay()
            exchange.forward().read()
            exchange.hang_up()
        self.proxy.on_binding = lose_answer
        self.proxy.on_pod_event = lambda line: seen.wait(60) and line
        self.create(a_pod("first", "3"), a_pod("second", "3"))
        self.start()
        self.wait_until("the binding is sent again", lambda: len(self.proxy.bindings) > 1)
        self.refusal_of("second")
        seen.set()
        self.assertEqual([event["reason"] for event in self.events_of("first")], ["Scheduled"])
        self.assertEqual(self.nodes_of_pods(), ["n1", None])

    def test_a_410_leads_to_a_new_list(self):
        old = a_pod("old", "3", nodeName="n1")
        self.create(a_node("n2", cpu="2"), old, a_pod("waiting", "3"))
        self.start()
        self.refusal_of("waiting")

        expired = json.dumps({"type": "ERROR", "object": status(410, "too old")}).encode() + b"\n"
        self.proxy.on_pod_event = lambda line: expired if b'"n2"' in line else None
        self.cluster.api.delete(old)
        self.create(a_pod("old", "2", nodeName="n2"))
        self.assertEqual(self.node_of("waiting"), "n1")

        self.proxy.on_pod_event = lambda line: line
        self.create(a_pod("late", "2"))
        self.assertIn("2 Insufficient cpu", self.refusal_of("late")["message"])

    def test_garbage_in_the_watch_stops_nothing_and_frees_nothing(self):
        old = a_pod("old", "3", nodeName="n1")
        self.create(old)
        self.proxy.on_pod_event = lambda line: b"{not json\n" + line.replace(b'"cpu":"3"', b'"cpu":"three"')
        self.start("-v=1")
        self.wait_for_log("scheduling on 1 nodes")
        self.patch(old, {"metadata": {"labels": {"touched": "yes"}}})
        self.create(a_pod("big", "2"), a_pod("small", "1"))
        self.assertEqual(self.node_of("small"), "n1")
        self.assertIn("Insufficient cpu", self.refusal_of("big")["message"])
        self.assertIn("cannot read the pod default/old", self.log())
