"""explain, simulate and snapshot on a live cluster, with kubectl's habits and a read-only account."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import state
from audited import AuditedTest
from control_plane import program
from extender import Extender, passing
from harness import USHER
from objects import a_configuration, a_node, a_pod, a_workload, annotated, owned
from releases import KINDS, Release


class Questions(AuditedTest):
    def setUp(self):
        super().setUp()
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.create(a_node("n1"), a_pod("old", "3", nodeName="n1"), a_pod("web", "2"))
        self.addCleanup(lambda: self.assertLessEqual(self.verbs_of_reader(), {"get", "list"}))

    def usher(self, *arguments, status=0, command=(USHER,), stdin=None, **variables):
        environment = {"PATH": f"{Path(USHER).parent}:{os.environ['PATH']}", "HOME": str(self.home),
                       "KUBECONFIG": str(self.reader), **variables}
        run = subprocess.run([*command, *arguments], env=environment, cwd=self.home, capture_output=True, text=True,
                             input=json.dumps(stdin), timeout=60)
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def test_the_cluster_is_found_as_kubectl_finds_it(self):
        why = "needs 2 CPU, 1 free of 4"
        found = self.usher("explain", "web", status=1, command=(program("kubectl"), "usher"))
        self.assertEqual((why in found.stdout, found.stderr), (True, ""))
        (self.home / ".kube").mkdir()
        (self.home / ".kube/config").write_text(self.reader.read_text())
        self.assertIn(why, self.usher("explain", "web", status=1, KUBECONFIG="").stdout)

        contexts = [{"name": name, "context": {"cluster": "reader", "user": "mine", "namespace": name}}
                    for name in ("kube-public", "default")]
        (self.home / "other").mkdir()
        (self.home / "other/token").write_text(self.reader_token)
        (self.home / "other/config").write_text(json.dumps({
            "current-context": "kube-public", "contexts": contexts,
            "users": [{"name": "mine", "user": {"tokenFile": "token"}}]}))
        (self.home / "empty").touch()
        merged = {"KUBECONFIG": f"absent:empty:other/config:{self.reader}"}
        self.assertIn('"kube-public/web" is not in the cluster, or has finished; did you mean "default/web"?',
                      self.usher("explain", "web", status=2, **merged).stderr)
        for flags in ["--context=default"], ["-n", "default"], ["--kubeconfig", self.reader]:
            self.assertIn(why, self.usher(*flags, "explain", "web", status=1, **merged).stdout)
        self.assertIn('did you mean "default"?', self.usher("explain", "--context=defalt", status=2, **merged).stderr)

    def test_a_pod_that_has_finished_does_not_run_again_if_it_is_applied_again(self):
        pods = [a_pod(f"once-{i}", "2") for i in range(20)]
        self.create(*pods, owned(a_pod("of-a-job"), "Job", "job"))
        for i, name in enumerate([*(each["metadata"]["name"] for each in pods), "of-a-job"]):
            self.cluster.api.patch(f"/api/v1/namespaces/default/pods/{name}/status",
                                   {"status": {"phase": ["Succeeded", "Failed"][i % 2]}})
        self.usher("snapshot", "saved.json")
        self.assertNotIn("of-a-job", (self.home / "saved.json").read_text())
        for source in [], ["-f", "saved.json"]:
            self.usher("simulate", *source, "--apply=-", stdin={"apiVersion": "v1", "kind": "List", "items": pods})
            self.usher("simulate", *source, "--apply=-", stdin=a_pod("once-0", "3"), status=1)

    def test_a_manifest_that_is_not_applied_yet(self):
        shop = a_workload("Deployment", "shop", a_pod("", "400m"), replicas=3)
        self.assertIn("default/shop-1 goes to n1", self.usher("explain", "-f-", stdin=shop).stdout)
        self.assertIn("2 placed, 2 pending", self.usher("simulate", "-f-", stdin=shop, status=1).stdout)
        self.assertIn("default/web goes to n1", self.usher("explain", "-f-", stdin=a_pod("web", "1")).stdout)
        self.assertIn("have no Node", self.usher("explain", "-f-", "--live=false", stdin=shop, status=1).stderr)
        self.assertEqual(self.nodes_of_pods(), ["n1", None])

    def test_every_workload_of_a_release_gets_its_pods(self):
        release = Release(1, 30)
        self.addCleanup(self.cluster.kubectl, "delete", ",".join(KINDS), "--all", "--wait=false")
        self.create(*(each for each in release.cluster if each["metadata"]["name"] != "n1"))
        self.usher("snapshot", "cluster.json")
        for source in [], ["-f", "cluster.json"]:
            result = json.loads(self.usher("simulate", *source, "-f-", "-ojson", stdin=release.manifests).stdout)
            self.assertEqual(dict(release.placed_in(result)), {"web": 1, **release.new_pods})

    def test_no_extender_is_asked_about_a_live_cluster_unless_that_is_wanted(self):
        extender = self.enterContext(Extender(filter=passing(lambda _: "no GPU"), bind=lambda _: {}))
        (self.home / "config").write_text(json.dumps(a_configuration(
            extenders=[{"urlPrefix": extender.url, "filterVerb": "filter", "bindVerb": "bind"}])))
        arguments = {"stdin": a_pod("web", "1")}
        for command in "explain", "simulate":
            self.assertIn("was not asked", self.usher(command, "-f-", "--config=config", **arguments).stdout)
        self.assertEqual(extender.requests, [])
        asked = self.usher("explain", "-f-", "--config=config", "--call-extenders", status=1, **arguments)
        self.assertRegex(asked.stdout, "Extender +no GPU")

    def test_neither_shadow_mode_nor_its_page_asks_an_extender(self):
        extender = self.enterContext(Extender(filter=passing(lambda _: "no GPU"), prioritize=lambda _: [],
                                              preempt=lambda _: {}, bind=lambda _: {}))
        verbs = {f"{verb}Verb": verb for verb in extender.verbs}
        shadow = self.replica("--shadow", "--authorization-always-allow-paths=/readyz,/shadow,/explain", reviews=False,
                              extenders=[{"urlPrefix": extender.url, "weight": 1, **verbs}])
        self.create(a_pod("small", "1"))
        self.wait_until("the pod is seen", lambda: "was not asked" in shadow.get("/explain?pod=small").text)
        self.cluster.api.request("POST", "/api/v1/namespaces/default/pods/small/binding",
                                 {"metadata": {"name": "small"}, "target": {"name": "n1"}})
        self.wait_until("the binding is ranked", lambda: json.loads(shadow.get("/shadow").text)["ranked"] == 1)
        self.assertEqual(extender.requests, [])

    def test_missing_rights_and_a_server_that_is_down_are_named(self):
        scheduler = self.usher("snapshot", KUBECONFIG=str(self.cluster.scheduler_kubeconfig))
        self.assertIn("Warning: this user may not list priorityclasses, ", scheduler.stderr)
        nobody = self.cluster.write_kubeconfig("nobody", {"token": self.cluster.admin_token, "as": "nobody"})
        self.assertIn("cannot list nodes: nodes is forbidden",
                      self.usher("snapshot", status=2, KUBECONFIG=nobody).stderr)
        down = self.cluster.write_kubeconfig("down", {"token": "a"}, {"server": "https://127.0.0.1:1"})
        self.assertIn("the cluster at 127.0.0.1:1: ", self.usher("explain", "web", status=2, KUBECONFIG=down).stderr)

    def test_a_snapshot_gives_the_same_answers_and_holds_no_secret(self):
        secret = "hunter2"
        pod = annotated(a_pod("leaky", "1m", imagePullSecrets=[{"name": secret}],
                              volumes=[{"name": "v", "secret": {"secretName": secret}}]), note=secret)
        pod["spec"]["containers"][0] |= {"env": [{"name": "A", "value": secret}], "command": [secret], "args": [secret],
                                         "envFrom": [{"secretRef": {"name": secret}}]}
        workload = a_workload("Deployment", "leaky", pod, replicas=0)
        (self.home / "leaky.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List",
                                                          "items": [pod, workload]}))
        self.cluster.kubectl("apply", "-f", self.home / "leaky.json")
        self.addCleanup(self.cluster.api.delete, workload)
        state.create_all(self.cluster, (a_pod(f"p{i}", "1m") for i in range(600)))  # More than a page.
        live = json.loads(self.usher("simulate", "-ojson", "--how-many=deploy/leaky", status=1).stdout)
        self.assertEqual(len(live["placements"]), 601)
        for file in "cluster.json", "cluster.yaml":
            self.usher("snapshot", file)
            self.assertNotIn(secret, (self.home / file).read_text())
            saved = json.loads(self.usher("simulate", "-f", file, "-ojson", "--how-many=deploy/leaky", status=1).stdout)
            self.assertEqual({**saved, "seconds": 0}, {**live, "seconds": 0})
            # The scores of a pod differ between releases.
            self.assertEqual(self.usher("explain", "-f", file, "old").stdout, self.usher("explain", "old").stdout)

    def test_what_kubectl_prints_is_read(self):
        wanted = self.usher("explain", "web", "-ojson", status=1).stdout
        self.patch(a_pod("web"),
                   {"metadata": {"annotations": {"a": "one\n two: '\n", "b": "word: " * 40, "c": "\t" * 90}}})
        for name, text in {"yaml": self.cluster.kubectl("get", "pods,nodes", "-oyaml", "--show-managed-fields"),
                           "json": self.cluster.kubectl("get", "pods,nodes", "-ojson"),
                           "raw": "".join(self.cluster.kubectl("get", f"--raw=/api/v1/{kind}")
                                          for kind in ("pods", "nodes"))}.items():
            (self.home / name).write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
            self.assertEqual(self.usher("explain", "-f", name, "--emulated-version=1.34", "web", "-ojson",
                                        status=1).stdout,
                             wanted)
