"""A developer asks the running scheduler about a pod, through the real API server."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from control_plane import ApiError, object_path, program
from gateways import make_certificate
from harness import USHER, ReplicaTest
from manifests import DEPLOY, parse
from objects import a_node, a_pod, in_namespace, in_zone, labelled
from replica import https_get

RBAC = "rbac.authorization.k8s.io"
API = "/apis/explain.usher/v1"


def a_namespace(name):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def a_right(name, subject, namespace=None, **rule):
    """A role with one rule about pods, and its binding."""
    scope, metadata = ("", {"name": name, "namespace": namespace}) if namespace else ("Cluster", {"name": name})
    head = {"apiVersion": f"{RBAC}/v1", "metadata": metadata}
    return [{**head, "kind": f"{scope}Role", "rules": [{"apiGroups": [""], "resources": ["pods"], **rule}]},
            {**head, "kind": f"{scope}RoleBinding", "subjects": [subject],
             "roleRef": {"apiGroup": RBAC, "kind": f"{scope}Role", "name": name}}]


class DeveloperTest(ReplicaTest):
    """The developer is a service account that may get and list the pods of `team`, which is its context's."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        certificate, key = make_certificate(cls.folder, "front", "front")
        cls.needs_new_cluster = True
        cls.apiserver_flags = [  # As kubeadm sets them.
            f"--requestheader-client-ca-file={certificate}", "--requestheader-allowed-names=front",
            "--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
            "--requestheader-extra-headers-prefix=X-Remote-Extra-",
            f"--proxy-client-cert-file={certificate}", f"--proxy-client-key-file={key}"]
        super().setUpClass()
        account = {"name": "developer", "namespace": "team"}
        for each in [a_namespace("team"), a_namespace("payroll"),
                     {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account},
                     *a_right("developer", {"kind": "ServiceAccount", **account}, "team", verbs=["get", "list"]),
                     *a_right("web", {"kind": "Group", "name": "web"}, "team", verbs=["get"], resourceNames=["web"]),
                     *a_right("auditor", {"kind": "User", "name": "auditor"}, verbs=["get", "list"])]:
            cls.cluster.api.create(each)
        cls.token = cls.cluster.kubectl("create", "token", "developer", "--namespace=team").strip()
        cls.developer = cls.cluster.write_kubeconfig("developer", {"token": cls.token})
        config = json.loads(cls.developer.read_text())
        config["contexts"][0]["context"]["namespace"] = "team"
        cls.developer.write_text(json.dumps(config))

    def setUp(self):
        super().setUp()
        for name in "team", "payroll":
            self.addCleanup(self.cluster.api.request, "DELETE", f"/api/v1/namespaces/{name}/pods",
                            {"gracePeriodSeconds": 0})

    def usher(self, *arguments, status=0, kubeconfig=None):
        environment = {"PATH": f"{Path(USHER).parent}:{os.environ['PATH']}", "HOME": str(self.folder),
                       "KUBECONFIG": str(kubeconfig or self.developer)}
        run = subprocess.run([program("kubectl"), "usher", *arguments], env=environment, capture_output=True,
                             text=True, timeout=60)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        return run

    def as_admin(self, *arguments, status=0):
        return self.usher(*arguments, status=status, kubeconfig=self.cluster.kubeconfig)


