"""usher beside kube-scheduler, behind balancers, gateways and webhooks that fail as real ones do.

These are the quick scenarios, with shortened times. `surroundings` runs them with the defaults, and the slow ones.

After a failure kube-scheduler waits for a random time, so it may be back the moment that a fault ends. Hence the clock
starts when the fault does: however lucky kube-scheduler is, usher has half of the fault's length and a second.
"""

import threading
import time
from pathlib import Path

from balancer import Balancer
from objects import a_gang, a_pod
from side_by_side import GRACE_PERIOD, SideBySideTest, let_pass

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
NO_ELECTION = {"leaderElect": False}
tearDownModule = SideBySideTest.print_table


def numbered(count):
    return [str(number) for number in range(count)]


class Surroundings(SideBySideTest):
    # Two fifths of the defaults, for the scenarios that turn on the Lease's times.
    LEASE = {"leaseDuration": "6s", "renewDeadline": "4s", "retryPeriod": "800ms"}
    WEBHOOK_SECONDS = 4
    IDLE_SECONDS, IDLE_ROUNDS = 2, 3
    OUTAGE_SECONDS, OUTAGE_ELECTION = 3, NO_ELECTION

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster.kubectl("apply", "-f", DEPLOY / "chart/pod-groups.yaml", "-f", DEPLOY / "pod-group-role.yaml")
        cls.cluster.kubectl("wait", "--for=condition=Established", "crd/podgroups.scheduling.x-k8s.io")
        for name, value in ("low", 1), ("middle", 2), ("high", 3):
            cls.api.create({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name},
                            "value": value})

    def create_node_and_pod(self, name):
        """The pod fits only that node, so two watches have to be back, and one lucky back-off is not enough."""
        return self.create_for_both(lambda each: [
            each.node(name), each.pod(name, nodeSelector={"kubernetes.io/hostname": f"{each.name}-{name}"})])

    # API servers.

    def cut_off_from_etcd(self, election):
        """Leaves the schedulers' connections with a server that has lost etcd. New ones reach a sound server."""
        server = self.second_server()
        server.start()
        balancer = self.enterContext(Balancer(server.port))
        self.start_and_settle(balancer, election=election)
        server.etcd_link.flowing.clear()
        balancer.backend = self.cluster.port
        return server

    def test_a_server_loses_etcd(self):
        self.cut_off_from_etcd(self.LEASE)
        self.assert_in_time("a new pod", ["new"], self.create_pods("new"))

    def test_a_server_restarts(self):
        """Its cache then begins after the versions that the watches resume from, which gets them a 410."""
        server = self.second_server()
        server.start()
        self.start_and_settle(server, election=self.OUTAGE_ELECTION)
        server.kill()
        began = self.create_node_and_pod("new")
        let_pass(self.OUTAGE_SECONDS)
        server.start()
        self.assert_in_time("a pod from the outage", ["new"], began)

    def test_a_long_list_is_cut_off(self):
        """As at a server's time-out, but by size: all pods fit in protobuf, and not in the JSON that usher is given."""
        self.create_running_pods(1000, a_pod("running"), self.namespace)
        self.create_pods("first")
        in_protobuf, in_json = (len(self.list_all_pods(each)) for each in ("vnd.kubernetes.protobuf", "json"))
        self.assertLess(in_protobuf, in_json)

        def on_request(request):
            sizes = []
            if request.headers["User-Agent"].startswith("usher/"):
                del request.headers["Accept"]

            def is_over(piece):
                sizes.append(len(piece))
                return not request.is_watch and sum(sizes) > (in_protobuf + in_json) / 2
            request.relay(is_over)

        self.assert_in_time("the first pod", ["first"], self.start(self.gateway(on_request)))

    def create_gang_that_cannot_fit(self):
        """Only usher gets one, as kube-scheduler knows no gangs."""
        gang = a_gang("gang", 4)
        gang["metadata"]["namespace"] = self.namespace
        self.api.create(gang)
        for number in range(4):
            self.api.create(self.usher.pod(f"member-{number}", "500m",
                                           labels={"scheduling.x-k8s.io/pod-group": "gang"}))

    def assert_gang_is_refused(self):
        def decided_members():
            path = f"/api/v1/namespaces/{self.namespace}/pods?labelSelector=scheduling.x-k8s.io/pod-group"
            members = self.api.get(path)["items"]
            return all(each["status"].get("conditions") for each in members) and members
        members = self.wait_until("the gang is decided", decided_members)
        self.assertEqual([each["spec"].get("nodeName") for each in members], [None] * 4, self.logs())

    def test_a_starting_server_forbids_everything(self):
        """It does so until it has read its roles. Here that is just after each scheduler's first request."""
        def starting_server(_):
            times = []

            def on_request(request):
                times.append(time.monotonic())
                request.refuse(403, "Forbidden") if times[-1] - times[0] < 0.7 else request.relay()
            return self.gateway(on_request)

        self.create_gang_that_cannot_fit()
        self.create_pods("plain")
        self.assert_in_time("the first pod", ["plain"], self.start(starting_server, election=NO_ELECTION))
        with self.subTest("the gang"):
            self.assert_gang_is_refused()
        self.assert_knows_the_version()

    # Webhooks.

    def burst_behind_a_slow_webhook(self, count):
        slow = self.new_namespace()
        self.silent_webhook("Validating", slow, seconds=3)  # As Gatekeeper's is by default.
        # Under one ordinary user, the two would take each other's seats in the server's flow control.
        self.start_and_settle(token=self.cluster.admin_token)
        began = self.create_pods(*numbered(count), namespace=slow)
        asked = self.create_pods("other")
        with self.subTest("another namespace"):
            self.assert_in_time("a pod of another namespace", ["other"], asked)
        self.assert_in_time(f"{count} pods", numbered(count), began)

    def test_a_slow_webhook_and_100_pods(self):
        self.burst_behind_a_slow_webhook(100)

    def test_a_slow_webhook_and_300_pods(self):
        self.burst_behind_a_slow_webhook(300)

    def test_two_webhooks_outlast_the_lease(self):
        slow = self.new_namespace()
        for kind in "Validating", "Mutating":
            self.silent_webhook(kind, slow, self.WEBHOOK_SECONDS)
        self.start_and_settle(election=self.LEASE)
        self.assert_in_time("a pod", ["held"], self.create_pods("held", namespace=slow))

    # Balancers and gateways.

    def test_a_balancer_closes_idle_connections(self):
        balancer = self.enterContext(Balancer(self.cluster.port, self.IDLE_SECONDS))
        self.start_and_settle(balancer, election=self.LEASE)
        for name in numbered(self.IDLE_ROUNDS):
            let_pass(self.IDLE_SECONDS + 0.3)  # A connection that has only the watch of pods has just been closed.
            self.assert_in_time(f"a pod after pause {name}", [name], self.create_pods(name))

    def test_a_gateway_says_404_before_a_preemption(self):
        """Traefik does so while a service has no endpoints. The budget has to outlive that."""
        self.api.create({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
                         "metadata": {"name": "database", "namespace": self.namespace},
                         "spec": {"maxUnavailable": 0, "selector": {"matchLabels": {"app": "database"}}}})
        for app, priority in ("database", "low"), ("batch", "middle"):  # But for the budget, the first would go.
            self.create_for_both(lambda each: [each.node(app, "2"), each.pod(
                app, "2", labels={"app": app}, nodeName=f"{each.name}-{app}", priorityClassName=priority)])
        is_lost = threading.Event()
        gateway = self.gateway(lambda request: request.answer(
            404, "404 page not found\n", {"Content-Type": "text/plain"}) if is_lost.is_set() else request.relay())
        self.start_and_settle(gateway)

        is_lost.set()
        gateway.cut_connections()
        began = self.create_node_and_pod("new")
        let_pass(5)
        is_lost.clear()
        with self.subTest("the outage"):
            self.assert_in_time("a pod from the outage", ["new"], began)
        self.assert_in_time("a preemptor", ["urgent"], self.create_pods("urgent", cpu="2", priorityClassName="high"))
        self.assertEqual([self.evicted_by(each) for each in self.both], [{"batch"}, {"batch"}], self.logs())

    def test_only_events_get_429(self):
        refused = []

        def on_request(request):
            if request.command != "GET":
                let_pass(0.1)  # So that it matters how many writes are in flight.
            if not request.is_event:
                return request.relay()
            refused.append(request.resource)
            request.refuse(429, "TooManyRequests", {"Retry-After": 1})

        self.start_and_settle(self.gateway(on_request))
        self.wait_until("Events have been refused", lambda: len(refused) >= 2)
        self.assert_in_time("100 pods", numbered(100), self.create_pods(*numbered(100)))

    def test_interim_answers_come_first(self):
        def on_request(request):
            request.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </api>\r\n\r\n")
            request.relay()

        self.create_pods("first")
        self.assert_in_time("the first pod", ["first"], self.start(self.gateway(on_request)))
        self.assert_in_time("a new pod", ["new"], self.create_pods("new"))
        self.assert_knows_the_version()

    def test_replies_break_off(self):
        """That is the first reply on each path but the Lease's, and the watch as it first tells of each new pod."""
        later = [f"later-{number}" for number in range(3)]

        def breaking(scheduler):
            broken = set()

            def is_first(key):
                return key not in broken and not broken.add(key)

            def on_request(request):
                if request.is_watch:
                    request.relay(lambda piece: any(
                        f"{scheduler.name}-{name}".encode() in piece and is_first(name) for name in later))
                else:
                    request.relay(lambda _: "/leases" not in request.resource and is_first(request.resource))
            return self.gateway(on_request)

        self.create_pods("first")
        self.assert_in_time("the first pod", ["first"], self.start(breaking))
        for name in later:
            self.assert_in_time(f"the pod {name}", [name], self.create_pods(name))
        self.assert_knows_the_version()

    def test_a_server_name_has_a_final_dot(self):
        self.create_pods("first")
        self.assert_in_time("the first pod", ["first"],
                            self.start(server={"tls-server-name": "kubernetes.default.svc."}))

    def test_events_of_a_burst_are_written_after_sigterm(self):
        """The server takes none until a fifth of the grace period is over. kube-scheduler would lose them."""
        takes_events = threading.Event()
        self.addCleanup(takes_events.set)

        def on_request(request):
            if request.is_event:
                takes_events.wait()
            request.relay()

        pods = [self.api.create(self.usher.pod(name))["metadata"]["name"] for name in numbered(300)]
        self.start(self.gateway(on_request), only=[self.usher])
        self.wait_until("the burst is bound", lambda: self.last_binding(self.usher, numbered(300)))
        self.usher.end_restarts()
        self.usher.process.terminate()
        let_pass(GRACE_PERIOD / 5)
        takes_events.set()
        self.assertEqual(self.usher.process.wait(GRACE_PERIOD * 4 / 5), 0, self.logs())
        events = self.api.get(f"/api/v1/namespaces/{self.namespace}/events?fieldSelector=reason=Scheduled")["items"]
        unreported = set(pods) - {each["involvedObject"]["name"] for each in events}
        self.assertEqual((len(unreported), len(events)), (0, len(pods)), self.logs())
