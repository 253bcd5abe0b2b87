"""Extenders, with the real kube-scheduler as the judge of what they are sent and what comes of it."""

from control_plane import program
from extender import Extender, names_in, passing
from harness import ClusterTest, ReplicaTest
from objects import a_node, a_pod, annotated, labelled, limited, offering
from workers import Authority


def in_order(request):
    """Nodes come in any order."""
    if request.get("NodeNames"):
        request["NodeNames"].sort()
    if request.get("Nodes"):
        request["Nodes"]["items"].sort(key=lambda node: node["metadata"]["name"])
    return request


def name_of(node):
    return node if isinstance(node, str) else node["metadata"]["name"]


class BesideKubeScheduler(ClusterTest):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster.api.create({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
                                "metadata": {"name": "high"}, "value": 1000})

    def compare_requests(self, last, verbs, **settings):
        """The verb `last` never answers, so nothing is written, and both schedulers see the very same objects."""
        seen = []
        for scheduler in program("kube-scheduler"), None:
            with Extender(**verbs) as extender:
                extender.verbs[last] = extender.hang
                named = {f"{verb}Verb": verb for verb in extender.verbs}
                process = self.start(program=scheduler, extenders=[
                    {"urlPrefix": extender.url + "/base/", "httpTimeout": "5m", **named, **settings}])
                self.wait_until(f"{last} is called", lambda: f"/base/{last}" in extender.paths())
                self.crash(process)
                seen.append([(path, kind, in_order(body)) for path, kind, body in extender.requests])
        self.assertEqual(seen[1], seen[0])
        return seen[1]

    def test_the_requests_to_filter_prioritize_and_bind(self):
        self.create(*(annotated(labelled(a_node(f"n{i}", "1" if i % 10 == 0 else "4"), rack=f"r{i % 3}"),
                                note=f"<{i}> é")
                      for i in range(99)))
        self.create(annotated(labelled(a_pod("web", "2", tolerations=[{"operator": "Exists"}]), app="web"), note="a&b"))
        verbs = {"filter": passing(lambda node: name_of(node).endswith("1") and "no"),
                 "prioritize": lambda request: [{"host": "n42", "score": 10}]}
        for cached in True, False:
            with self.subTest(nodeCacheCapable=cached):
                filtered, ranked, bound = self.compare_requests("bind", verbs, weight=1, nodeCacheCapable=cached)
                self.assertEqual([len(names_in(each[2])) for each in (filtered, ranked)], [89, 79])
                self.assertEqual(bound[2]["Node"], "n42")

    def test_the_requests_to_preempt(self):
        self.create(*(a_node(f"n{i}") for i in range(3)), a_pod("urgent", "3", priorityClassName="high"))
        self.create(*(a_pod(f"low{i}", "2", nodeName=f"n{i % 2}") for i in range(4)),
                    a_pod("peer", "4", nodeName="n2", priorityClassName="high"))
        for i in range(4):  # Among equals, kube-scheduler orders victims by the time that it asks.
            status = {"status": {"startTime": f"2026-01-0{i + 1}T00:00:00Z"}}
            self.cluster.api.patch(f"/api/v1/namespaces/default/pods/low{i}/status", status)
        for cached, key in (True, "NodeNameToMetaVictims"), (False, "NodeNameToVictims"):
            with self.subTest(nodeCacheCapable=cached):
                (_, _, request), = self.compare_requests("preempt", {}, nodeCacheCapable=cached)
                self.assertEqual({node: len(plan["Pods"]) for node, plan in request[key].items()}, {"n0": 2, "n1": 2})

    def test_the_request_about_a_nominated_node(self):
        self.create(a_node("n1"), a_node("n2"), a_pod("web"))
        self.cluster.api.patch("/api/v1/namespaces/default/pods/web/status", {"status": {"nominatedNodeName": "n2"}})
        verbs = {"filter": passing(lambda node: node == "n2" and "no")}
        requests = self.compare_requests("bind", verbs, nodeCacheCapable=True)
        self.assertEqual([body.get("NodeNames") for *_, body in requests], [["n2"], ["n1", "n2"], None])

    def test_the_messages(self):
        replies = {
            "refused": {"FailedNodes": {"n1": "busy"}, "FailedAndUnresolvableNodes": {"n2": "no GPU"}},
            "dropped": {"NodeNames": []},
            "broken": {"Error": "out of order"},
            "down": 503,
            "twice": b' {"Error": "a } of its own"}\n{"NodeNames": ["n1"]}',
            "chatty": b'{"FailedNodes": {"n1": "busy"}}done',
            "empty": b"null and more",
            "unbindable": {"NodeNames": ["n2"]},
        }
        extender = self.enterContext(Extender(filter=lambda request: replies.get(request["Pod"]["metadata"]["name"],
                                                                                 {}),
                                              preempt=lambda request: {}, bind=lambda request: {"Error": "locked"}))
        conditions = []
        for scheduler in program("kube-scheduler"), None:
            self.create(a_node("n1"), a_node("n2"), a_node("small", "1"), *(a_pod(name, "1100m") for name in replies))
            self.create(a_pod("low", "1", nodeName="n1"),
                        a_pod("urgent", "4", priorityClassName="high", nodeSelector={"pool": "a"}))
            self.patch(a_node("n1"), {"metadata": {"labels": {"pool": "a"}}})
            process = self.start(program=scheduler, extenders=[
                {"urlPrefix": extender.url, "filterVerb": "filter", "preemptVerb": "preempt", "bindVerb": "bind",
                 "nodeCacheCapable": True}])
            found = {name: self.refusal_of(name) for name in [*replies, "urgent"]}
            conditions.append({name: (each["reason"], each["message"]) for name, each in found.items()})
            self.crash(process)
            self.empty_cluster()
        self.assertEqual(conditions[1], conditions[0])


