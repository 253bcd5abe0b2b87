"""A layer-7 gateway on loopback that serves both schedulers: it passes protobuf as well as JSON, piece by piece."""

import contextlib
import json
import socket

from proxy import Exchange, Relay


class Passage(Exchange):
    """One connection, and the request at hand on it."""

    def setup(self):
        super().setup()
        self.server.connections.add(self.connection)

    def finish(self):
        self.server.connections.discard(self.connection)
        super().finish()

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.resource = self.path.partition("?")[0]
        self.is_watch = "watch=true" in self.path
        self.is_event = self.command != "GET" and "/events" in self.resource
        self.server.on_request(self)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def forward(self):
        headers = {name: self.headers[name] for name in ("Accept", "Content-Type") if name in self.headers}
        self.upstream.request(self.command, self.path, self.body,
                              {**headers, "Authorization": f"Bearer {self.server.cluster.scheduler_token}"})
        return self.upstream.getresponse()

    def relay(self, breaks_off=lambda piece: False):
        """Hangs up in the middle of the first piece of the body for which `breaks_off` holds."""
        answer = self.forward()
        self.send_response(answer.status)
        for name in "Content-Type", "Retry-After":
            if value := answer.getheader(name):
                self.send_header(name, value)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while piece := answer.read1(1 << 16):
            if breaks_off(piece):
                self.wfile.write(b"%x\r\n%s" % (len(piece), piece[:len(piece) // 2]))
                return self.hang_up()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        answer.close()
        self.wfile.write(b"0\r\n\r\n")

    def answer(self, code, text, headers):
        self.send_response(code)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def refuse(self, code, reason, headers=None):
        """Answers as an API server does."""
        status = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "code": code,
                  "reason": reason, "message": f"{self.resource}: {reason}"}
        self.answer(code, json.dumps(status), {"Content-Type": "application/json", **(headers or {})})


class Ingress(Relay):
    """`on_request` gets each Passage, and has to answer it. Requests go on with kube-scheduler's own rights."""

    request_queue_size = 1024

    def __init__(self, cluster, on_request):
        super().__init__(("127.0.0.1", 0), Passage)
        self.on_request, self.connections = on_request, set()
        self.start(cluster)

    def cut_connections(self):
        for each in list(self.connections):
            with contextlib.suppress(OSError):  # It may have ended meanwhile.
                each.shutdown(socket.SHUT_RDWR)
