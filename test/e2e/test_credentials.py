"""How usher and a real API server recognise each other."""

import base64
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from control_plane import program
from gateways import make_certificate
from harness import ClusterTest
from objects import a_node, a_pod

RBAC = "rbac.authorization.k8s.io"


class Credentials(ClusterTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.certificate, cls.key = make_certificate(folder, "client", "system:kube-scheduler")
        cls.reader = make_certificate(folder, "reader", "reader")
        (folder / "clients.crt").write_text(cls.certificate.read_text() + cls.reader[0].read_text())
        cls.apiserver_flags = [f"--client-ca-file={folder}/clients.crt"]
        super().setUpClass()
        cls.runs = cls.cluster.dir / "runs"
        shutil.copy(Path(__file__).parent / "support/exec_plugin.py", cls.cluster.dir)
        named = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": "reader"}}
        cls.cluster.api.create({**named, "kind": "ClusterRole", "rules": [
            {"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]},
            {"apiGroups": ["*"], "resources": ["users", "groups", "uids"], "verbs": ["impersonate"]}]})
        cls.cluster.api.create({**named, "kind": "ClusterRoleBinding", "subjects": [{"kind": "User", "name": "reader"}],
                                "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "reader"}})

    def stop(self, process):
        super().stop(process)
        for secret in self.cluster.scheduler_token, self.cluster.admin_token, self.key.read_text().split()[4]:
            self.assertNotIn(secret, self.log())

    def plugin(self, *plan, **settings):
        """A user whose credentials come from exec_plugin.py."""
        self.runs.write_text("")
        return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "IfAvailable",
                         "command": "./exec_plugin.py", "args": [json.dumps(plan)],
                         "env": [{"name": "RUNS", "value": str(self.runs)}], **settings}}

    def plugin_runs(self):
        return [json.loads(line) for line in self.runs.read_text().splitlines()]

    def assert_goes_on_as_reader(self):
        """Both the watches, and the connections that were kept for writes, have to be new."""
        self.wait_for_log('User "reader" cannot watch resource "nodes"')
        self.create(a_pod("late"))
        self.wait_for_log('User "reader" cannot create resource "pods/binding"')

    def start_as(self, user, cluster=None):
        self.empty_cluster()
        self.create(a_node("n1"), a_pod("web"))
        return self.start("-v=9", kubeconfig=self.cluster.write_kubeconfig("test", user, cluster))

    def test_ways_to_get_in(self):
        token = {"token": self.cluster.scheduler_token}
        (self.cluster.dir / "token").write_text(self.cluster.scheduler_token + "\n")

        def data(path):
            return base64.b64encode(path.read_bytes()).decode()

        for name, user, cluster in [
            ("a token file", {"tokenFile": "token"}, {}),
            ("certificate files", {"client-certificate": str(self.certificate), "client-key": str(self.key)}, {}),
            ("all inline", {"client-certificate-data": data(self.certificate), "client-key-data": data(self.key)},
             {"certificate-authority": "", "certificate-authority-data": data(self.cluster.ca_file)}),
            ("another name of the server", token, {"tls-server-name": "kubernetes.default.svc"}),
            ("no verification", token, {"certificate-authority": "", "insecure-skip-tls-verify": True}),
        ]:
            with self.subTest(name):
                usher = self.start_as(user, cluster)
                self.assertEqual(self.node_of("web"), "n1")
                self.stop(usher)

    def test_ways_to_be_kept_out(self):
        token = {"token": self.cluster.scheduler_token}
        for name, user, cluster, complaint in [
            ("a wrong token", {"token": "wrong"}, {}, "Unauthorized"),
            ("no rights", {}, {}, 'cannot list resource "pods"'),
            ("another authority", token, {"certificate-authority": str(self.certificate)}, "is not trusted"),
            ("the system's authorities", token, {"certificate-authority": ""}, "is not trusted"),
            ("a wrong name", token, {"tls-server-name": "other.test"}, "hostname mismatch"),
            ("another's identity", {**token, "as": "admin"}, {}, 'cannot impersonate resource "users"'),
            ("no plugin", self.plugin(command="no-such-plugin", installHint="Get it."), {}, "directory; Get it."),
            ("a plugin that fails", self.plugin({**token, "exit": 3}), {}, "ended with status 3"),
            ("a plugin that chats", self.plugin({**token, "noise": "Hello"}), {}, "is not an ExecCredential"),
        ]:
            with self.subTest(name):
                usher = self.start_as(user, cluster)
                self.wait_for_log(complaint)
                self.stop(usher)
                self.assertEqual(self.nodes_of_pods(), [None])

    def test_impersonation(self):
        identity = {"as": "someone", "as-uid": "7", "as-groups": ["others", "system:masters"],
                    "as-user-extra": {"usher.test/scope": ["a", "b"]}}
        certificate, key = map(str, self.reader)
        usher = self.start_as({"client-certificate": certificate, "client-key": key, **identity})
        self.wait_for_log('cannot impersonate resource "userextras/usher.test/scope"')
        self.stop(usher)
        self.start_as({"token": self.cluster.admin_token, **identity})
        self.assertEqual(self.node_of("web"), "n1")

    def test_a_plugin_is_told_what_kubectl_tells_it(self):
        cluster = {"tls-server-name": "kubernetes.default.svc", "disable-compression": True,
                   "extensions": [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": ["a"]}}]}
        for settings in {"provideClusterInfo": True}, {"apiVersion": "client.authentication.k8s.io/v1beta1"}:
            with self.subTest(settings):
                usher = self.start_as(self.plugin({"token": self.cluster.scheduler_token}, **settings), cluster)
                self.assertEqual(self.node_of("web"), "n1")
                self.stop(usher)
                subprocess.run([program("kubectl"), f"--kubeconfig={self.cluster.dir}/test.kubeconfig", "get",
                                "--raw=/version"], stdin=subprocess.DEVNULL, capture_output=True, check=True)
                ours, theirs = self.plugin_runs()
                self.assertEqual(ours["info"], theirs["info"])

    def test_a_plugin_runs_again_after_a_failure_and_after_a_401(self):
        self.start_as(self.plugin({"exit": 1}, {"token": "wrong"}, {"token": self.cluster.scheduler_token}))
        self.assertEqual(self.node_of("web"), "n1")
        self.assertEqual(len(self.plugin_runs()), 3)

    def test_a_slow_renewal_holds_nothing_up_and_is_killed_at_the_end(self):
        usher = self.start_as(self.plugin({"token": self.cluster.scheduler_token, "lifetime": 10}, {"hang": True}))
        renewal = self.wait_until("the plugin runs again", lambda: self.plugin_runs()[1:])[0]
        process = Path(f"/proc/{renewal['pid']}")
        self.create(a_pod("late"))
        self.assertEqual(self.node_of("late"), "n1")
        self.assertEqual([each for each in (process / "fd").iterdir() if each.is_socket()], [])
        self.stop(usher)
        self.assertFalse(process.exists())

    def test_a_plugin_replaces_its_certificate(self):
        def status(certificate, key):
            return {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text()}

        self.start_as(self.plugin({**status(self.certificate, self.key), "lifetime": 7}, status(*self.reader)))
        self.assertEqual(self.node_of("web"), "n1")
        self.assert_goes_on_as_reader()

    def test_a_token_file_is_read_after_a_401(self):
        (self.cluster.dir / "token").write_text("wrong")
        self.start_as({"tokenFile": "token"})
        self.wait_for_log("Unauthorized")
        (self.cluster.dir / "token").write_text(self.cluster.scheduler_token)
        self.assertEqual(self.node_of("web"), "n1")

    def test_certificate_files_are_followed(self):
        def install(**files):
            for name, source in files.items():
                shutil.copy(source, self.cluster.dir / name)

        install(ca=self.certificate, crt=self.certificate, key=self.key)
        self.start_as({"client-certificate": "crt", "client-key": "key"}, {"certificate-authority": "ca"})
        self.wait_for_log("is not trusted")
        install(ca=self.cluster.ca_file, crt=self.reader[0])
        self.wait_for_log("keeping the old client certificate")
        self.assertEqual(self.node_of("web"), "n1")
        install(key=self.reader[1])
        self.assert_goes_on_as_reader()
