"""/explain, /decisions and the status page of a running scheduler."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import state
from browser import Browser
from extender import Extender
from harness import USHER, ReplicaTest, without
from mixed import mixed
from objects import a_node, a_pod

PATHS = "/explain?pod=web", "/decisions", "/status", "/shadow"


class Status(ReplicaTest):
    def test_the_answers_are_those_of_the_command_and_only_for_those_who_may_ask(self):
        self.create(a_node("n1"), a_pod("old", "3"), a_pod("other", schedulerName="other"))
        usher, admin = self.replica(), self.cluster.admin_token
        self.node_of("old")
        self.create(a_pod("web", "2"))
        self.refusal_of("web")
        for path in PATHS:
            self.assertEqual([usher.get(path, token).status for token in (None, "wrong", self.cluster.scheduler_token)],
                             [403, 401, 403])
        for query, flags in [("pod=default/web", ["web", "-ojson"]),
                             ("pod=old&node=n1&output=text", ["old", "--node=n1"])]:
            command = [USHER, "explain", f"--kubeconfig={self.cluster.kubeconfig}", *flags]
            self.assertEqual(usher.get(f"/explain?{query}", admin).text.partition("\nThe scheduler chose n1 at ")[0],
                             subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout)
        for path, status in [("/explain", 400), ("/explain?pod=web&output=xml", 400), ("/explain?pod=none", 404),
                             ("/explain?pod=other", 404), ("/explain?pod=web&node=none", 404), ("/shadow", 404)]:
            self.assertEqual(json.loads(usher.get(path, admin).text)["code"], status)
        decisions = json.loads(usher.get("/decisions", admin).text)["decisions"]
        self.assertEqual([(each["pod"], each["result"], each["node"]) for each in (decisions[0], decisions[-1])],
                         [("default/web", "unschedulable", None), ("default/old", "bound", "n1")])

    def test_a_bound_pod_has_the_scores_of_when_it_was_decided(self):
        self.create(*(a_node(f"n{i}", str(2 + i)) for i in range(8)), a_pod("placed", nodeName="n0"), a_pod("web", "3"))
        command = [USHER, "explain", f"--kubeconfig={self.cluster.kubeconfig}", "web", "-ojson"]
        best, second = json.loads(subprocess.check_output(command))["nodes"][:2]
        usher = self.replica("--shards=3")
        self.assertEqual(self.node_of("web"), best["name"])
        self.create(a_pod("later", "5", nodeName=best["name"]), a_pod("picky", "7500m"))
        self.node_of("picky")

        def get(path):
            return usher.get(path, self.cluster.admin_token).text
        now = json.loads(get("/explain?pod=web"))
        self.assertNotEqual(now["node"], best["name"])
        then = without(now["decision"], "millisecondsAgo")
        self.assertEqual(without(then, "time"), {
            "node": best["name"], "wonBy": "score", "feasibleNodes": 7, "total": best["total"],
            "scores": best["scores"], "partial": False,
            "runnerUp": {"node": second["name"], "total": second["total"], "scores": second["scores"]}})
        self.assertGreaterEqual(then["time"], self.pod("web")["metadata"]["creationTimestamp"])
        (listed,) = json.loads(get("/decisions?pod=default/web"))["decisions"]
        self.assertEqual(without(listed, "millisecondsAgo"),
                         {"pod": "default/web", "result": "bound", "message": "", "victims": [], **then})
        for form in "text", "html":
            self.assertRegex(get(f"/explain?pod=web&output={form}"),
                             rf"(?s)chose {best['name']} at .*POINTS THEN.*total +{best['total']} +{second['total']}\n")
        self.assertEqual(json.loads(get("/explain?pod=picky"))["decision"]["wonBy"], "onlyFit")
        unknown = json.loads(get("/explain?pod=placed"))
        self.assertEqual((unknown["decision"], "No decision is kept" in unknown["notes"][0]), (None, True))
        self.assertEqual(json.loads(get("/decisions?pod=placed")), {"decisions": []})

    def test_the_points_of_extenders_are_kept_too(self):
        self.create(*(a_node(f"n{i}") for i in range(3)), a_pod("web"))
        extender = self.enterContext(Extender(rank=lambda _: [{"host": "n2", "score": 5}, {"host": "n1", "score": 2}]))
        usher = self.replica(extenders=[{"urlPrefix": extender.url, "prioritizeVerb": "rank", "weight": 3}])
        self.assertEqual(self.node_of("web"), "n2")
        (kept,) = json.loads(usher.get("/decisions?pod=web", self.cluster.admin_token).text)["decisions"]
        self.assertEqual([(each["node"], each["scores"]["Extender"], sum(each["scores"].values()) - each["total"])
                          for each in (kept, kept["runnerUp"])], [("n2", 150, 0), ("n1", 60, 0)])

    def test_questions_in_a_burst_change_nothing(self):
        usher = self.replica(clientConnection=self.UNHURRIED)
        self.begin_burst()
        with ThreadPoolExecutor(8) as pool:
            answers = pool.map(lambda i: usher.get(f"/explain?pod=p{i}", self.cluster.admin_token), range(0, 210, 3))
            self.assertEqual({each.status for each in answers}, {200})
        self.audit_burst()

    def test_the_page_in_a_browser(self):
        workload, evil = mixed(120, 1200), "<img src=x onerror=alert(1)>"
        for part in workload.support, workload.nodes, workload.residents, workload.pending:
            state.create_all(self.cluster, part)
        self.addCleanup(self.cluster.api.request, "DELETE", "/apis/apps/v1/namespaces/default/replicasets")
        usher = self.replica("--shards=2", clientConnection={"qps": 150, "burst": 10})
        self.wait_until("the pods are bound",
                        lambda: usher.metric("scheduler_schedule_attempts_total", result="scheduled") == 1200)
        self.create(*(a_pod(f"trainer-{i}", "40") for i in range(4)),
                    a_pod("held", schedulingGates=[{"name": "quota"}]),
                    a_pod("search", nodeSelector={"disk": "ssd"}))
        self.refusal_of("search")
        with Browser() as page:
            def show():
                page.open(f"https://127.0.0.1:{usher.port}/status", self.cluster.admin_token)
                return page.rows("pending")
            self.wait_until("the page has every cause", lambda: len(show()) == 3 and "not tried" not in str(show()))
            page.screenshot("status")
            self.assertEqual([page.figures()[key] for key in ("nodes", "pods pending")], ["120", "6"])
            self.assertEqual(page.rows("queue"), [["0", "0", "5", "1", "0"]])
            self.assertEqual(page.rows("pending")[0][:2], ["4", "Insufficient cpu, node(s) had untolerated taint(s)"])
            self.assertEqual(sum(int(row[1]) for row in page.rows("shards")), 120)
            self.assertEqual(len(page.texts("#map rect title")), 120)
            self.assertGreater(sum(map(int, page.texts("#rate title"))), 1000)
            self.assertEqual(page.faults(), [])
            page.click("default/search")
            page.screenshot("explanation")
            self.assertIn("nodeSelector needs disk=ssd; it has no disk", page.texts("pre")[0])

            self.create(a_pod("hostile", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": evil}}]))
            self.wait_until("the page has the name as text", lambda: evil in str(show()))
            page.resize(380)
            self.assertEqual(page.faults(), [])
            page.click("default/hostile")
            self.assertEqual((evil in page.texts("pre")[0], page.faults()), (True, []))
