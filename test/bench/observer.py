"""Counts bindings at little cost to either side.

It watches only bound pods, and only their metadata, in protobuf. A pod enters that view when it is bound, so a
binding is a frame of type ADDED; frames are counted, and decoded only for a caller who wants the names.
"""

from __future__ import annotations

import ssl
from collections.abc import Callable

import wire
from control_plane import Cluster
from pump import Pump

ADDED, ERROR = wire.message({1: "ADDED"}), wire.message({1: "ERROR"})
RESOURCE_VERSION = (2, 1, 2, 1, 6)  # WatchEvent.object, .raw, Unknown.raw, .metadata, .resourceVersion
NAME = (2, 1, 2, 1, 1)


class BindingCounter:
    def __init__(self, cluster: Cluster, on_binding: Callable[[str], None] | None = None) -> None:
        self._on_binding = on_binding
        self._pump = Pump.of(cluster)
        self._version: str = cluster.api.get("/api/v1/pods?limit=1")["metadata"]["resourceVersion"]
        self._last_frame = b""
        self._count = 0
        self._open()

    def _open(self) -> None:
        if self._last_frame:
            self._version = wire.field(self._last_frame, *RESOURCE_VERSION).decode()
        self._socket = self._pump.connect()
        self._socket.sendall((  # HTTP/1.0, for an answer without chunk headers.
            f"GET /api/v1/pods?watch=1&fieldSelector=spec.nodeName!%3D&resourceVersion={self._version} HTTP/1.0\r\n"
            f"Authorization: Bearer {self._pump.token}\r\n"
            f"Accept: {wire.CONTENT_TYPE};as=PartialObjectMetadata;g=meta.k8s.io;v=v1\r\n\r\n").encode())
        data = b""
        while b"\r\n\r\n" not in data and (chunk := self._socket.recv(65536)):
            data += chunk
        head, _, self._buffer = data.partition(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.0 200"):
            raise RuntimeError(f"the API server refused the watch: {data!r}")
        self._socket.setblocking(False)

    def poll(self) -> int:
        """Returns the number of bindings so far, without waiting."""
        chunks, closed = [self._buffer], False
        try:
            while chunk := self._socket.recv(65536):
                chunks.append(chunk)
            closed = True
        except ssl.SSLWantReadError:
            pass
        self._consume(b"".join(chunks))
        if closed:  # The server drops a watcher that falls behind.
            self.close()
            self._open()
        return self._count

    def _consume(self, data: bytes) -> None:
        at = 0
        while (end := at + 4 + int.from_bytes(data[at:at + 4], "big")) <= len(data):
            self._last_frame, at = data[at + 4:end], end
            if self._last_frame.startswith(ERROR):
                raise RuntimeError(f"the watch failed: {self._last_frame!r}")
            if self._last_frame.startswith(ADDED):
                self._count += 1
                if self._on_binding:
                    self._on_binding(wire.field(self._last_frame, *NAME).decode())
        self._buffer = data[at:]

    def close(self) -> None:
        self._socket.close()
