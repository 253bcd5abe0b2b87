"""A scheduler's process as an operator runs it: with a Lease, an HTTPS port and a log of its own."""

import http.client
import itertools
import json
import re
import ssl
from collections import namedtuple

from control_plane import free_port
from objects import a_configuration

LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler"
Answer = namedtuple("Answer", "status text")


def parse_metrics(text):
    """By name and then by labels, as sorted pairs."""
    samples = {}
    for name, labels, value in re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", text, re.M):
        samples.setdefault(name, {})[tuple(sorted(re.findall(r'(\w+)="(.*?)"', labels)))] = float(value)
    return samples


def sum_of_metric(text, name, labels):
    """The sum of the samples that have these labels, or None."""
    found = [value for key, value in parse_metrics(text).get(name, {}).items() if labels.items() <= dict(key).items()]
    return sum(found) if found else None


def unverified():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    return tls


def https_get(port, path, token=None, tls=None, headers=None):
    """The status is 0 if there is no answer. Like the kubelet, it verifies no certificate by default."""
    headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
    connection = http.client.HTTPSConnection("127.0.0.1", port, context=tls or unverified(), timeout=60)
    try:
        connection.request("GET", path, headers=headers)
        answer = connection.getresponse()
        return Answer(answer.status, answer.read().decode())
    except (OSError, http.client.HTTPException) as error:
        return Answer(0, str(error))
    finally:
        connection.close()


class Replica:
    """It has kube-scheduler's own rights. `fields` are those of its configuration."""

    numbers = itertools.count()

    def __init__(self, cluster, program, *flags, kubeconfig=None, reviews=True, **fields):
        self.cluster, self.name, self.port = cluster, f"replica-{next(self.numbers)}", free_port()
        self.file = cluster.dir / f"{self.name}.json"
        self.kubeconfig = str(kubeconfig or cluster.scheduler_kubeconfig)
        self.file.write_text(self.configuration(**fields))
        reviewers = [f"--{job}-kubeconfig={cluster.scheduler_kubeconfig}"
                     for job in ("authentication", "authorization")]
        self.argv = [program, f"--config={self.file}", "--bind-address=127.0.0.1", f"--secure-port={self.port}",
                     *(reviewers if reviews else []), *flags]
        self.start()

    def configuration(self, clientConnection=None, **fields):
        return json.dumps(a_configuration(
            clientConnection={"kubeconfig": self.kubeconfig, **(clientConnection or {})}, **fields))

    def start(self):
        self.process = self.cluster.spawn(self.name, self.argv)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Returns its exit status."""
        self.process.terminate()
        return self.process.wait(30)

    def log(self):
        return (self.cluster.dir / f"{self.name}.log").read_text()

    def get(self, path, *token, **options):
        return https_get(self.port, path, *token, **options)

    def is_ready(self):
        return self.get("/readyz").status == 200

    def metric(self, name, **labels):
        return sum_of_metric(self.get("/metrics", self.cluster.admin_token).text, name, labels)

    def leads(self):
        return self.metric("leader_election_master_status") == 1
