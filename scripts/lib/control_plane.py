"""A throw-away Kubernetes control plane on loopback: real etcd, real kube-apiserver.

    with Cluster() as cluster:
        cluster.api.create({"apiVersion": "v1", "kind": "Node", ...})
        scheduler = cluster.run_scheduler(["kube-scheduler"])

Programs are looked up in $KUBEBUILDER_ASSETS, then on PATH; control-plane.sh fetches them.
"""

from __future__ import annotations

import atexit
import contextlib
import http.client
import json
import os
import secrets
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

Object = dict[str, Any]
T = TypeVar("T")

CLUSTER_SCOPED = {
    "Node", "Namespace", "PersistentVolume", "StorageClass", "CSINode", "CSIDriver", "VolumeAttachment",
    "PriorityClass", "RuntimeClass", "DeviceClass", "ResourceSlice", "DeviceTaintRule", "ClusterRole",
    "ClusterRoleBinding", "APIService", "NamespaceQuota", "NodeLoad", "Queue",
}


def program(name: str) -> str:
    search = os.pathsep.join(filter(None, [os.getenv("KUBEBUILDER_ASSETS"), os.getenv("PATH")]))
    found = shutil.which(name, path=search)
    if not found:
        raise FileNotFoundError(f"{name} is neither in $KUBEBUILDER_ASSETS nor on PATH; scripts/test fetches it")
    return found


_reserved_ports = contextlib.ExitStack()
atexit.register(_reserved_ports.close)


def free_port() -> int:
    """A port for a server that sets SO_REUSEADDR. While this process lives, Linux hands the port to nobody else."""
    holder = _reserved_ports.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return int(holder.getsockname()[1])


def wait_until(what: str, condition: Callable[[], T | None], seconds: float = 60) -> T:
    """Returns the condition's first true value."""
    deadline, pause = time.monotonic() + seconds, 0.003
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s until {what}")
        time.sleep(pause)
        pause = min(2 * pause, 0.05)  # Most conditions hold within milliseconds.
    return value


def collection_path(obj: Object) -> str:
    root = "/api/v1" if obj["apiVersion"] == "v1" else f"/apis/{obj['apiVersion']}"
    kind = obj["kind"].lower()
    plural = kind + "es" if kind.endswith("s") else kind[:-1] + "ies" if kind.endswith("y") else kind + "s"
    if obj["kind"] in CLUSTER_SCOPED:
        return f"{root}/{plural}"
    return f"{root}/namespaces/{obj['metadata'].get('namespace', 'default')}/{plural}"


def object_path(obj: Object) -> str:
    return f"{collection_path(obj)}/{obj['metadata']['name']}"


class ApiError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"HTTP {status}: {text[:600]}")
        self.status = status


class Api:
    """A minimal JSON client with one kept-alive connection a thread."""

    def __init__(self, port: int, token: str, ca_file: Path) -> None:
        self._port = port
        self.authorization = {"Authorization": f"Bearer {token}"}
        self._tls = ssl.create_default_context(cafile=ca_file)
        self._local = threading.local()

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=120)

    def request(self, method: str, path: str, body: Any = None, content_type: str = "application/json") -> Any:
        if getattr(self._local, "connection", None) is None:
            self._local.connection = self.connect()
        elif time.monotonic() - self._local.last_used > 60:  # The server closes a connection that is idle for 90 s.
            self._local.connection.close()
        self._local.last_used = time.monotonic()
        payload = None if body is None else json.dumps(body).encode()
        try:
            self._local.connection.request(method, path, payload, {**self.authorization, "Content-Type": content_type})
            response = self._local.connection.getresponse()
            text = response.read().decode()
        except (OSError, http.client.HTTPException):
            self._local.connection.close()
            raise
        if response.status >= 300:
            raise ApiError(response.status, text)
        return json.loads(text) if text.startswith("{") else text

    def get(self, path: str) -> Any:
        return self.request("GET", path)

    def create(self, obj: Object) -> Object:
        return dict(self.request("POST", collection_path(obj), obj))

    def patch(self, path: str, change: Object) -> Object:
        return dict(self.request("PATCH", path, change, "application/merge-patch+json"))

    def delete(self, obj: Object) -> None:
        self.request("DELETE", object_path(obj), {"gracePeriodSeconds": 0})

    def versions_after(self, obj: Object) -> Iterator[Object]:
        """Yields every version of an object after the given one, and waits for those to come."""
        query = "watch=1&fieldSelector=metadata.name={name}&resourceVersion={resourceVersion}".format(**obj["metadata"])
        with contextlib.closing(self.connect()) as connection:
            connection.request("GET", f"{collection_path(obj)}?{query}", headers=self.authorization)
            response = connection.getresponse()
            if response.status >= 300:
                raise ApiError(response.status, response.read().decode())
            for event in map(json.loads, response):
                if event["type"] == "ERROR":
                    raise ApiError(event["object"]["code"], event["object"]["message"])
                yield event["object"]


