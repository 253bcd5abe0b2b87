"""Workers' processes on loopback, and the certificates that they and their leaders need."""

import itertools
import re
import subprocess

from control_plane import free_port, wait_until
from replica import https_get, sum_of_metric


def openssl(*arguments):
    subprocess.run(["openssl", *arguments], check=True, capture_output=True)


class Authority:
    """It has signed one certificate, which serves both sides."""

    def __init__(self, folder, name="shards"):
        self.folder = folder
        self.ca, ca_key, self.certificate, self.key = (folder / f"{name}{end}"
                                                       for end in ("-ca.crt", "-ca.key", ".crt", ".key"))
        new = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "1"]
        openssl(*new, "-subj", f"/CN={name}-ca", "-out", self.ca, "-keyout", ca_key)
        openssl(*new, "-subj", f"/CN={name}", "-addext", "basicConstraints=CA:FALSE", "-CA", self.ca, "-CAkey", ca_key,
                "-out", self.certificate, "-keyout", self.key)

    def flags(self, trusting=None):
        return [f"--shard-ca-file={(trusting or self).ca}", f"--shard-cert-file={self.certificate}",
                f"--shard-key-file={self.key}"]

    def flags_for(self, workers):
        """For a leader."""
        return [f"--workers={','.join(each.address for each in workers)}", *self.flags()] if workers else []


class Worker:
    """It is ready once made, and is killed at the end of a `with`."""

    numbers = itertools.count()

    def __init__(self, program, authority, *flags, listen="127.0.0.1:0"):
        self.port, self.log_file = free_port(), authority.folder / f"worker-{next(self.numbers)}.log"
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", program, "worker", f"--listen={listen}", *authority.flags(),
                 "--bind-address=127.0.0.1", f"--secure-port={self.port}", *flags], stdout=log, stderr=log)
        wait_until("the worker is ready", lambda: self.process.poll() is not None or self.get("/readyz").status == 200)
        if self.process.poll() is not None:
            raise RuntimeError(f"the worker has ended: {self.log()}")
        self.address = re.search(r"listening for schedulers on (\S+)", self.log())[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def log(self):
        return self.log_file.read_text()

    def get(self, path):
        return https_get(self.port, path)

    def metric(self, name, **labels):
        return sum_of_metric(self.get("/metrics").text, name, labels)
