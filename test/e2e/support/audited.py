"""A control plane that keeps an audit log, and a user who has only the role in deploy/reader.yaml."""

import json
import tempfile
from pathlib import Path

from harness import ReplicaTest

READER = "system:serviceaccount:kube-system:usher-reader"
DEPLOY = Path(__file__).resolve().parents[3] / "deploy"


class AuditedTest(ReplicaTest):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / "policy").write_text(json.dumps({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "Metadata", "users": [READER]}]}))
        cls.apiserver_flags = [f"--audit-policy-file={cls.folder}/policy", f"--audit-log-path={cls.folder}/audit"]
        super().setUpClass()
        cls.cluster.kubectl("create", "-f", DEPLOY / "reader.yaml")
        cls.reader_token = cls.cluster.kubectl("create", "token", "-n=kube-system", "usher-reader").strip()
        cls.reader = cls.cluster.write_kubeconfig("reader", {"token": cls.reader_token})

    def verbs_of_reader(self):
        """Of every request, whether or not it was allowed."""
        return {json.loads(line)["verb"] for line in (self.folder / "audit").read_text().splitlines()}
