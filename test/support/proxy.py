"""A proxy on loopback between usher and the API server, for recording requests and injecting faults."""

import contextlib
import http.client
import http.server
import json
import socketserver
import threading
import time


def status(code, message="injected"):
    return {"kind": "Status", "code": code, "message": message}


class Exchange(http.server.BaseHTTPRequestHandler):
    """One connection, and the request at hand on it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.upstream = self.server.cluster.api.connect()

    def finish(self):
        self.upstream.close()

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError, http.client.HTTPException):  # Either side may hang up.
            super().handle()

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        if self.path.partition("?")[0].endswith("/binding"):
            self.server.bindings.append((time.monotonic(), self.client_address))
            self.server.on_binding(self)
        elif "watch=true" in self.path:
            self.relay_watch()
        elif self.command != "GET":
            self.server.on_write(self)
        else:
            self.server.on_read(self)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def forward(self):
        self.upstream.request(self.command, self.path, self.body, {
            "Authorization": f"Bearer {self.server.cluster.scheduler_token}",
            "Content-Type": self.headers.get("Content-Type", "application/json")})
        return self.upstream.getresponse()

    def relay(self):
        answer = self.forward()
        self.reply(answer.status, answer.read())

    def reply(self, code, body=None, retry_after=None):
        body = body or json.dumps(status(code)).encode()
        self.send_response(code)
        self.send_header("Content-Length", len(body))
        if retry_after is not None:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(body)

    def hang_up(self):
        self.close_connection = True

    def relay_watch(self):
        answer = self.forward()
        self.send_response(answer.status)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.hang_up()
        edit = self.server.on_pod_event if "/pods" in self.path else self.server.on_other_event
        for line in answer:
            if line := edit(line):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
        self.wfile.write(b"0\r\n\r\n")


class Gate:
    """Stands in for one of a relay's handlers. Until it is opened, it holds the requests whose path has `part`."""

    def __init__(self, part=""):
        self.held = []
        self.statuses = []  # Of the answers to those that were held.
        self._part, self._opened, self._drops = part, threading.Event(), False

    def __call__(self, exchange):
        if self._part not in exchange.path or self._opened.is_set():
            return exchange.relay()
        self.held.append(exchange.path)
        self._opened.wait()
        if self._drops:
            return exchange.hang_up()
        answer = exchange.forward()
        self.statuses.append(answer.status)
        exchange.reply(answer.status, answer.read())

    def open(self):
        self._opened.set()

    def drop(self):
        """Opens, but what was held never reaches the API server."""
        self._drops = True
        self.open()


class Relay(socketserver.ThreadingTCPServer):
    """Replace an `on_` method to inject a fault. `on_write` is for the writes other than bindings."""

    daemon_threads = True
    request_queue_size = 128

    def start(self, cluster):
        self.cluster, self.port = cluster, self.server_address[1]
        self.bindings = []  # When each request came, and on which connection.
        self.requests = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def on_binding(self, exchange):
        exchange.relay()

    on_write = on_read = on_binding

    def on_pod_event(self, line):
        """Returns the bytes to pass on, if any."""
        return line

    on_other_event = on_pod_event


class Proxy(Relay):
    def __init__(self, cluster, handler=Exchange):
        super().__init__(("127.0.0.1", 0), handler)
        self.start(cluster)
        self.kubeconfig = cluster.write_kubeconfig("proxy", {}, {"server": f"http://127.0.0.1:{self.port}"})
