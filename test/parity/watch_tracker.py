"""A proxy before the API server that can tell when a scheduler has applied every change.

Each kind has a watch of its own, so to have seen a new pod says nothing about the nodes. The tracker notes which
objects it has passed on in each watch. Once those are what the server has, it ends the watch. The scheduler opens the
next one from the last version that it has dealt with, and that request is the receipt. usher sends it only after its
coordinator has applied the changes.
"""

from __future__ import annotations

import contextlib
import http.client
import json
import re
import socket
import threading
from collections.abc import Collection
from urllib.parse import parse_qsl, urlencode

from control_plane import Api, Cluster
from corpus import Object, uid
from proxy import Exchange, Proxy

JSON = "application/json"
COLLECTION = re.compile(r"/(api|apis/[^/]+)/[^/]+/[^/]+")  # Of all namespaces.


def versions_in(items: list[Object]) -> dict[str, str]:
    return {uid(each): each["metadata"]["resourceVersion"] for each in items}


def parse(target: str) -> tuple[str, dict[str, str]]:
    path, _, query = target.partition("?")
    return path, dict(parse_qsl(query))


def selection(path: str, query: dict[str, str]) -> str:
    """The request that lists what a list or a watch is about."""
    return f"{path}?{urlencode({key: query[key] for key in ('fieldSelector', 'labelSelector') if key in query})}"


class Feed:
    """One list, and the watches that follow it."""

    def __init__(self, target: str) -> None:
        self.target, self.resource = target, parse(target)[0].rpartition("/")[2]
        self._lock = threading.Lock()
        self._passed_on: dict[str, str] = {}  # resourceVersions by uid
        self._latest, self._received = 0, -1  # The version that was passed on last, and that of the last receipt.
        self._upstream: socket.socket | None = None

    def note_page(self, page: Object) -> None:
        with self._lock:
            self._passed_on |= versions_in(page["items"])
            self._latest = int(page["metadata"]["resourceVersion"])

    def note_watch(self, version: int, upstream: socket.socket) -> None:
        with self._lock:
            self._received, self._upstream = version, upstream

    def note_event(self, event: Object) -> None:
        if event["type"] not in ("ADDED", "MODIFIED", "DELETED"):
            return
        with self._lock:
            self._latest = int(event["object"]["metadata"]["resourceVersion"])
            self._passed_on |= versions_in([event["object"]])
            if event["type"] == "DELETED":
                del self._passed_on[uid(event["object"])]

    def has_passed_on_all(self, api: Api) -> bool:
        stored = versions_in(api.get(self.target)["items"])
        with self._lock:
            return self._passed_on == stored

    def has_receipt(self) -> bool:
        """Asks for one if it has none."""
        with self._lock:
            if self._received >= self._latest:
                return True
            self._end_watch()
            return False

    def close(self) -> None:
        with self._lock:
            self._end_watch()

    def _end_watch(self) -> None:
        if self._upstream:
            with contextlib.suppress(OSError):  # The watch may have ended by itself.
                socket.socket.shutdown(self._upstream, socket.SHUT_RDWR)  # Below TLS, which another thread is using.
        self._upstream = None


class TrackedExchange(Exchange):
    def is_for_collection(self) -> bool:
        return self.command == "GET" and bool(COLLECTION.fullmatch(parse(self.path)[0]))

    def forward(self) -> http.client.HTTPResponse:
        """Lists and watches come in JSON, which the tracker can read, and all else as the scheduler asks."""
        accepted = JSON if self.is_for_collection() else self.headers.get("Accept", JSON)
        self.upstream.request(self.command, self.path, self.body, {
            "Authorization": f"Bearer {self.server.cluster.scheduler_token}", "Accept": accepted,
            "Content-Type": self.headers.get("Content-Type", JSON)})
        answer = self.upstream.getresponse()
        self._content_type = answer.getheader("Content-Type", JSON)
        return answer

    def end_headers(self) -> None:
        self.send_header("Content-Type", self._content_type)
        super().end_headers()

    def relay_watch(self) -> None:
        path, query = parse(self.path)
        if "sendInitialEvents" in query:  # A feed begins with a list.
            return self.reply(422)
        feed = self.server.feeds[selection(path, query)]
        answer = self.forward()
        self.hang_up()
        self.send_response(answer.status)
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        feed.note_watch(int(query["resourceVersion"]), self.upstream.sock)
        with contextlib.suppress(OSError, http.client.HTTPException):  # The feed ends a watch by cutting it.
            while (line := answer.readline()).endswith(b"\n"):
                line = (self.server.on_pod_event if feed.resource == "pods" else self.server.on_other_event)(line)
                feed.note_event(json.loads(line))
                self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
        self.wfile.write(b"0\r\n\r\n")


class WatchTracker(Proxy):
    """It serves one process of a scheduler."""

    def __init__(self, cluster: Cluster) -> None:
        self.feeds: dict[str, Feed] = {}
        self._writes: list[threading.Event] = []  # Each is set once it has been answered.
        super().__init__(cluster, TrackedExchange)

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        for feed in list(self.feeds.values()):
            feed.close()

    def feeds_of(self, resources: Collection[str]) -> list[Feed]:
        return [feed for feed in list(self.feeds.values()) if feed.resource in resources]

    def count_writes(self) -> int:
        """Of those that have begun, but for Events, which no scheduler reads."""
        return len(self._writes)

    def are_writes_answered(self) -> bool:
        return all(each.is_set() for each in list(self._writes))

    def on_write(self, exchange: Exchange) -> None:
        answered = threading.Event()
        if "/events" not in exchange.path:
            self._writes.append(answered)
        try:
            exchange.relay()
        finally:
            answered.set()

    on_binding = on_write

    def on_read(self, exchange: Exchange) -> None:
        """Makes every list a consistent one, so that a new process starts with all that has been written."""
        if not exchange.is_for_collection():
            return exchange.relay()
        path, query = parse(exchange.path)
        query = {key: value for key, value in query.items() if not key.startswith("resourceVersion")}
        exchange.path = f"{path}?{urlencode(query)}"
        answer = exchange.forward()
        body = answer.read()
        is_probe = query.get("limit") == "1"  # No watch follows that.
        if answer.status == 200 and not is_probe:
            target = selection(path, query)
            if "continue" not in query:
                self.feeds[target] = Feed(target)
            self.feeds[target].note_page(json.loads(body))
        exchange.reply(answer.status, body)
