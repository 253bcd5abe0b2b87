"""Plugins' files, extenders and the embedding example, with no cluster."""

import base64
import json
import os
import re
import subprocess

from extender import Extender, names_in, passing
from objects import a_configuration, a_gang, a_member, a_node, a_pod, annotated, labelled, limited
from program import BUILD, EXAMPLES, ProgramTest
from workers import Authority, Worker

RECENTLY_USED = BUILD / "test/examples/recently_used.so"
PROBES = BUILD / "test/outside/probes.so"


class PluginFiles(ProgramTest):
    def probed(self):
        enabled = [{"name": "example.com/Team"}, {"name": "example.com/Approval"}]
        return ["--plugin", PROBES, "--config",
                self.file("config.json", a_configuration(profiles=[{"plugins": {"multiPoint": {"enabled": enabled}}}])),
                "-f", self.cluster(a_node("n1"), annotated(a_node("n2"), team="blue"), a_node("n3"),
                                   annotated(a_pod("throws"), throw="yes"), annotated(a_pod("blue"), team="blue"),
                                   annotated(a_pod("early"), refuse="permit"),
                                   annotated(a_pod("late"), refuse="preBind"))]

    def check_fates(self, *flags):
        self.assertEqual(self.simulate(*self.probed(), *flags, status=1), {
            "blue": "n2",
            "throws": 'running "example.com/Team" filter plugin: it threw: a planted fault',
            "early": "0/1 nodes are available: 1 refused at permit.",
            "late": "0/1 nodes are available: 1 refused at preBind."})

    def test_plugins_read_annotations_answer_later_and_throw(self):
        self.check_fates()
        self.assertIn("belong to another team", self.usher("explain", *self.probed(), "blue").stdout)

    def test_workers_load_them_too(self):
        authority = Authority(self.folder)
        with Worker(os.environ["USHER"], authority, "--plugin", PROBES) as worker:
            self.check_fates(*authority.flags_for([worker]))
        with Worker(os.environ["USHER"], authority) as worker:
            self.assertIn("only in the scheduler: example.com/Team, example.com/Approval",
                          self.usher("simulate", *self.probed(), *authority.flags_for([worker]), status=2).stderr)

    def test_a_file_that_cannot_be_used_is_refused(self):
        whole = RECENTLY_USED.read_bytes()
        other = re.sub(rb"(usher plugin for )\d+\.\d+\.\d", rb"\g<1>9.9.9", whole)
        for content, message in [
            (other, r'was built against usher "9\.9\.9\+\w+", and this is "[\d.]+\+\w+"; build it again'),
            (whole[:len(whole) // 2], "is cut short"),
            (whole.replace(b"usher plugin for", b"other plugin for"), "is not a plugin for usher"),
            (b"#include <vector>", "is not a shared library"),
            (b"", "is not a shared library"),
        ]:
            with self.subTest(message):
                (self.folder / "it.so").write_bytes(content)
                self.assertRegex(self.usher("--plugin=it.so", status=2).stderr, "^usher: --plugin it.so: " + message)
        self.assertIn("--plugin no.so: cannot be read: No such file", self.usher("--plugin=no.so", status=2).stderr)
        self.assertIn('the plugin "RecentlyUsed" is registered twice',
                      self.usher("--plugin", RECENTLY_USED, "--plugin", RECENTLY_USED, status=2).stderr)

    def test_args_are_checked(self):
        text = (EXAMPLES / "recently-used.yaml").read_text()
        (self.folder / "bad.yaml").write_text(text.replace("nodes: 3", "nodes: 0"))
        self.assertIn("bad.yaml: profiles[0].pluginConfig[0].args.nodes: 0 is out of range",
                      self.usher("config", "check", "bad.yaml", "--plugin", RECENTLY_USED, status=2).stderr)

    def test_the_example_is_short(self):
        self.assertLess(len((EXAMPLES / "recently_used.cpp").read_text().splitlines()), 60)


class Extenders(ProgramTest):
    def arguments(self, extender, **settings):
        entry = {"urlPrefix": extender.url, **{f"{verb}Verb": verb for verb in extender.verbs}, **settings}
        return ["--call-extenders", "--config", self.file("config.json", a_configuration(extenders=[entry])),
                "-f", self.cluster(a_node("n1"), a_node("n2"), a_node("n3"), a_node("small", "0"), a_pod("web", "1"))]

    def test_redirects_are_followed_but_not_for_ever(self):
        last = self.enterContext(Extender(moved=passing(lambda node: node["metadata"]["name"] != "n2" and "not n2")))
        first = self.enterContext(Extender(filter=lambda _: (307, "/v2/near")))
        arguments = self.arguments(first)
        first.verbs.update(near=lambda _: (308, "far"), far=lambda _: (308, last.url + "/moved"))
        self.assertEqual(self.simulate(*arguments), {"web": "n2"})
        self.assertEqual(first.paths() + last.paths(), ["/filter", "/v2/near", "/v2/far", "/moved"])
        first.verbs["far"] = lambda _: (307, "/filter")
        self.assertIn("307", self.simulate(*arguments, status=1)["web"])

    def test_none_is_called_unless_that_is_asked_for_and_the_answer_says_so(self):
        extender = self.enterContext(Extender(filter=passing(lambda _: "no GPU"), prioritize=lambda _: [],
                                              preempt=lambda _: {}, bind=lambda _: {}))
        managed = [{"name": "example.com/gpu", "ignoredByScheduler": True}]
        arguments = self.arguments(extender, weight=1, managedResources=managed)[1:]
        gpu = limited(a_pod("gpu", "1", priority=1), {"example.com/gpu": "1"})
        note = (f"The extender {extender.url} was not asked about default/gpu, so this leaves out its filter, scores "
                "and choice of victims. Some set devices aside when asked; --call-extenders accepts that.")
        running = {**gpu, "spec": {**gpu["spec"], "nodeName": "n1"}}
        member = labelled(gpu, **a_member("g", 0)["metadata"]["labels"])
        for objects, command, notes in [
            ([gpu, a_pod("web")], ["simulate"], [note]),
            ([gpu, a_pod("web")], ["simulate", "--compare=config.json"], [note]),
            ([gpu, a_pod("web")], ["explain", "gpu"], [note]),
            ([gpu, a_pod("web")], ["explain", "web"], []),
            ([gpu, a_pod("low", "4", nodeName="n1")], ["simulate"], [note]),
            ([running, a_pod("web")], ["simulate"], []),
            ([running], ["simulate", "--reschedule"], [note]),
            ([running], ["simulate", "--how-many=gpu"], [note.replace("default/gpu", "default/gpu-more-1")]),
            ([a_gang("g", 2), a_member("g", 0), member], ["explain", "g-0"], [note]),
        ]:
            with self.subTest(command, objects=len(objects)):
                self.cluster(a_node("n1"), *objects)
                self.assertEqual(json.loads(self.usher(*command, *arguments, "-ojson").stdout).get("notes", []), notes)
                text = " ".join(self.usher(*command, *arguments).stdout.split())
                self.assertEqual(re.findall("The extender .*", text), notes)
        self.assertEqual(extender.requests, [])

    def test_a_pod_that_runs_can_be_asked_about(self):
        extender = self.enterContext(Extender(filter=passing(lambda node: node["metadata"]["name"] != "n2" and "no")))
        arguments = self.arguments(extender)
        self.cluster(a_node("n1"), a_node("n2"), a_pod("web", nodeName="n1"))
        self.assertEqual(self.simulate(*arguments, "--reschedule"), {"web": "n2"})
        self.assertEqual(json.loads(self.usher("explain", *arguments, "web", "-ojson").stdout)["node"], "n2")
        self.assertEqual([body["Pod"]["spec"].get("nodeName") for *_, body in extender.requests], [None, None])

    def test_simulate_and_explain_ask_but_never_bind(self):
        extender = self.enterContext(Extender(
            filter=passing(lambda node: node["metadata"]["name"] == "n1" and "no GPU"), bind=lambda _: {},
            prioritize=lambda request: [{"Host": name, "Score": int(name[1])} for name in names_in(request)]))
        arguments = self.arguments(extender, weight=2)
        self.assertEqual(self.simulate(*arguments), {"web": "n3"})
        nodes = json.loads(self.usher("explain", *arguments, "-o", "json", "web").stdout)["nodes"]
        self.assertEqual([(node["name"], node.get("scores", {}).get("Extender") or node["plugin"]) for node in nodes],
                         [("n3", 60), ("n2", 40), ("n1", "Extender"), ("small", "NodeResourcesFit")])
        self.assertEqual(set(extender.paths()), {"/filter", "/prioritize"})

        authority = Authority(self.folder)
        workers = [self.enterContext(Worker(os.environ["USHER"], authority)) for _ in range(2)]
        self.assertEqual(self.simulate(*arguments, *authority.flags_for(workers)), {"web": "n3"})

    def test_victims_are_sent_whole_also_if_a_worker_has_found_them(self):
        extender = self.enterContext(Extender(preempt=lambda request: {}))
        arguments = self.arguments(extender)
        self.cluster(a_node("n1"), a_pod("low", "4", nodeName="n1"), a_pod("web", "1", priority=1))
        authority = Authority(self.folder)
        with Worker(os.environ["USHER"], authority) as worker:
            self.assertIn("no candidate", self.simulate(*arguments, *authority.flags_for([worker]), status=1)["web"])
        self.assertEqual(extender.requests[0][2]["NodeNameToVictims"]["n1"]["Pods"][0]["spec"]["nodeName"], "n1")

    def test_a_time_out(self):
        extender = self.enterContext(Extender())
        extender.verbs["filter"] = extender.hang
        self.assertIn("timed out", self.simulate(*self.arguments(extender, httpTimeout="50ms"), status=1)["web"])
        self.assertEqual(self.simulate(*self.arguments(extender, httpTimeout="50ms", ignorable=True)), {"web": "n1"})

    def test_tls(self):
        ours, theirs = Authority(self.folder), Authority(self.folder, "other")
        extender = self.enterContext(Extender(ours, mutual=True, filter=passing(lambda node: None)))
        files = {"caFile": str(ours.ca), "certFile": str(ours.certificate), "keyFile": str(ours.key)}
        data = {key.replace("File", "Data"): base64.b64encode((self.folder / path).read_bytes()).decode()
                for key, path in files.items()}
        named = {"serverName": "shards"}
        for tls, fate in [({**files, **named}, "^n1$"), ({**data, **named}, "^n1$"), ({**files, "caFile": ""}, "^n1$"),
                          (files, "IP address mismatch"), ({**files, **named, "caFile": str(theirs.ca)}, "not trusted"),
                          ({**named, "caFile": str(ours.ca)}, "^Post")]:
            with self.subTest(tls):
                arguments = self.arguments(extender, enableHTTPS=True, tlsConfig=tls)
                self.assertRegex(self.simulate(*arguments, status=0 if "n1" in fate else 1)["web"], fate)
        for settings, message in [({"tlsConfig": {"caFile": "absent"}}, "extenders[0]: tlsConfig.caFile: absent: "),
                                  ({"tlsConfig": {"keyData": "!"}}, "extenders[0]: tlsConfig.keyData: is not base64"),
                                  ({"urlPrefix": "127.0.0.1:1"}, "extenders[0]: urlPrefix: is not a plain URL")]:
            self.assertIn(message, self.usher("simulate", *self.arguments(extender, **settings), status=2).stderr)


class Embedding(ProgramTest):
    def test_two_schedulers_place_jobs_side_by_side(self):
        done = subprocess.run([BUILD / "test/examples/render_farm"], capture_output=True, text=True, timeout=60,
                              check=True)
        self.assertRegex(done.stdout, r"^city waits: 0/2 nodes are available: 2 Insufficient cpu\..*\n"
                                      "forest runs on north-1\nocean runs on north-2\ntitles runs on south-1\n$")
        self.assertIn("[south] scheduling on 1 nodes", done.stderr)
