"""The base of the tests that run usher and kube-scheduler at the same time, through the same surroundings.

Each scheduler has pods, nodes and a Lease of its own, and kube-scheduler's time is the only yardstick for usher's.
"""

import contextlib
import http.client
import itertools
import json
import re
import select
import socket
import sys
import threading
import time
import unittest

from balancer import Balancer
from control_plane import Api, ApiError, Cluster, collection_path, free_port, program, wait_until
from harness import USHER
from ingress import Ingress
from objects import a_configuration, a_node, a_pod, labelled
from pump import Pump

FACTOR, MARGIN = 1.5, 1  # usher may take so many times as long as kube-scheduler, and so many seconds more.
PATIENCE = 240  # Seconds after which something that has to happen is taken to have hung.
GRACE_PERIOD = 30
RBAC, ADMISSION = "rbac.authorization.k8s.io", "admissionregistration.k8s.io/v1"


def let_pass(seconds):
    """For how long a fault lasts. No outcome is waited for in this way."""
    time.sleep(seconds)


class PodWatch:
    """Notes when each pod is bound, and which are evicted, by name."""

    def __init__(self, cluster):
        self.bound_at, self.evicted = {}, set()
        self._cluster, self._ended = cluster, False
        self._version = cluster.api.get("/api/v1/pods?limit=1")["metadata"]["resourceVersion"]
        threading.Thread(target=self._watch, daemon=True).start()

    def end(self):
        self._ended = True

    def _watch(self):
        while not self._ended:  # The server ends the watch of a reader that falls behind.
            with contextlib.closing(self._cluster.api.connect()) as connection:
                connection.request("GET", f"/api/v1/pods?watch=1&timeoutSeconds=60&resourceVersion={self._version}",
                                   headers={"Authorization": f"Bearer {self._cluster.admin_token}"})
                with contextlib.suppress(OSError, http.client.HTTPException):
                    for event in map(json.loads, connection.getresponse()):
                        if self._ended:
                            return
                        self._note(event["type"], event["object"])

    def _note(self, change, pod):
        name, self._version = pod["metadata"]["name"], pod["metadata"]["resourceVersion"]
        if "nodeName" in pod["spec"]:
            self.bound_at.setdefault(name, time.monotonic())
        if change == "DELETED" or "deletionTimestamp" in pod["metadata"]:
            self.evicted.add(name)


class Scheduler:
    """A scheduler under a kubelet: it is restarted at once after its first exit, and then after 10 s, 20 s and so on.

    `name` is that of its profile and its Lease, and begins the names of its pods and nodes.
    """

    def __init__(self, cluster, name, path, namespace):
        self.name, self.process, self.exits = name, None, 0
        self._cluster, self._path, self._namespace = cluster, path, namespace
        self._ending, self._spawning = threading.Event(), threading.Lock()

    def pod(self, name, cpu="0", namespace=None, labels=None, **spec):
        pod = a_pod(f"{self.name}-{name}", cpu, **{"schedulerName": self.name, "nodeSelector": {"for": self.name},
                                                   "terminationGracePeriodSeconds": 0, **spec})
        pod["metadata"].update(namespace=namespace or self._namespace, labels=labels or {})
        return pod

    def node(self, name, cpu="1"):
        node = a_node(f"{self.name}-{name}", cpu)
        return labelled(node, **{"for": self.name, "kubernetes.io/hostname": node["metadata"]["name"]})

    def start(self, server, token, election, launcher=()):
        """`server` is laid over the cluster's section of the kubeconfig. `launcher` comes before the command."""
        kubeconfig = self._cluster.write_kubeconfig(self.name, {"token": token}, server)
        file = self._cluster.dir / f"{self.name}.json"
        file.write_text(json.dumps(a_configuration(
            profiles=[{"schedulerName": self.name}], clientConnection={"kubeconfig": str(kubeconfig)},
            leaderElection={"resourceName": self.name, **election})))
        command = [*launcher, self._path, f"--config={file}", "--secure-port=0"]
        threading.Thread(target=self._keep_running, args=[command], daemon=True).start()

    def _keep_running(self, command):
        while True:
            with self._spawning:
                if self._ending.is_set():
                    return
                self.process = self._cluster.spawn(self.name, command)
            self.process.wait()
            self.exits += not self._ending.is_set()
            self._ending.wait(0 if self.exits <= 1 else min(10 * 2 ** (self.exits - 2), 300))

    def end_restarts(self):
        with self._spawning:
            self._ending.set()

    def kill(self):
        self.end_restarts()
        if self.process:
            self.process.kill()
            self.process.wait()

    def log(self):
        file = self._cluster.dir / f"{self.name}.log"
        return file.read_text() if file.exists() else ""


