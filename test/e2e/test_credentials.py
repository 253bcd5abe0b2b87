"""How usher and a real API server recognise each other."""

import base64
import subprocess
import tempfile
from pathlib import Path

from harness import ClusterTest
from objects import a_node, a_pod


class Credentials(ClusterTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.certificate, cls.key = folder / "client.crt", folder / "client.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj",
                        "/CN=system:kube-scheduler", "-out", cls.certificate, "-keyout", cls.key],
                       check=True, capture_output=True)
        cls.apiserver_flags = [f"--client-ca-file={cls.certificate}"]
        super().setUpClass()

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
                self.assertNotIn(self.cluster.scheduler_token, self.log())
                self.stop(usher)

    def test_ways_to_be_kept_out(self):
        token = {"token": self.cluster.scheduler_token}
        for name, user, cluster, complaint in [
            ("a wrong token", {"token": "wrong"}, {}, "Unauthorized"),
            ("no rights", {}, {}, 'cannot list resource "pods"'),
            ("another authority", token, {"certificate-authority": str(self.certificate)}, "is not trusted"),
            ("the system's authorities", token, {"certificate-authority": ""}, "is not trusted"),
            ("a wrong name", token, {"tls-server-name": "other.test"}, "hostname mismatch"),
        ]:
            with self.subTest(name):
                usher = self.start_as(user, cluster)
                self.wait_for_log(complaint)
                self.stop(usher)
                self.assertEqual(self.nodes_of_pods(), [None])
