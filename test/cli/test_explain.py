"""`usher explain` as people ask it. test/unit/explain/explanation.cpp has each rule's words."""

import json
import os
import subprocess

from objects import a_node, a_pod, a_workload, in_zone, labelled
from program import BUILD, ProgramTest


class Explain(ProgramTest):
    def answer(self, *arguments, status=0):
        return json.loads(self.usher("explain", "-o", "json", *arguments, status=status).stdout)

    def test_a_remedy_that_is_carried_out_gives_the_promised_node(self):
        nodes = [a_node("small", "1"), a_node("tainted", taints=[{"key": "a", "effect": "NoSchedule"}])]
        answer = self.answer("-f", self.cluster(*nodes, a_pod("web", "1500m")), status=1)
        self.assertEqual(answer["causes"][0], {"nodes": ["small"], "rules": [
            {"plugin": "NodeResourcesFit", "reason": "Insufficient cpu", "detail": "needs 1.5 CPU, 1 free of 1"}]})
        carried_out = {
            "tolerate the taint a:NoSchedule": [*nodes, a_pod("web", "1500m", tolerations=[{"key": "a"}])],
            "request 0.5 CPU less, for 1 in all": [*nodes, a_pod("web", "1")],
            "remove the taint a:NoSchedule from tainted": [nodes[0], a_node("tainted"), a_pod("web", "1500m")]}
        self.assertEqual([each["changes"] for each in answer["remedies"]], [[each] for each in carried_out])
        for remedy, objects in zip(answer["remedies"], carried_out.values()):
            self.assertEqual(self.answer("-f", self.cluster(*objects))["node"], remedy["node"])

    def test_a_scheduler_name_that_no_profile_has_is_the_diagnosis(self):
        file = self.cluster(a_node("n1"), a_pod("web", schedulerName="default-schedular"))
        answer = self.answer("-f", file, status=1)
        self.assertEqual((answer["node"], answer["message"]),
                         (None, 'no profile has the schedulerName "default-schedular"'))
        self.assertRegex(answer["causes"][0]["rules"][0]["detail"], 'did you mean "default-scheduler".*--config')
        self.assertEqual(answer["remedies"], [
            {"changes": ["set the pod's schedulerName to default-scheduler"], "node": "n1", "feasibleNodes": 1}])

    def test_a_pod_that_would_preempt_is_not_said_to_stay_pending(self):
        file = self.cluster(a_node("n1"), a_pod("old", "3", nodeName="n1"), a_pod("web", "2", priority=1))
        text = self.usher("explain", "-f", file, "web", status=1).stdout
        self.assertRegex(text, "^default/web goes to n1 after preemption.")
        self.assertIn("It would fit without preemption if you", text)

    def test_why_not_there(self):
        file = self.cluster(a_node("big", "8"), a_node("medium"), a_node("small", "1"), a_pod("web", "2"))
        self.assertRegex(self.usher("explain", "-f", file, "--node=medium").stdout,
                         r"\nmedium ranks 2 of 2, \d+ points behind big\.\n\n  POINTS +big +medium\n")
        text = self.usher("explain", "-f", file, "--node=small", status=1).stdout
        self.assertIn("needs 2 CPU, 1 free of 1\n\nIt would fit on small if you did this:\n  1. request 1 CPU", text)

    def test_a_running_pod_is_judged_as_if_it_were_not_there(self):
        answer = self.answer("-f", self.cluster(a_node("n1"), a_pod("web", "4", nodeName="n1")), "web")
        self.assertEqual((answer["boundTo"], answer["node"]), ("n1", "n1"))

    def test_the_ways_to_name_it(self):
        pod = a_pod("web")
        pod["metadata"]["namespace"] = "prod"
        file = self.cluster(a_node("n1"), pod, a_workload("Deployment", "shop", a_pod("")))
        for words, name in [("prod/web", "prod/web"), ("-n prod web", "prod/web"), ("-nprod pod/web", "prod/web"),
                            ("--namespace=prod pods web", "prod/web"), ("deploy/shop", "default/shop-1"),
                            ("shop", "default/shop-1"), ("-n team deployment.apps/shop", "team/shop-1")]:
            with self.subTest(words):
                self.assertEqual(self.answer("-f", file, *words.split())["pod"], name)
        self.assertIn("prod/web", self.usher("-n", "prod", "explain", "-f", file, "web").stdout)
        self.assertIn("\nnode: n1\n", self.usher("explain", "-f", file, "prod/web", "-oyaml").stdout)
        for words, advice in [("web", 'did you mean "prod/web"?'), ("deploy/shpo", 'did you mean "shop"?')]:
            self.assertIn(advice, self.usher("explain", "-f", file, words, status=2).stderr)
        two = self.cluster(a_node("n1"), a_pod("a"), a_pod("b"))
        self.assertIn("these are pending: default/a and default/b", self.usher("explain", "-f", two, status=2).stderr)

    def test_it_fits_on_a_screen_at_5000_nodes(self):
        nodes = [in_zone(a_node(f"ip-10-0-{i // 250}-{i % 250}.eu-central-1.compute.internal", f"{1 + i % 7}",
                                taints=[{"key": f"team-{i % 97}", "effect": "NoSchedule"}] if i % 5 else []),
                         f"zone-{i % 3}") for i in range(5000)]
        file = self.cluster(*nodes, a_pod("fits", "2"), a_pod("waits", "6", nodeSelector={"disk": "ssd"}))
        for pod, status in ("fits", 0), ("waits", 1):
            lines = self.usher("explain", "-f", file, pod, status=status).stdout.splitlines()
            self.assertLessEqual(len(lines), 40)
            self.assertLessEqual(max(map(len, lines)), 100)
            wide = self.usher("explain", "-f", file, pod, "-o", "wide", status=status).stdout
            self.assertLessEqual({node["metadata"]["name"] for node in nodes},
                                 {word.strip(",.:") for word in wide.split()})

    def test_text_from_the_cluster_stays_text(self):
        evil = "x\x1b[2J\r\n\x9b\u202e"
        file = self.cluster(labelled(a_node(evil, taints=[{"key": evil, "effect": "NoSchedule"}]), a=evil),
                            a_pod(evil, nodeSelector={"a": "b"}, **{"nodeSelecto\x1b": {}}))
        for command in "explain", "simulate":
            result = self.usher(command, "-f", file, status=1)
            self.assertIn(r"x\x1b[2J\x0d\x0a\u009b\u202e", result.stdout)
            self.assertIn("did you mean", result.stderr)
            self.assertTrue((result.stdout + result.stderr).replace("\n", "").isprintable())

    def test_as_a_plugin_it_never_becomes_a_scheduler(self):
        result = subprocess.run([BUILD / "kubectl-usher", "--kubeconfig", os.devnull], capture_output=True, text=True)
        self.assertEqual(result.returncode, 2)
        self.assertIn("name a command: explain, simulate, rebalance or snapshot", result.stderr)


