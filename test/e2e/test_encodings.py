"""What usher asks for and sends, as a gateway in front of the API server sees it."""

from harness import ClusterTest
from ingress import Ingress
from objects import a_node, a_pod

PROTOBUF, JSON = "application/vnd.kubernetes.protobuf", "application/json"


class Encodings(ClusterTest):
    def encodings(self, **client):
        """The first type that is asked for or sent, by the method and the last part of the path."""
        seen = {}

        def on_request(request):
            header = request.headers["Accept" if request.command == "GET" else "Content-Type"]
            if not request.path.endswith("?limit=1"):  # It only counts the pods.
                seen.setdefault((request.command, request.resource.rpartition("/")[2]), set()).add(header.split(",")[0])
            request.relay()

        gateway = self.enterContext(Ingress(self.cluster, on_request))
        self.create(a_node("n1"), a_pod("p"))
        server = {"server": f"http://127.0.0.1:{gateway.port}"}
        self.start(kubeconfig=self.cluster.write_kubeconfig("gateway", {}, server), client=client)
        self.assertEqual(self.node_of("p"), "n1")
        self.assertEqual([each["reason"] for each in self.events_of("p")], ["Scheduled"])
        return set().union(*(seen[key] for key in
                             [("GET", "pods"), ("GET", "nodes"), ("POST", "binding"), ("POST", "events")]))

    def test_the_default_is_protobuf(self):
        self.assertEqual(self.encodings(), {PROTOBUF})

    def test_json_can_be_chosen(self):
        self.assertEqual(self.encodings(contentType=JSON), {JSON})
        self.assertNotIn("contentType", self.log())

    def test_json_is_used_if_protobuf_is_not_accepted(self):
        self.assertEqual(self.encodings(acceptContentTypes=JSON), {JSON})

    def test_another_type_gets_a_warning(self):
        self.assertEqual(self.encodings(contentType="application/protobuf"), {JSON})
        self.assertIn("contentType is neither", self.log())
