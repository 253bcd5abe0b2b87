"""Leaders and workers as real processes. How long a loss takes to mend is measured by test/bench/operation."""

import os
import signal
from unittest import mock

from control_plane import free_port
from harness import BRISK, USHER, ReplicaTest
from objects import a_node, a_pod
from proxy import Proxy
from replica import LEASE, parse_metrics
from workers import Authority, Worker


class Workers(ReplicaTest):
    NODES, ROOM = 40, 800
    UNHURRIED = {"qps": 30, "burst": 10}

    def setUp(self):
        super().setUp()
        self.authority = Authority(self.cluster.dir)

    def worker(self, **options):
        return self.enterContext(Worker(USHER, self.authority, **options))

    def leader(self, workers, *flags, **fields):
        leader = self.replica(*self.authority.flags_for(workers), *flags, clientConnection=self.UNHURRIED, **fields)
        self.wait_until("it leads", leader.leads)
        return leader

    def wait_for_shards(self, leader, workers):
        """Until these workers have all of the nodes, by their own account too. With none, the leader has."""
        def is_so():
            samples = parse_metrics(leader.get("/metrics", self.cluster.admin_token).text)
            nodes = {dict(labels)["shard"]: count for labels, count in samples["usher_shard_nodes"].items() if count}
            wanted = {each.address: each.metric("usher_shard_nodes") for each in workers} or {"0": self.NODES}
            return (nodes == {shard: count for shard, count in wanted.items() if count}
                    and sum(nodes.values()) == self.NODES and samples["usher_shards"][()] == len(wanted)
                    and samples["usher_slots_to_move"][()] == 0)
        self.wait_until(f"{len(workers)} workers have the nodes", is_so)

    def bind_more(self):
        self.wait_for_bindings(self.count_bindings() + 1)

    def finish_burst(self, leader):
        """The rate limit was only to make the burst last."""
        self.assertLess(self.count_bindings(), self.ROOM)
        leader.file.write_text(leader.configuration())
        self.audit_burst()

    def test_scaling_from_one_to_four_to_two_by_name(self):
        port, hosts = free_port(), self.cluster.dir / "hosts"
        workers = [self.worker(listen=f"127.0.0.{i}:{port}") for i in range(1, 5)]

        def scale(count):
            hosts.with_suffix(".new").write_text("".join(f"127.0.0.{i + 1} pool\n" for i in range(count)))
            os.utime(hosts.with_suffix(".new"), (count, count))  # It is read again when its time changes.
            hosts.with_suffix(".new").replace(hosts)

        scale(1)
        with mock.patch.dict(os.environ, LD_PRELOAD="libnss_wrapper.so", NSS_WRAPPER_HOSTS=str(hosts),
                             NSS_WRAPPER_DISABLE_DEEPBIND="1", ASAN_OPTIONS="verify_asan_link_order=0"):
            leader = self.leader([], f"--workers=pool:{port}", *self.authority.flags())
        self.begin_burst()
        for count in 1, 4, 2:
            scale(count)
            self.wait_for_shards(leader, workers[:count])
            self.bind_more()
        self.assertEqual(leader.metric("usher_workers_lost_total"), 0)
        self.assertEqual(leader.metric("usher_workers"), 2)
        first = workers[0].address
        self.assertGreater(leader.metric("usher_shard_rebalances_total", shard=first), 2)
        self.assertGreater(leader.metric("usher_shard_moved_nodes_total", shard=first, direction="out"), 0)
        self.assertGreater(leader.metric("usher_shard_request_duration_seconds_count", shard=first), 0)
        self.assertGreater(leader.metric("usher_decisions_without_round_total"), 0)
        self.wait_until("the others are idle", lambda: workers[3].metric("usher_worker_leaders") == 0)
        self.finish_burst(leader)

    def test_workers_are_stopped_killed_and_frozen_and_come_back(self):
        stopped, killed, frozen = workers = [self.worker() for _ in range(3)]
        leader = self.leader(workers)
        self.begin_burst()
        self.wait_for_shards(leader, workers)
        for victim, fate in (stopped, signal.SIGTERM), (killed, signal.SIGKILL), (frozen, signal.SIGSTOP):
            victim.process.send_signal(fate)
            workers.remove(victim)
            self.wait_for_shards(leader, workers)
            self.bind_more()
        self.assertEqual(stopped.process.wait(30), 0)
        self.assertEqual(leader.metric("usher_workers_lost_total"), 2)

        frozen.process.send_signal(signal.SIGCONT)
        self.wait_for_shards(leader, [frozen, self.worker(listen=killed.address)])
        self.finish_burst(leader)

    def test_they_follow_a_new_leader(self):
        workers = [self.worker(), self.worker()]
        first = self.leader(workers, leaderElection=BRISK)
        second = self.replica(*self.authority.flags_for(workers), leaderElection=BRISK)
        self.begin_burst()
        self.wait_for_shards(first, workers)
        self.assertEqual(workers[0].metric("usher_worker_greetings_total"), 1)
        first.process.send_signal(signal.SIGSTOP)
        self.audit_burst()
        self.wait_for_shards(second, workers)
        self.assertIn("in term 1", workers[0].log())

        first.process.send_signal(signal.SIGCONT)
        self.assertEqual(first.process.wait(30), 1)
        self.assertEqual(second.metric("usher_workers_lost_total"), 0)
        self.audit_burst()

    def test_they_refuse_a_leader_that_has_yet_to_learn_that_it_is_deposed(self):
        worker = self.worker()
        proxy = self.enterContext(Proxy(self.cluster))
        slow = {"leaseDuration": "600s", "renewDeadline": "400s", "retryPeriod": "200s"}
        proxy.on_other_event = lambda line: None if b'"kind":"Lease"' in line else line
        first = self.leader([worker], leaderElection=slow, kubeconfig=proxy.kubeconfig)
        self.wait_until("it has the worker", lambda: first.metric("usher_workers", state="serving"))
        self.cluster.api.patch(LEASE, {"spec": {"holderIdentity": ""}})
        second = self.leader([worker], leaderElection=slow)
        self.wait_for_log("the leader of term 0 is deposed")
        self.assertEqual(first.metric("usher_workers", state="refused"), 1)
        self.assertEqual(second.metric("usher_workers", state="serving"), 1)

    def test_they_get_a_reloaded_profile(self):
        worker = self.worker()
        leader = self.leader([worker])
        self.create(*(a_node(f"n{i}", taints=[{"key": "kept", "effect": "NoSchedule"}]) for i in range(self.NODES)))
        self.create(a_pod("web"))
        self.refusal_of("web")
        lenient = [{"plugins": {"multiPoint": {"disabled": [{"name": "TaintToleration"}]}}}]
        leader.file.write_text(leader.configuration(profiles=lenient))
        self.node_of("web")
        self.wait_until("it is greeted again", lambda: worker.metric("usher_worker_greetings_total") == 2)
        self.wait_for_shards(leader, [worker])
        self.create(a_pod("next"))
        self.node_of("next")
        self.assertEqual(leader.metric("usher_workers_lost_total"), 0)
        self.assertEqual(leader.stop(), 0)
