"""An extender on loopback, whose verbs are Python functions."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def names_in(request):
    return request["NodeNames"] or [node["metadata"]["name"] for node in request["Nodes"]["items"]]


def passing(test):
    """A filter verb. `test` is given each node in the form in which it was sent, and returns a reason or None."""
    def verb(request):
        nodes = request["NodeNames"] or request["Nodes"]["items"]
        failed = {name: test(node) for name, node in zip(names_in(request), nodes) if test(node)}
        kept = [node for node in nodes if not test(node)]
        return {"failedNodes": failed, **({"nodenames": kept} if request["NodeNames"] else {"nodes": {"items": kept}})}
    return verb


class Extender:
    """A verb returns its reply, as a value or as bytes, or an HTTP status, or a status and a Location.

    `authority` turns TLS on, with a client certificate if `mutual`.
    """

    def __init__(self, authority=None, mutual=False, **verbs):
        self.verbs, self.requests, self.released = verbs, [], threading.Event()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                owner.requests.append((self.path, self.headers["Content-Type"], request))
                reply = owner.verbs[self.path.rpartition("/")[2]](request)
                body = reply if isinstance(reply, bytes) else json.dumps(reply).encode() + b"\n"
                status, *location = reply if isinstance(reply, tuple) else [reply if isinstance(reply, int) else 200]
                self.send_response(status)
                for each in location:
                    self.send_header("Location", each)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # Tests kill its callers.
        if authority:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.ca)
            tls.load_cert_chain(authority.certificate, authority.key)
            tls.verify_mode = ssl.CERT_REQUIRED if mutual else ssl.CERT_NONE
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"http{'s' if authority else ''}://127.0.0.1:{self.server.server_port}"

    def hang(self, _request):
        """A verb that does not answer until `released` is set."""
        self.released.wait()
        return 503

    def paths(self):
        return [path for path, *_ in self.requests]

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.server.shutdown()
        self.server.server_close()