class KnownExtenders(ReplicaTest):
    """The settings are those that these projects ship."""

    def bind(self, request):
        self.cluster.api.request("POST", "/api/v1/namespaces/{PodNamespace}/pods/{PodName}/binding".format(**request), {
            "apiVersion": "v1", "kind": "Binding", "target": {"kind": "Node", "name": request["Node"]},
            "metadata": {"name": request["PodName"], "uid": request["PodUID"], "annotations": {"by": "extender"}}})
        return {"Error": ""}

    def test_hami(self):
        def choose(request):
            self.patch(a_pod(request["Pod"]["metadata"]["name"]), {"metadata": {"annotations": {"hami.io/node": "n2"}}})
            return {"NodeNames": ["n2"]}
        extender = self.enterContext(Extender(Authority(self.cluster.dir), filter=choose, bind=self.bind))
        self.create(a_node("n1"), a_node("n2"), a_pod("plain", schedulerName="hami-scheduler"),
                    limited(a_pod("gpu", schedulerName="hami-scheduler"),
                            {"nvidia.com/gpu": "1", "nvidia.com/gpumem": "3000"}))
        self.replica(profiles=[{"schedulerName": "hami-scheduler"}], extenders=[{
            "urlPrefix": extender.url, "filterVerb": "filter", "bindVerb": "bind", "nodeCacheCapable": True,
            "weight": 1,
            "httpTimeout": "30s", "enableHTTPS": True, "tlsConfig": {"insecure": True},
            "managedResources": [{"name": f"nvidia.com/{name}", "ignoredByScheduler": True}
                                 for name in ("gpu", "gpumem")]}])
        self.assertEqual(self.node_of("gpu"), "n2")
        self.node_of("plain")
        self.assertEqual(self.pod("gpu")["metadata"]["annotations"], {"hami.io/node": "n2", "by": "extender"})
        self.assertEqual([event["reason"] for event in self.events_of("gpu")], ["Scheduled"])
        self.assertEqual(extender.paths(), ["/filter", "/bind"])

    def test_gpushare(self):
        memory = "aliyun.com/gpu-mem"
        extender = self.enterContext(Extender(filter=passing(lambda node: node == "split" and "no one device"),
                                              bind=self.bind))
        self.create(a_node("none"), *(offering(a_node(name), {memory: "16"}) for name in ("split", "whole")),
                    limited(a_pod("gpu"), {memory: "12"}))
        self.replica(extenders=[{
            "urlPrefix": extender.url + "/gpushare-scheduler", "filterVerb": "filter", "bindVerb": "bind",
            "enableHTTPS": False,
            "nodeCacheCapable": True, "managedResources": [{"name": memory, "ignoredByScheduler": False}],
            "ignorable": False}])
        self.assertEqual(self.node_of("gpu"), "whole")
        self.assertEqual(sorted(extender.requests[0][2]["NodeNames"]), ["split", "whole"])
        self.create(limited(a_pod("late"), {memory: "12"}))
        self.assertIn("1 no one device, 2 Insufficient aliyun.com/gpu-mem.", self.refusal_of("late")["message"])

    def test_topolvm(self):
        key = "capacity.topolvm.io/ssd"

        def free(node):
            return int(node["metadata"]["annotations"][key])

        extender = self.enterContext(Extender(
            predicate=passing(lambda node: free(node) < 5 and "out of VG free space"),
            prioritize=lambda request: [{"Host": name_of(node), "Score": free(node)}
                                        for node in request["Nodes"]["items"]]))
        self.create(*(annotated(a_node(f"n{i}"), **{key: "1"}) for i in range(3)),
                    limited(a_pod("db"), {"topolvm.io/capacity": "1"}))
        usher = self.replica(extenders=[{
            "urlPrefix": extender.url, "filterVerb": "predicate", "prioritizeVerb": "prioritize",
            "nodeCacheCapable": False,
            "weight": 1, "managedResources": [{"name": "topolvm.io/capacity", "ignoredByScheduler": True}]}])
        self.assertIn("3 out of VG free space", self.refusal_of("db")["message"])
        self.patch(a_node("n1"), {"metadata": {"annotations": {key: "6"}}})
        self.assertEqual(self.node_of("db"), "n1")

        self.patch(a_node("n2"), {"metadata": {"annotations": {key: "9"}}})
        self.cluster.api.patch("/api/v1/nodes/n2/status", {"status": {"nodeInfo": {"kernelVersion": "fresh"}}})
        self.create(a_node("last", "0"))
        self.wait_until("the watch has caught up", lambda: usher.metric("scheduler_cache_size", type="nodes") == 4)
        self.cluster.api.delete(a_node("last"))
        self.create(limited(a_pod("next", "1"), {"topolvm.io/capacity": "1"}))
        self.assertEqual(self.node_of("next"), "n2")
        self.assertIn("'kernelVersion': 'fresh'", str(extender.requests[-1]))

    def test_an_extender_that_hangs_blocks_no_thread(self):
        extender = self.enterContext(Extender())
        extender.verbs["filter"] = extender.hang
        usher = self.replica(extenders=[{"urlPrefix": extender.url, "filterVerb": "filter", "httpTimeout": "10m"}])
        self.create(a_node("n1"), a_pod("web"))
        self.wait_until("the extender is called", extender.paths)
        self.create(a_node("n2"))
        self.wait_until("the watch goes on", lambda: usher.metric("scheduler_cache_size", type="nodes") == 2)
        self.assertEqual(usher.get("/livez").text, "ok")
        self.assertTrue(usher.leads())
        self.assertEqual(usher.stop(), 0)
        self.assertNotIn("writes outstanding", usher.log())
