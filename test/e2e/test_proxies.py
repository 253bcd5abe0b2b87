"""Reaching a real API server through proxies and gateways. Only these know where NAME is."""

import os
from unittest import mock

from gateways import Gateway, HttpTunnel, Server, SocksTunnel, basic, make_certificate
from harness import USHER, ClusterTest
from objects import a_node, a_pod

NAME = "api.usher.invalid"
LOGIN, ENCODED_LOGIN = "me:hunter2/@", "me:hunter2%2F%40"


class Proxies(ClusterTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.certificate = make_certificate(cls.cluster.dir, "proxy")
        cls.both_authorities = cls.cluster.dir / "both.crt"
        cls.both_authorities.write_text(cls.cluster.ca_file.read_text() + cls.certificate[0].read_text())

    def setUp(self):
        super().setUp()
        others = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.enterContext(mock.patch.dict(os.environ, others, clear=True))

    def serve(self, handler, **settings):
        return self.enterContext(Server(handler, self.cluster, **settings))

    def start_with(self, cluster, user=None, **variables):
        self.empty_cluster()
        self.create(a_node("n1"), a_pod("web"))
        kubeconfig = self.cluster.write_kubeconfig("test", user or {"token": self.cluster.scheduler_token}, {
            "certificate-authority": str(self.both_authorities), **cluster})
        with mock.patch.dict(os.environ, variables):
            return self.start("-v=9", kubeconfig=kubeconfig)

    def stop_discreetly(self, usher):
        self.stop(usher)
        for secret in "hunter2", basic(LOGIN), self.cluster.scheduler_token:
            self.assertNotIn(secret, self.log())

    def assert_schedules(self, usher):
        self.assertEqual(self.node_of("web"), "n1")
        self.stop_discreetly(usher)

    def test_proxy_url(self):
        for scheme, handler, login in [("http", HttpTunnel, None), ("https", HttpTunnel, LOGIN),
                                       ("socks5", SocksTunnel, None), ("socks5", SocksTunnel, LOGIN)]:
            with self.subTest(scheme, login=login):
                proxy = self.serve(handler, login=login, certificate=self.certificate if scheme == "https" else None)
                url = f"{scheme}://{ENCODED_LOGIN + '@' if login else ''}127.0.0.1:{proxy.port}"
                self.assert_schedules(self.start_with({"proxy-url": url}, NO_PROXY="*"))
                self.assertEqual(set(proxy.asked), {f"127.0.0.1:{self.cluster.port}"})

    def test_variables(self):
        for variable, scheme, handler in ("HTTPS_PROXY", "", HttpTunnel), ("https_proxy", "socks5://", SocksTunnel):
            with self.subTest(variable):
                proxy = self.serve(handler, login=LOGIN)
                self.assert_schedules(self.start_with(
                    {"server": f"https://{NAME}", "tls-server-name": "kubernetes.default.svc"},
                    **{variable: f"{scheme}{ENCODED_LOGIN}@127.0.0.1:{proxy.port}", "NO_PROXY": f"{NAME}:80"}))
                self.assertEqual(set(proxy.asked), {f"{NAME}:443"})

    def test_variables_leave_loopback_alone(self):
        proxy = self.serve(HttpTunnel)
        self.assert_schedules(self.start_with({}, HTTPS_PROXY=f"127.0.0.1:{proxy.port}"))
        self.assertEqual(proxy.asked, [])

    def test_a_plain_master_is_reached_without_a_tunnel(self):
        proxy = self.serve(Gateway, prefix=f"http://{NAME}:8080")
        os.environ["HTTP_PROXY"] = f"http://{ENCODED_LOGIN}@127.0.0.1:{proxy.port}"
        self.create(a_node("n1"), a_pod("web"))
        usher = self.cluster.spawn(
            "usher", [USHER, f"--master=http://{NAME}:8080", "--secure-port=0", "--leader-elect=false", "-v=9"])
        self.addCleanup(usher.kill)
        self.assert_schedules(usher)
        self.assertEqual({each["Proxy-Authorization"] for each in proxy.asked}, {basic(LOGIN)})

    def test_ways_to_be_kept_out(self):
        http, socks = (self.serve(each, login="me:other").port for each in (HttpTunnel, SocksTunnel))
        https = self.serve(HttpTunnel, login=LOGIN, certificate=self.certificate).port
        for scheme, port, authority, complaint in [
            ("http", http, self.both_authorities, f"the proxy 127.0.0.1:{http}: it wants another user"),
            ("socks5", socks, self.both_authorities, f"the proxy 127.0.0.1:{socks}: it wants another user"),
            ("https", https, self.cluster.ca_file, f"the proxy 127.0.0.1:{https}: its certificate is not trusted"),
            ("https", https, self.certificate[0], f"to 127.0.0.1:{self.cluster.port}: its certificate is not trusted"),
        ]:
            with self.subTest(complaint):
                usher = self.start_with({"proxy-url": f"{scheme}://{ENCODED_LOGIN}@127.0.0.1:{port}",
                                         "certificate-authority": str(authority)})
                self.wait_for_log(complaint)
                self.stop_discreetly(usher)

    def test_a_gateway_on_ipv6_with_a_path_prefix_and_a_password(self):
        gateway = self.serve(Gateway, host="::1", certificate=self.certificate, prefix="/k8s/c1")
        self.assert_schedules(self.start_with({"server": f"https://[::1]:{gateway.port}/k8s/c1/"},
                                              dict(zip(["username", "password"], LOGIN.split(":")))))
        self.assertEqual({(each["Host"], each["Authorization"]) for each in gateway.asked},
                         {(f"[::1]:{gateway.port}", basic(LOGIN))})