class Files(ProgramTest):
    def test_a_folder_as_helm_and_git_leave_it(self):
        for name, text in {"nodes.JSON": json.dumps(a_node("n1")), "app/values.yaml": "replicas: 3\n",
                           "app/templates/off.yaml": "# Source: off.yaml\n", "app/README.md": "{", ".git/x.yaml": "{",
                           "app/templates/all.yml": "---\n# Source: a\nkind: ConfigMap\nitems:\n- a\n---\n---\n"
                                                    + json.dumps(a_pod("web"))}.items():
            (self.folder / "all" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "all" / name).write_text(text)
        result = self.usher("explain", "-f", "all")
        self.assertIn("default/web goes to n1", result.stdout)
        self.assertEqual(result.stderr,
                         "Warning: what has no kind is passed over in a folder; see all/app/values.yaml\n")

    def test_settings_are_read_with_the_same_tolerance(self):
        text = ("---\nkind: ConfigMap\n---\n# The scheduler\napiVersion: kubescheduler.config.k8s.io/v1\n"
                "kind: KubeSchedulerConfiguration\nprofiles:\n- schedulerName: a\n---\n").replace("\n", "\r\n")
        (self.folder / "config").write_bytes(text.encode("utf-16"))
        self.assertIn("profile a", self.usher("config", "check", "config").stdout)
        (self.folder / "config").write_bytes(text.replace("schedulerName", "name").encode("utf-16"))
        self.assertRegex(self.usher("--config=config", status=2).stderr, r"profiles\[0\].name: unknown .* \(line 8\)")
        (self.folder / "kube").write_bytes("---\r\nkind: Config\r\ncurrent-context: gone\r\n---\r\n".encode("utf-16"))
        self.assertRegex(self.usher("explain", "--kubeconfig=kube", status=2).stderr,
                         r'kube: current-context: "gone" is not among the contexts.* \(line 3\)')

    def test_utf16_needs_its_byte_order_mark_in_every_kind_of_file(self):
        (self.folder / "file").write_bytes("kind: Config\n".encode("utf-16-le"))
        for arguments in (["explain", "-f", "file"], ["explain", "--kubeconfig=file"], ["--config=file"],
                          ["config", "convert", "file"]):
            with self.subTest(arguments):
                self.assertRegex(self.usher(*arguments, status=2).stderr,
                                 "file: has NUL bytes.*no byte order mark; save it as UTF-8")