class SecondServer:
    """Another API server. `etcd_link` carries its connections to etcd."""

    def __init__(self, cluster, etcd_link):
        self.port, self.etcd_link = free_port(), etcd_link
        self.api = Api(self.port, cluster.admin_token, cluster.ca_file)
        self._cluster, self._process = cluster, None

    def start(self, *flags):
        command = [*self._cluster.apiserver_command(self.port, self.etcd_link.port), *flags]
        self._process = self._cluster.spawn("second-apiserver", command)
        wait_until("the second API server serves", self._serves, PATIENCE)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _serves(self):
        with contextlib.suppress(OSError, ApiError, http.client.HTTPException):
            return self.api.get("/readyz")


class SideBySideTest(unittest.TestCase):
    """The test itself speaks to the cluster's first API server, which no fault touches."""

    numbers = itertools.count(1)
    rows = []  # For the table at the end.

    @classmethod
    def setUpClass(cls):
        # In memory, as a slow disk would cost a short Lease.
        cls.cluster = cls.enterClassContext(Cluster(["--delete-collection-workers=32"], in_memory=True))
        cls.api = cls.cluster.api
        cls.api.create({"apiVersion": f"{RBAC}/v1", "kind": "ClusterRole", "metadata": {"name": "any-lease"}, "rules": [
            {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["*"]}]})
        cls.api.create({"apiVersion": f"{RBAC}/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "any-lease"},
                        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "any-lease"},
                        "subjects": [{"apiGroup": RBAC, "kind": "User", "name": "system:kube-scheduler"}]})

    @classmethod
    def print_table(cls):
        rows = [("Surroundings", "Until", "kube-scheduler", "usher", "allowed", ""), *cls.rows]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows)
        print("", *lines, sep="\n", file=sys.stderr)

    def setUp(self):
        self.addCleanup(self.api.request, "DELETE", "/api/v1/nodes")
        self.namespace = self.new_namespace()
        self.usher, self.peer = self.both = [
            Scheduler(self.cluster, f"{name}-{self.namespace}", path, self.namespace)
            for name, path in (("usher", USHER), ("peer", program("kube-scheduler")))]
        self.watch = PodWatch(self.cluster)
        self.addCleanup(self.watch.end)
        self.create_for_both(lambda each: [each.node("first")])

    def tearDown(self):
        for each in self.both:
            each.kill()

    # The surroundings.

    def new_namespace(self):
        name = f"n{next(self.numbers)}"
        self.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        self.addCleanup(self.api.request, "DELETE", f"/api/v1/namespaces/{name}/pods", {"gracePeriodSeconds": 0})
        return name

    def second_server(self):
        """It has yet to be started."""
        server = SecondServer(self.cluster, self.enterContext(Balancer(self.cluster.etcd_port)))
        self.addCleanup(server.kill)
        return server

    def gateway(self, on_request):
        return self.enterContext(Ingress(self.cluster, on_request))

    def silent_webhook(self, kind, namespace, seconds):
        """Adds a Mutating or Validating webhook on a namespace's bindings that never answers, and fails open."""
        door = self.enterContext(socket.create_server(("127.0.0.1", 0), backlog=1024))
        path = f"/apis/{ADMISSION}/{kind.lower()}webhookconfigurations"
        self.api.request("POST", path, {
            "apiVersion": ADMISSION, "kind": f"{kind}WebhookConfiguration", "metadata": {"name": namespace},
            "webhooks": [{
                "name": "policy.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
                "failurePolicy": "Ignore", "timeoutSeconds": seconds,
                "clientConfig": {"url": f"https://127.0.0.1:{door.getsockname()[1]}/"},
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"],
                           "resources": ["pods/binding"]}]}]})
        self.addCleanup(self.api.request, "DELETE", f"{path}/{namespace}")

        def is_called():
            with contextlib.suppress(ApiError, OSError, http.client.HTTPException):  # There is no such pod.
                self.api.request("POST", f"/api/v1/namespaces/{namespace}/pods/none/binding?timeout=200ms",
                                 {"metadata": {"name": "none"}, "target": {"name": "none"}})
            poll = select.poll()
            poll.register(door, select.POLLIN)
            return poll.poll(0)
        self.wait_until("the API server calls the webhook", is_called)

    # The schedulers.

    def start(self, via=None, server=None, token=None, election=None, launcher=(), only=None):
        """Starts both, and returns the time. `via` is what they connect to, or a function of the scheduler to that."""
        began = time.monotonic()
        for each in only or self.both:
            door = via(each) if callable(via) else via or self.cluster
            address = {"server": f"{'http' if isinstance(door, Ingress) else 'https'}://127.0.0.1:{door.port}"}
            each.start({**address, **(server or {})}, token or self.cluster.scheduler_token, election or {}, launcher)
        return began

    def start_and_settle(self, *arguments, **options):
        """Returns once each has bound a pod."""
        self.start(*arguments, **options)
        self.create_pods("warm")
        for each in reversed(self.both):
            self.wait_until(f"{each.name} has bound a pod", lambda: self.last_binding(each, ["warm"]))

    def create_for_both(self, objects_of):
        """Creates the two schedulers' objects by turns, and returns the time before the first."""
        began = time.monotonic()
        for each in itertools.chain(*zip(*map(objects_of, self.both))):
            self.api.create(each)
        return began

    def create_pods(self, *names, **options):
        return self.create_for_both(lambda each: [each.pod(name, **options) for name in names])

    def create_running_pods(self, count, template, namespace):
        """They belong to neither scheduler."""
        pods = ({"apiVersion": "v1", "kind": "Pod", "spec": {**template["spec"], "nodeName": "elsewhere"},
                 "metadata": {**template["metadata"], "name": f"running-{number}", "namespace": namespace}}
                for number in range(count))
        pump = Pump.of(self.cluster)
        pump.send(pump.request("POST", collection_path(each), json.dumps(each).encode(), "application/json")
                  for each in pods)
        self.wait_until("the pods are there", lambda: len(self.watch.bound_at) >= count)

    def list_all_pods(self, encoding):
        with contextlib.closing(self.api.connect()) as connection:
            connection.request("GET", "/api/v1/pods", headers={
                "Authorization": f"Bearer {self.cluster.admin_token}", "Accept": f"application/{encoding}"})
            return connection.getresponse().read()

    # The verdict.

    def logs(self):
        return "".join(f"\n{each.name} has exited {each.exits} times. Its log ends:\n{each.log()[-size:]}"
                       for each, size in ((self.peer, 600), (self.usher, 3000)))

    def wait_until(self, what, condition):
        try:
            return wait_until(what, condition, PATIENCE)
        except TimeoutError as error:
            raise self.failureException(f"{error}.{self.logs()}") from None

    def last_binding(self, scheduler, names):
        times = [self.watch.bound_at.get(f"{scheduler.name}-{name}") for name in names]
        return max(times) if all(times) else None

    def peers_time(self, what, names, since):
        return self.wait_until(f"kube-scheduler has bound {what}", lambda: self.last_binding(self.peer, names)) - since

    def assert_in_time(self, what, names, since):
        """Waits for both to bind their pods of these names, and compares how long after `since` they have."""
        self.assert_in_time_beside(self.peers_time(what, names, since), what, names, since)

    def assert_in_time_beside(self, peers, what, names, since):
        allowed = FACTOR * peers + MARGIN
        with contextlib.suppress(TimeoutError):  # It waits beyond what is allowed, to tell late from never.
            wait_until(what, lambda: self.last_binding(self.usher, names), since + 2 * allowed - time.monotonic())
        last = self.last_binding(self.usher, names)
        own = f"{last - since:.1f} s" if last else f"over {time.monotonic() - since:.1f} s"
        is_in_time = last and last - since <= allowed
        self.rows.append((self._testMethodName.removeprefix("test_").replace("_", " "), what, f"{peers:.1f} s", own,
                          f"{allowed:.1f} s", "" if is_in_time else "LATE"))
        if not is_in_time:
            self.fail(f"usher took {own} to bind {what}, and kube-scheduler {peers:.1f} s.{self.logs()}")

    def evicted_by(self, scheduler):
        prefix = f"{scheduler.name}-"
        return {name.removeprefix(prefix) for name in list(self.watch.evicted) if name.startswith(prefix)}

    def assert_knows_the_version(self):
        believed = re.findall(r"behaving as Kubernetes (\d+\.\d+)", self.usher.log())
        self.assertEqual(believed[-1:], ["{major}.{minor}".format(**self.api.get("/version"))], self.logs())