class Cluster:
    """Owns its processes and its folder, and removes both on exit. `in_memory` keeps the disk out of timings."""

    def __init__(self, apiserver_flags: Sequence[str] = (), in_memory: bool = False) -> None:
        self.dir = Path(tempfile.mkdtemp(prefix="usher-", dir="/dev/shm" if in_memory else None))
        self.port = free_port()
        self.ca_file = self.dir / "certs/apiserver.crt"
        self.admin_token = secrets.token_hex(16)
        self.scheduler_token = secrets.token_hex(16)  # Has only the rights that kube-scheduler has.
        self.kubeconfig = self.write_kubeconfig("admin", {"token": self.admin_token})
        self.scheduler_kubeconfig = self.write_kubeconfig("scheduler", {"token": self.scheduler_token})
        self._flags = list(apiserver_flags)
        self.etcd_port = free_port()
        self._etcd_url = f"http://127.0.0.1:{self.etcd_port}"
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Cluster:
        try:
            self._start_etcd()
            (self.dir / "tokens.csv").write_text(f"{self.admin_token},admin,admin,system:masters\n"
                                                 f"{self.scheduler_token},system:kube-scheduler,scheduler\n")
            subprocess.run(["openssl", "genrsa", "-out", self.dir / "sa.key", "2048"], check=True, capture_output=True)
            self.start_apiserver()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes):
            process.kill()
            process.wait()
        shutil.rmtree(self.dir, ignore_errors=True)

    def spawn(self, name: str, argv: Sequence[str]) -> subprocess.Popen[bytes]:
        """Starts a program whose output goes to `name`.log in the cluster's folder."""
        dies_with_us = ["setpriv", "--pdeathsig=KILL"] if shutil.which("setpriv") else []
        with open(self.dir / f"{name}.log", "ab") as log:
            process = subprocess.Popen([*dies_with_us, *argv], stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._processes.append(process)
        return process

    def _start_etcd(self) -> None:
        peer = f"http://127.0.0.1:{free_port()}"
        self.etcd = self.spawn("etcd", [
            program("etcd"), f"--data-dir={self.dir}/etcd",
            f"--listen-client-urls={self._etcd_url}", f"--advertise-client-urls={self._etcd_url}",
            f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}",
        ])

    def start_apiserver(self) -> None:
        """Starts the API server, or starts it again after `apiserver.kill()`, and waits until it serves."""
        self.apiserver = self.spawn("apiserver", self.apiserver_command(self.port, self.etcd_port))
        wait_until("kube-apiserver serves", self._serves, 120)

    def apiserver_command(self, port: int, etcd_port: int) -> list[str]:
        """Any number of API servers may run this. They share their certificate and their users."""
        return [
            program("kube-apiserver"), f"--etcd-servers=http://127.0.0.1:{etcd_port}", f"--cert-dir={self.dir}/certs",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={port}",
            "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
            f"--token-auth-file={self.dir}/tokens.csv", "--authorization-mode=RBAC",
            f"--service-account-key-file={self.dir}/sa.key", f"--service-account-signing-key-file={self.dir}/sa.key",
            f"--service-account-issuer=https://127.0.0.1:{self.port}",
            # These three wait for a kubelet or a controller manager, which may never come.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
            *self._flags,
        ]

    def _serves(self) -> bool:
        for name, process in ("etcd", self.etcd), ("apiserver", self.apiserver):
            if process.poll() is not None:
                raise RuntimeError(f"{name} has ended:\n" + (self.dir / f"{name}.log").read_text()[-2000:])
        try:
            self.api = Api(self.port, self.admin_token, self.ca_file)
            return bool(self.api.get("/readyz") and self.api.get("/api/v1/namespaces/default"))
        except (OSError, ApiError, http.client.HTTPException):
            return False

    def write_kubeconfig(self, name: str, user: Object, cluster: Object | None = None) -> Path:
        """`user` and `cluster` are the sections of those names; `cluster` is laid over this server's."""
        path = self.dir / f"{name}.kubeconfig"
        server = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": str(self.ca_file)}
        path.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": name,
            "clusters": [{"name": name, "cluster": {**server, **(cluster or {})}}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }))
        return path

    def run_scheduler(self, argv: Sequence[str], config: Object | None = None,
                      kubeconfig: Path | None = None) -> subprocess.Popen[bytes]:
        """Starts any program that takes kube-scheduler's flags, with no rate limit to speak of.

        By default it has kube-scheduler's own rights. Its output goes to scheduler.log.
        """
        path = self.dir / "scheduler.json"
        client = {"kubeconfig": str(kubeconfig or self.scheduler_kubeconfig), "qps": 50000, "burst": 50000}
        path.write_text(json.dumps({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "leaderElection": {"leaderElect": False}, "clientConnection": client, **(config or {}),
        }))
        return self.spawn("scheduler", [program(argv[0]), f"--config={path}", "--secure-port=0", *argv[1:]])

    def run_controllers(self, names: Sequence[str]) -> subprocess.Popen[bytes]:
        """Starts kube-controller-manager with only these controllers and no port. Its log is controllers.log."""
        return self.spawn("controllers", [
            program("kube-controller-manager"), f"--kubeconfig={self.kubeconfig}", f"--controllers={','.join(names)}",
            "--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000",
            f"--flex-volume-plugin-dir={self.dir}/flex",
            "--pvclaimbinder-sync-period=1s",  # After a conflict, the binder waits for its next sync.
        ])

    def kubectl(self, *arguments: str) -> str:
        """Runs kubectl as an administrator, and returns its output."""
        return subprocess.check_output([program("kubectl"), f"--kubeconfig={self.kubeconfig}",
                                        f"--cache-dir={self.dir}/kubectl", *arguments], text=True)
