"""A layer-4 balancer on loopback."""

import contextlib
import select
import socket
import socketserver
import threading


class Session(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.server.backend)) as upstream:
            ends = {self.request.fileno(): (self.request, upstream), upstream.fileno(): (upstream, self.request)}
            readable = select.poll()
            for source, _ in ends.values():
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                readable.register(source, select.POLLIN)
            while ready := readable.poll(self.server.idle_seconds and self.server.idle_seconds * 1000):
                self.server.flowing.wait()
                for source, sink in (ends[descriptor] for descriptor, _ in ready):
                    if not (data := source.recv(1 << 16)):
                        return
                    sink.sendall(data)


class Balancer(socketserver.ThreadingTCPServer):
    """New connections go to the port `backend`. As in kubeadm's HAProxy example, old ones stay where they are.

    It closes a connection that is quiet for `idle_seconds`. While `flowing` is cleared, no byte passes.
    """

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, backend, idle_seconds=None, host="127.0.0.1"):
        super().__init__((host, 0), Session)
        self.port, self.backend, self.idle_seconds = self.server_address[1], backend, idle_seconds
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.flowing.set()
        self.shutdown()
        self.server_close()
