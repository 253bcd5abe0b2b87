"""What may stand between usher and an API server, on loopback: tunnelling proxies, and a gateway."""

import base64
import contextlib
import select
import socket
import socketserver
import ssl
import subprocess

from proxy import Exchange, Relay


def make_certificate(folder, name, user="test", *extensions):
    """Returns the paths of a self-signed certificate, which is good for loopback, and of its key."""
    pair = folder / f"{name}.crt", folder / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-days", "1", "-subj", f"/CN={user}", "-addext", "subjectAltName=IP:127.0.0.1,IP:::1",
                    *(word for each in extensions for word in ("-addext", each)),
                    "-out", pair[0], "-keyout", pair[1]], check=True, capture_output=True)
    return pair


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


class Server(Relay):
    """Speaks TLS if it has a certificate. Its handlers note what they are asked in `asked`."""

    def __init__(self, handler, cluster, host="127.0.0.1", certificate=None, login=None, prefix=""):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), handler)
        self.login, self.prefix, self.asked = login, prefix, []
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(*certificate)
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.start(cluster)


class Tunnel(socketserver.StreamRequestHandler):
    """Leads to the cluster's API server, whichever host is asked for."""

    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError, ValueError):  # Either side may hang up.
            if self.negotiate():
                with socket.create_connection(("127.0.0.1", self.server.cluster.port)) as upstream:
                    self.relay({self.request: upstream, upstream: self.request})

    def relay(self, other_end):
        while True:
            for source in select.select(list(other_end), [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                other_end[source].sendall(data)


class HttpTunnel(Tunnel):
    def negotiate(self):
        _, target, _ = self.rfile.readline().decode().split()
        headers = dict(line.decode().strip().split(": ") for line in iter(self.rfile.readline, b"\r\n"))
        self.server.asked.append(target)
        given = headers.get("Proxy-Authorization")
        is_welcome = given == (self.server.login and basic(self.server.login))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n" if is_welcome else f"HTTP/1.1 407 Not {given}\r\n".encode())
        self.wfile.write(b"\r\n")
        return is_welcome


class SocksTunnel(Tunnel):
    def counted(self):
        (size,) = self.rfile.read(1)
        return self.rfile.read(size)

    def negotiate(self):
        self.rfile.read(1)
        self.counted()
        self.wfile.write(b"\5\2" if self.server.login else b"\5\0")
        if self.server.login:
            self.rfile.read(1)
            is_welcome = b":".join([self.counted(), self.counted()]).decode() == self.server.login
            self.wfile.write(b"\1\0" if is_welcome else b"\1\1")
            if not is_welcome:
                return False
        *_, kind = self.rfile.read(4)
        host = self.counted().decode() if kind == 3 else socket.inet_ntoa(self.rfile.read(4))
        self.server.asked.append(f"{host}:{int.from_bytes(self.rfile.read(2), 'big')}")
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return True


class Gateway(Exchange):
    """Serves the API below a prefix, with the scheduler's rights."""

    def do_GET(self):
        self.server.asked.append(self.headers)
        if self.path.startswith(self.server.prefix + "/"):
            self.path = self.path.removeprefix(self.server.prefix)
            super().do_GET()
        else:
            self.reply(404)

    do_POST = do_PATCH = do_GET
