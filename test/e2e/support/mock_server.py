"""A mock API server on loopback, for objects that are too large for etcd, and for more updates than a real one manages.

It lists in pages, watches, and takes Bindings. It accepts any other write, as one that changes nothing.
"""

import contextlib
import http.server
import json
import re
import socketserver
import threading
import time
from collections import defaultdict
from urllib.parse import parse_qsl

from control_plane import collection_path

VERSION = {"major": "1", "minor": "36", "gitVersion": "v1.36.0"}


def encoded(document):
    return json.dumps(document, separators=(",", ":")).encode()


def in_all_namespaces(path):
    return re.sub("/namespaces/[^/]+/", "/", path)


def collection_of(target):
    return in_all_namespaces(collection_path(target))


def is_selected(target, query):
    """It knows only what schedulers ask for: `status.phase!=…`, and that a label exists."""
    unwanted = re.findall(r"status\.phase!=(\w+)", query.get("fieldSelector", ""))
    label = query.get("labelSelector")
    return (target.get("status", {}).get("phase") not in unwanted and
            (label is None or label in target["metadata"].get("labels", {})))


class Request(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError):  # The client may hang up.
            super().handle()

    def stream(self, pieces, code=200):
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def do_GET(self):
        path, _, query = self.path.partition("?")
        query = dict(parse_qsl(query))
        if path == "/version":
            self.stream([encoded(VERSION)])
        elif re.fullmatch("/api/v1|/apis/[^/]+/[^/]+", path):
            self.stream([encoded(self.server.discovery(path))])
        elif "sendInitialEvents" in query:
            self.stream([encoded({"kind": "Status", "code": 422})], 422)
        else:
            self.stream((self.server.watch if "watch" in query else self.server.page)(path, query))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.partition("?")[0].endswith("/binding"):
            self.server.bind(json.loads(body))
        self.stream([body], 201)

    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        path, _, name = self.path.partition("?")[0].removesuffix("/status").rpartition("/")
        self.stream([encoded(self.server.find(in_all_namespaces(path), name))])

    do_PATCH = do_PUT


class MockServer(socketserver.ThreadingTCPServer):
    """Names are unique in a collection, whatever the namespace. `bindings` has each pod's node."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.bindings = {}
        self._objects, self._changes = defaultdict(dict), defaultdict(list)
        self._version, self._changed = 1, threading.Condition()
        self._watches = {}  # By path and selectors: the version that the last one began at, and its query.
        self._ends_watches = False
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def write_kubeconfig(self, path):
        path.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "mock",
            "clusters": [{"name": "mock", "cluster": {"server": f"http://127.0.0.1:{self.server_address[1]}"}}],
            "contexts": [{"name": "mock", "context": {"cluster": "mock"}}]}))
        return path

    def put(self, target):
        path, name = collection_of(target), target["metadata"]["name"]
        with self._changed:
            self._version += 1
            stored = {**target, "metadata": {**target["metadata"], "resourceVersion": str(self._version)}}
            self._changes[path].append((self._version, "MODIFIED" if name in self._objects[path] else "ADDED", stored))
            self._objects[path][name] = stored
            self._changed.notify_all()

    def find(self, path, name):
        """Empty for what was accepted and not stored, such as an Event."""
        with self._changed:
            return self._objects[path].get(name, {})

    def relabel(self, target, **labels):
        with self._changed:
            stored = self._objects[collection_of(target)][target["metadata"]["name"]]
            metadata = stored["metadata"]
            self.put({**stored, "metadata": {**metadata, "labels": {**metadata.get("labels", {}), **labels}}})

    def bind(self, binding):
        name, node = binding["metadata"]["name"], binding["target"]["name"]
        with self._changed:
            pod = self._objects["/api/v1/pods"][name]
            self.put({**pod, "spec": {**pod["spec"], "nodeName": node}})
            self.bindings[name] = node

    def discovery(self, root):
        with self._changed:
            names = [path.removeprefix(f"{root}/") for path in self._objects if path.startswith(f"{root}/")]
        return {"kind": "APIResourceList", "groupVersion": root.split("/", 2)[2],
                "resources": [{"name": name, "verbs": ["list", "watch"]} for name in names]}

    def page(self, path, query):
        """Like a real server's cache, it ignores the limit beside version 0."""
        with self._changed:
            items = [each for each in self._objects[path].values() if is_selected(each, query)]
            version, start = map(int, query.get("continue", f"{self._version}-0").split("-"))
        limit = 0 if query.get("resourceVersion") == "0" else int(query.get("limit", 0))
        end = start + limit if limit else len(items)
        metadata = {"resourceVersion": str(version), **({"continue": f"{version}-{end}"} if end < len(items) else {})}
        yield b'{"kind":"List","apiVersion":"v1","metadata":%s,"items":[' % encoded(metadata)
        for number, each in enumerate(items[start:end]):
            yield b"," * bool(number) + encoded(each)
        yield b"]}\n"

    def watch(self, path, query):
        after, deadline = int(query["resourceVersion"]), time.monotonic() + int(query.get("timeoutSeconds", 600))
        with self._changed:
            self._watches[path, query.get("fieldSelector"), query.get("labelSelector")] = after, query
            changes, sent, has_told = self._changes[path], 0, False
        while (seconds := deadline - time.monotonic()) > 0:
            with self._changed:
                self._changed.wait_for(lambda: sent < len(changes) or (has_told and self._ends_watches), seconds)
                if sent == len(changes):
                    return
            version, change, target = changes[sent]
            sent += 1
            if version > after and is_selected(target, query):
                has_told = True
                yield encoded({"type": change, "object": target}) + b"\n"

    def end_watches(self, ends):
        """While this holds, a watch that had changes to send ends once it has sent them all."""
        with self._changed:
            self._ends_watches = ends
            self._changed.notify_all()

    def watched(self):
        """The path of each watch."""
        with self._changed:
            return sorted(path for path, *_ in self._watches)

    def has_every_change_been_read(self):
        """It sends no bookmarks, so a client can resume a watch after a change only if it has parsed that."""
        with self._changed:
            return not any(version > after and is_selected(target, query)
                           for (path, *_), (after, query) in self._watches.items()
                           for version, _, target in self._changes[path])
