"""Two replicas and a Lease. How long a failover takes is measured by test/bench/operation."""

import re
import signal
import threading

from control_plane import program
from harness import BRISK, ReplicaTest
from objects import a_node, a_pod
from proxy import Proxy
from replica import LEASE

# With these, only a release that is watched can end the wait for a standby in time.
SLOW = {"leaseDuration": "600s", "renewDeadline": "400s", "retryPeriod": "200s"}


class Failover(ReplicaTest):
    def pair(self, times, **options):
        """Returns the leader and the standby. `options` are for the former."""
        leader = self.replica(leaderElection=times, clientConnection=self.UNHURRIED, **options)
        self.wait_until("one leads", leader.leads)
        standby = self.replica(leaderElection=times)
        self.assertFalse(standby.leads())
        return leader, standby

    def lease(self):
        return self.cluster.api.get(LEASE)

    def test_the_leader_is_killed(self):
        leader, standby = self.pair(BRISK)
        self.begin_burst()
        self.assertIsNone(standby.metric("rest_client_requests_total", method="POST"))
        self.assertEqual(standby.get("/metrics/resources", self.cluster.admin_token), (200, ""))
        self.assertEqual(standby.metric("scheduler_cache_size", type="nodes"), self.NODES)
        leader.kill()
        self.audit_burst()
        self.assertEqual(self.lease()["spec"]["leaseTransitions"], 1)

    def test_the_leader_is_stopped(self):
        leader, standby = self.pair(SLOW)
        self.cluster.api.patch(LEASE, {"metadata": {"labels": {"kept": "yes"}}})
        self.begin_burst()
        self.assertEqual(leader.stop(), 0)
        self.audit_burst()
        self.assertEqual(standby.stop(), 0)
        lease = self.lease()
        self.assertEqual(lease["metadata"]["labels"], {"kept": "yes"})
        self.assertEqual([lease["spec"][key] for key in ("holderIdentity", "leaseDurationSeconds", "leaseTransitions")],
                         ["", 1, 1])
        events = self.cluster.api.get("/api/v1/namespaces/kube-system/events?fieldSelector=involvedObject.uid="
                                      + lease["metadata"]["uid"])["items"]
        self.assertCountEqual([event["message"].split(" ", 1)[1] for event in events],
                              ["became leader", "stopped leading"] * 2)

    def test_a_leader_that_was_frozen_writes_nothing_on_waking(self):
        proxy = self.enterContext(Proxy(self.cluster))
        leader, _ = self.pair(BRISK, kubeconfig=proxy.kubeconfig)
        self.begin_burst()
        self.wait_until("it has bindings to send",
                        lambda: (leader.metric("scheduler_goroutines", operation="binding") or 0) > 9)
        leader.process.send_signal(signal.SIGSTOP)
        self.audit_burst()
        self.assertRegex(next(path for _, path in proxy.requests if "/binding" in path), r"\?timeout=\d+ms$")
        proxy.requests.clear()
        leader.process.send_signal(signal.SIGCONT)
        self.assertEqual(leader.process.wait(30), 1)
        self.assertIn("lost the Lease", leader.log())
        # It may have been frozen between checking the clock and writing to the socket.
        self.assertLessEqual(len([path for method, path in proxy.requests if method != "GET"]), 1, proxy.requests)
        self.audit_burst()

    def behind_proxy(self, times, on_pod_event=lambda line: line):
        """Returns a leader, and the proxy of its standby."""
        proxy = self.enterContext(Proxy(self.cluster))
        proxy.on_pod_event = on_pod_event
        leader = self.replica(leaderElection=times)
        self.wait_until("one leads", leader.leads)
        self.standby = self.replica(leaderElection=times, kubeconfig=proxy.kubeconfig)
        return leader, proxy

    @staticmethod
    def lists_through(proxy):
        return sorted(path.partition("?")[0].rpartition("/")[2] for method, path in proxy.requests
                      if method == "GET" and re.search("limit=500", path))

    def test_a_warm_standby_lists_no_pod_again(self):
        for fate, times, lists, touches in ("stop", SLOW, [], 0), ("kill", BRISK, ["resourceclaims"], 1):
            with self.subTest(fate):
                leader, proxy = self.behind_proxy(times)
                self.create(a_node(fate), a_pod(f"{fate}-first", "3"), a_pod(f"{fate}-second", "3"))
                self.node_of(f"{fate}-first")
                self.refusal_of(f"{fate}-second")
                proxy.requests.clear()
                getattr(leader, fate)()
                self.wait_until("the standby tries the pod",
                                lambda: self.standby.metric("scheduler_schedule_attempts_total"))
                self.assertEqual(self.lists_through(proxy), lists)
                self.assertEqual(sum("/status" in path for _, path in proxy.requests), touches)
                self.standby.stop()
                self.empty_cluster()

    def test_a_standby_whose_watch_lags_catches_up_before_it_binds(self):
        for fate, times, is_stuck in ("stop", SLOW, False), ("stop", SLOW, True), ("kill", BRISK, True):
            with self.subTest(fate=fate, is_stuck=is_stuck):
                released = threading.Event()
                self.addCleanup(released.set)
                leader, proxy = self.behind_proxy(
                    times, lambda line, gate=released: (b'"nodeName"' not in line or gate.wait()) and line)
                self.create(a_pod("first", "3", nodeSelector={"kept": "yes"}), a_pod("second", "3"))
                self.wait_until("the standby has both", lambda: self.standby.metric("scheduler_pending_pods") == 2)
                self.create(a_node("n1", unschedulable=True))
                self.cluster.api.request("POST", "/api/v1/namespaces/default/pods/first/binding",
                                         {"metadata": {"name": "first"}, "target": {"name": "n1"}})
                self.wait_until("the leader has it", lambda: leader.metric("scheduler_cache_size", type="pods"))
                self.patch(a_node("n1"), {"spec": {"unschedulable": False}})
                proxy.requests.clear()
                getattr(leader, fate)()
                self.wait_until("the standby leads", self.standby.leads)
                if not is_stuck:
                    released.set()
                self.create(a_pod("small", "1"))
                self.wait_until("the standby has all", lambda: self.standby.metric("scheduler_cache_size", type="pods"))
                released.set()
                self.node_of("small")
                self.assertEqual(self.nodes_of_pods(), ["n1", None, "n1"])
                self.assertEqual("pods" in self.lists_through(proxy), is_stuck)
                self.standby.stop()
                self.empty_cluster()

    def test_a_start_on_many_pods_lists_them_from_the_cache(self):
        self.create(a_node("n1"), *(a_pod(f"old-{i}", nodeName="n0") for i in range(510)), a_pod("web"), a_node("n2"))
        proxy = self.enterContext(Proxy(self.cluster))
        self.replica(kubeconfig=proxy.kubeconfig)
        self.node_of("web")
        lists = [path for _, path in proxy.requests if re.match(r"/api/v1/pods\?.*limit=500", path)]
        self.assertEqual(["resourceVersion=0" in path for path in lists], [True])

    def test_a_replica_that_cannot_list_keeps_no_other_out(self):
        proxy = self.enterContext(Proxy(self.cluster))
        proxy.on_read = lambda exchange: exchange.reply(403) if "budgets" in exchange.path else exchange.relay()
        blind = self.replica(kubeconfig=proxy.kubeconfig, leaderElection=SLOW, ready=False)
        self.wait_until("it has tried twice", lambda: blind.log().count("cannot list") > 1)
        self.replica(leaderElection=SLOW)
        self.create(a_node("n1"), a_pod("web"))
        self.assertEqual(self.node_of("web"), "n1")

    def test_kube_scheduler_and_usher_take_over_from_each_other(self):
        self.create(a_node("n1"))
        holder = None
        for turn, name in enumerate([program("kube-scheduler"), None] * 2 + [program("kube-scheduler")]):
            rival = self.replica(program=name, leaderElection=BRISK)
            if holder:
                renewed = self.lease()["spec"]
                self.wait_until("the Lease is renewed", lambda: self.lease()["spec"] != renewed)
                self.assertEqual((holder.leads(), rival.leads()), (True, False))
                holder.kill() if turn < 3 else self.assertEqual(holder.stop(), 0)
            self.create(a_pod(f"p{turn}"))
            self.node_of(f"p{turn}")
            self.assertEqual(self.lease()["spec"]["leaseTransitions"], turn)
            holder = rival

    def test_a_leader_whose_lease_is_taken_exits(self):
        leader = self.replica(leaderElection=SLOW)
        self.wait_until("it leads", leader.leads)
        self.cluster.api.patch(LEASE, {"spec": {"holderIdentity": "another"}})
        self.assertEqual(leader.process.wait(30), 1)
        self.assertIn('its holder is now "another"', leader.log())

    def test_a_standby_can_leave_the_cluster_unread(self):
        self.create(a_node("n1"))
        leader = self.replica(leaderElection=SLOW)
        self.wait_until("one leads", leader.leads)
        standby = self.replica(leaderElection=SLOW, delayCacheUntilActive=True)
        self.assertEqual(standby.metric("scheduler_cache_size", type="nodes"), 0)
        leader.stop()
        self.create(a_pod("web"))
        self.assertEqual(self.node_of("web"), "n1")
