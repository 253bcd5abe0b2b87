"""Sends ready-made HTTP requests as fast as an API server takes them, with very little CPU of its own.

Requests are pipelined over a few connections, and only the status lines of the answers are read.
Run as a program, it sends a plan that `Pump.save` wrote.
"""

from __future__ import annotations

import marshal
import re
import selectors
import socket
import ssl
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # As a program it runs by itself.
    from control_plane import Cluster

CONNECTIONS = 64
BATCH = 6
NAP_SECONDS = 0.01
TIMEOUT_SECONDS = 120
STATUS = re.compile(rb"HTTP/1\.1 (\d\d\d)")
STATUS_LENGTH = len(b"HTTP/1.1 200")


@dataclass(frozen=True)
class Pump:
    port: int
    ca_file: str
    token: str

    @staticmethod
    def of(cluster: Cluster) -> Pump:
        return Pump(cluster.port, str(cluster.ca_file), cluster.admin_token)

    def connect(self) -> ssl.SSLSocket:
        plain = socket.create_connection(("127.0.0.1", self.port), timeout=TIMEOUT_SECONDS)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return _tls(self.ca_file).wrap_socket(plain, server_hostname="127.0.0.1")

    def request(self, method: str, path: str, body: bytes, content_type: str) -> bytes:
        """Formats a request for `send`. The answer is asked for in protobuf, which costs the server least."""
        return (f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: bench\r\n"
                f"Authorization: Bearer {self.token}\r\n"
                "Accept: application/vnd.kubernetes.protobuf,application/json\r\n"
                f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n").encode() + body

    def send(self, requests: Iterable[bytes]) -> None:
        """Returns when all are answered. Raises if one is refused."""
        queue = iter(requests)
        with ExitStack() as stack, selectors.DefaultSelector() as selector:
            lanes = [_Lane(stack.enter_context(self.connect())) for _ in range(CONNECTIONS)]
            for lane in lanes:
                selector.register(lane.socket, selectors.EVENT_READ, lane)
                lane.top_up(queue)
            while any(lane.unanswered for lane in lanes):
                time.sleep(NAP_SECONDS)  # Lets answers pile up: waking for each would cost more than reading it.
                if not (ready := selector.select(TIMEOUT_SECONDS)):
                    raise TimeoutError("the API server does not answer")
                while ready:
                    for key, _ in ready:
                        key.data.read(queue)
                    ready = selector.select(0)

    def save(self, path: Path, requests: Iterable[bytes]) -> list[str]:
        """Writes a plan, and returns the command that sends it."""
        path.write_bytes(marshal.dumps((self.port, self.ca_file, list(requests))))
        return [sys.executable, "-I", "-B", __file__, str(path)]


@cache
def _tls(ca_file: str) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file)


class _Lane:
    """One connection, on which the server always has a next request waiting."""

    def __init__(self, connection: ssl.SSLSocket) -> None:
        self.socket = connection
        self.unanswered = 0
        self._tail = b""

    def top_up(self, queue: Iterator[bytes]) -> None:
        if self.unanswered <= BATCH // 2 and (batch := list(islice(queue, BATCH))):
            self.socket.sendall(b"".join(batch))
            self.unanswered += len(batch)

    def read(self, queue: Iterator[bytes]) -> None:
        self.socket.setblocking(False)  # What woke the selector may have been only a TLS ticket.
        try:
            chunk = self.socket.recv(65536)
        except ssl.SSLWantReadError:
            return
        finally:
            self.socket.settimeout(TIMEOUT_SECONDS)
        if not chunk:
            raise ConnectionError("the API server closed the connection")
        data = self._tail + chunk
        for status in STATUS.findall(data):
            if not status.startswith(b"2"):
                raise RuntimeError(f"the API server refused a request: {data[-1500:]!r}")
            self.unanswered -= 1
        self._tail = data[1 - STATUS_LENGTH:]
        self.top_up(queue)


if __name__ == "__main__":
    plan_port, plan_ca_file, plan = marshal.loads(Path(sys.argv[1]).read_bytes())
    Pump(plan_port, plan_ca_file, token="").send(plan)
    time.sleep(600)  # Like a scheduler, it stays to be measured and stopped.
