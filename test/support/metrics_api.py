"""A stand-in for metrics-server, on loopback, behind a real API server's aggregation."""

import http.server
import json
import ssl
import threading
import time

from control_plane import ApiError, wait_until

VERSION = "metrics.k8s.io/v1beta1"


def timestamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _usage(cores, memory):
    return {"cpu": f"{round(cores * 1e9)}n", "memory": f"{round(memory / 1024)}Ki"}


def a_node_sample(name, cores, at, memory=0):
    return {"apiVersion": VERSION, "kind": "NodeMetrics", "metadata": {"name": name}, "timestamp": timestamp(at),
            "window": "15.2s", "usage": _usage(cores, memory)}


def a_pod_sample(name, cores, at, memory=0):
    return {"apiVersion": VERSION, "kind": "PodMetrics", "metadata": {"name": name, "namespace": "default"},
            "timestamp": timestamp(at), "window": "15.2s",
            "containers": [{"name": "main", "usage": _usage(cores, memory)}]}


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        path, api = self.path.partition("?")[0], self.server
        kinds = {"nodes": "NodeMetrics", "pods": "PodMetrics"}
        if path == f"/apis/{VERSION}":
            return self.answer(200, {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": VERSION,
                                     "resources": [{"name": name, "kind": kind, "namespaced": name == "pods",
                                                    "verbs": ["get", "list"]} for name, kind in kinds.items()]})
        if (plural := path.removeprefix(f"/apis/{VERSION}/")) not in kinds:
            return self.answer(404, {})
        api.answering.wait()
        if api.is_down:
            return self.answer(503, {})
        items = [{key: value for key, value in each.items() if key not in ("apiVersion", "kind")}
                 for each in api.samples(plural)]
        self.answer(200, {"apiVersion": VERSION, "kind": f"{kinds[plural]}List", "metadata": {}, "items": items})

    def answer(self, status, document):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class MetricsApi(http.server.ThreadingHTTPServer):
    """Serves for the length of a `with`. `samples("nodes")` and `samples("pods")` give the items of each list.

    Lists hang while `answering` is clear, and fail while `is_down`.
    """

    def __init__(self, cluster, samples):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.cluster, self.samples, self.is_down, self.answering = cluster, samples, False, threading.Event()
        self.answering.set()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.ca_file, cluster.ca_file.with_suffix(".key"))
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        service = {"name": "metrics-server", "namespace": "kube-system"}
        self.objects = [  # No network leads to a pod here, so the Service is another name for the loopback address.
            {"apiVersion": "v1", "kind": "Service", "metadata": service,
             "spec": {"type": "ExternalName", "externalName": "127.0.0.1"}},
            {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService",
             "metadata": {"name": "v1beta1.metrics.k8s.io"},
             "spec": {"group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 100,
                      "versionPriority": 100, "insecureSkipTLSVerify": True,
                      "service": {**service, "port": self.server_port}}}]

    def handle_error(self, *_):
        pass  # The API server hangs up on lists that nobody waits for any more.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        for each in self.objects:
            self.cluster.api.create(each)
        wait_until("the API server passes on lists of metrics", self._is_served)
        return self

    def __exit__(self, *_):
        self.answering.set()
        for each in self.objects:
            self.cluster.api.delete(each)
        self.shutdown()
        self.server_close()

    def _is_served(self):
        try:
            return self.cluster.api.get(f"/apis/{VERSION}/nodes")
        except ApiError:
            return None