class NotInstalled(DeveloperTest):
    def test_the_error_says_what_to_ask_for(self):
        for run in (self.usher("explain", "web", status=2),
                    self.as_admin("explain", "web", "--from-scheduler", status=2)):
            self.assertIn("ask its administrator to set explainApi.enabled", run.stderr)

    def test_other_questions_are_refused_by_name(self):
        (self.folder / "pod.json").write_text(json.dumps(a_pod("new")))
        for arguments, complaint in [
            (["-f", self.folder / "pod.json"], "may not list nodes and pods, .* -f cannot be used"),
            (["web", "--apply", self.folder / "pod.json"], "--apply cannot be used"),
            (["web", "--from-scheduler", "--call-extenders"], "--call-extenders cannot be used"),
            (["deployment/web"], "explains only pods"), ([], "name a pod"),
            (["a/b/c"], "NAME or NAMESPACE/NAME"), (["web?node=n1"], "NAME or NAMESPACE/NAME"),
        ]:
            with self.subTest(arguments):
                self.assertRegex(self.usher("explain", *arguments, status=2).stderr, complaint)

    def test_every_command_acts_as_the_given_user(self):
        for command in "simulate", "snapshot":
            self.assertIn('cannot list nodes: nodes is forbidden: User "alice"',
                          self.as_admin(command, "--as=alice", status=2).stderr)
            self.as_admin(command, "--as=alice", "--as-group=web", "--as-group=system:masters", "--as-uid=7")
        self.assertIn("give --as", self.as_admin("snapshot", "--as-group=web", status=2).stderr)
        self.assertIn("has a line break", self.as_admin("snapshot", "--as=a\r\nb", status=2).stderr)


class Installed(DeveloperTest):
    def setUp(self):
        super().setUp()
        self.create(in_zone(a_node("n1"), "a"), in_zone(a_node("n2", "2"), "b"))
        self.leader = self.replica()
        self.install(self.leader)

    def install(self, replica):
        """No network leads to a pod here, so the Service is another name for the loopback address."""
        objects = parse((DEPLOY / "explain-api.yaml").read_text())
        objects["Service/usher-explain"]["spec"] = {"type": "ExternalName", "externalName": "127.0.0.1"}
        self.api_service = objects["APIService/v1.explain.usher"]
        self.api_service["spec"]["service"]["port"] = replica.port
        for each in objects.values():
            self.create(each)
            self.addCleanup(self.cluster.api.delete, each)
        self.wait_until("the developer reaches the scheduler",
                        lambda: "there is no pod" in self.ask("team", "none").text)

    def ask(self, namespace, name, query=""):
        return https_get(self.cluster.port, f"{API}/namespaces/{namespace}/explanations/{name}{query}", self.token)

    def add_pod(self, namespace, pod):
        """Waits until the scheduler has bound it or turned it down."""
        self.create(pod := in_namespace(pod, namespace))
        self.wait_until("the pod has had an attempt", lambda: self.current(pod)["status"].get("conditions"))

    def test_a_developer_gets_the_answers_of_the_command(self):
        self.add_pod("team", a_pod("web", "1"))
        self.add_pod("team", a_pod("huge", "5"))
        for flags in [], ["-owide"], ["-ojson"], ["-oyaml"], ["--node=n2"]:
            with self.subTest(flags):
                answer = self.usher("explain", "huge", *flags, status=1)
                self.assertEqual((answer.stdout, answer.stderr),
                                 (self.as_admin("explain", "team/huge", *flags, status=1).stdout, ""))
        for name in ["web"], ["team/web"], ["pod/web"], ["pods", "web"], ["web", "-n", "team", "--from-scheduler"]:
            self.assertIn("The scheduler chose n1", self.usher("explain", *name).stdout)
        decision = json.loads(self.usher("explain", "web", "-ojson").stdout)["decision"]
        self.assertEqual((decision["node"], decision["runnerUp"]["node"]), ("n1", "n2"))
        self.assertIn('there is no pod "team/none"', self.usher("explain", "none", status=2).stderr)
        self.assertIn('there is no node "n&3"', self.usher("explain", "web", "--node=n&3", status=2).stderr)
        self.assertIn("--scheduler-name has no effect", self.usher("explain", "web", "--scheduler-name=x").stderr)

    def test_only_those_who_may_get_the_pod_are_answered(self):
        for namespace, name in ("team", "web"), ("team", "db"), ("payroll", "ledger"):
            self.add_pod(namespace, a_pod(name))
        there, missing = self.ask("payroll", "ledger"), self.ask("payroll", "missing")
        self.assertEqual((there.status, there.text.replace("ledger", "missing")), (403, missing.text))
        self.assertIn('cannot get resource "pods"', self.usher("explain", "ledger", "-n", "payroll", status=2).stderr)
        self.assertEqual(json.loads(self.ask("team", "web", "?pod=payroll/ledger").text)["answer"]["pod"], "team/web")
        self.assertEqual(self.leader.get("/explain?pod=team/web", self.token).status, 403)
        self.assertEqual(self.leader.get(f"{API}/namespaces/team/explanations/web",
                                         headers={"X-Remote-User": "auditor"}).status, 403)
        for name, groups, status in ("web", ["--as-group=web"], 0), ("db", ["--as-group=web"], 2), ("web", [], 2):
            run = self.as_admin("explain", name, "-n", "team", "--as=alice", *groups, status=status)
            self.assertEqual('User "alice" cannot get' in run.stderr, status == 2)

    def test_nothing_is_learnt_of_another_namespace(self):
        def with_port(pod):
            pod["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
            return pod

        def avoiding(**labels):
            term = {"labelSelector": {"matchLabels": labels}, "namespaceSelector": {},
                    "topologyKey": "kubernetes.io/hostname"}
            return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        urgent = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "urgent"},
                  "value": 1000}
        self.create(urgent)
        self.addCleanup(self.cluster.api.delete, urgent)
        for node, cpu in ("n1", "3"), ("n2", "1"):
            pod = with_port(a_pod(f"ledger-{node}", cpu, nodeName=node, affinity=avoiding(app="noisy")))
            self.create(in_namespace(labelled(pod, salaries="confidential"), "payroll"))
        pods = [with_port(a_pod("listener")), labelled(a_pod("noisy"), app="noisy"),
                a_pod("preemptor", "4", priorityClassName="urgent", nodeName="n2")]  # Bound, so that it evicts nobody.
        for pod in pods:
            name = pod["metadata"]["name"]
            self.create(in_namespace(pod, "team"))
            self.wait_until("the scheduler has the pod", lambda: self.ask("team", name).status == 200)
            whole = "".join(self.as_admin("explain", f"team/{name}", "--from-scheduler", "--as=auditor", form,
                                          status=1).stdout for form in ("-owide", "-ojson"))
            self.assertIn("payroll/ledger", whole)
            for flags in [], ["-owide"], ["-ojson"], ["--node=n1"], ["--node=n2", "-oyaml"]:
                with self.subTest(pod=name, flags=flags):
                    run = self.usher("explain", name, *flags, status=1)
                    self.assertIn(f"team/{name}", run.stdout)
                    self.assertNotRegex(run.stdout + run.stderr, "payroll|ledger|salaries|confidential")

    def test_a_standby_says_that_the_leader_knows_more(self):
        self.add_pod("team", a_pod("web"))
        standby = self.replica()
        self.patch(self.api_service, {"spec": {"service": {"port": standby.port}}})
        self.wait_until("the standby is asked", lambda: '"leaderKnowsMore":true' in self.ask("team", "web").text)
        self.assertIn("This replica stands by", self.usher("explain", "web").stdout)

    def test_a_scheduler_that_is_down_is_named(self):
        self.assertEqual(self.leader.stop(), 0)
        self.assertIn("the scheduler does not answer", self.usher("explain", "web", status=2).stderr)

    def test_discovery_and_the_deletion_of_namespaces_go_on(self):
        self.wait_until("the API is discovered", lambda: "explanations" in self.cluster.kubectl("api-resources"))
        self.assertEqual(self.cluster.kubectl("api-resources", "--api-group=explain.usher", "-owide").split()[-5:],
                         ["explanations", "explain.usher/v1", "true", "Explanation", "get"])
        self.assertEqual(self.current(self.api_service)["status"]["conditions"][0]["status"], "True")
        self.addCleanup(self.cluster.run_controllers(["namespace"]).kill)
        self.create(doomed := a_namespace("doomed"))
        self.cluster.api.delete(doomed)

        def is_gone():
            try:
                return not self.cluster.api.get(object_path(doomed))
            except ApiError as error:
                return error.status == 404
        self.wait_until("the namespace is gone", is_gone)
