"""The kinds and annotations that plugins read, in files and snapshots and on workers."""

import json
import os

from objects import a_configuration, a_load, a_node, a_pod, a_quota, annotated, in_namespace, profiles_with
from program import BUILD, EXAMPLES, ProgramTest
from workers import Authority, Worker

QUOTA = ["--plugin", BUILD / "test/examples/namespace_quota.so", "--config", EXAMPLES / "namespace-quota/config.yaml"]
NODE_LOAD = BUILD / "test/outside/node_load.so"
PROBES = BUILD / "test/outside/probes.so"
LACKS = "a plugin reads what the snapshot was not made to keep"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Quota(ProgramTest):
    def outcome(self, *items, flags=(), status=0):
        """The placements, and the victims."""
        result = json.loads(self.usher("simulate", "-o", "json", *QUOTA, "-f", self.cluster(*items), *flags,
                                       status=status).stdout)
        return ({each["pod"]: each["node"] for each in result["placements"]},
                sorted(each["pod"] for each in result.get("preempted", [])))

    def test_the_sample_does_what_it_says(self):
        sample = [*QUOTA, "-f", EXAMPLES / "namespace-quota"]
        fates = self.simulate(*sample, status=1)
        self.assertEqual(fates["api"], "big")
        numbers = "namespace team uses 2000m of its 3000m cpu, and the pod needs 1500m"
        self.assertIn(numbers, fates["report"])
        self.assertIn(numbers, " ".join(self.usher("explain", *sample, "team/report", status=1).stdout.split()))

    def test_pods_fill_the_quota_and_no_more(self):
        pods = [in_namespace(a_pod(f"p{i}", "300m"), space) for i in range(20) for space in ("a", "b", "free")]
        placed, _ = self.outcome(*(a_node(f"n{i}") for i in range(5)), a_quota("a", 1), a_quota("b", "2400m"), *pods,
                                 status=1)
        self.assertEqual([sum(name.startswith(space + "/") for name in placed) for space in ("a", "b", "free")],
                         [3, 8, 20])

    def test_a_pod_evicts_only_what_it_must_of_its_own_namespace(self):
        cluster = [a_node("n1", "16"), a_quota("default", 3),
                   in_namespace(a_pod("stranger", "4", nodeName="n1", priority=-5), "other"),
                   *(a_pod(f"old-{i}", "1", nodeName="n1", priority=i) for i in range(3)),
                   a_pod("urgent", "2", priority=10)]
        wanted = {"default/urgent": "n1"}, ["default/old-0", "default/old-1"]
        self.assertEqual(self.outcome(*cluster), wanted)
        authority = Authority(self.folder)
        with Worker(os.environ["USHER"], authority, *QUOTA[:2]) as worker:
            self.assertEqual(self.outcome(*cluster, flags=authority.flags_for([worker])), wanted)
        for hopeless in a_pod("huge", "4", priority=10), a_pod("humble", "2", priority=1):
            self.assertEqual(self.outcome(*cluster[:-1], hopeless, status=1), ({}, []))

    def test_a_nominee_keeps_its_share_on_every_node(self):
        nominee = {**a_pod("nominee", "2", priority=10), "status": {"nominatedNodeName": "n1"}}
        file = self.cluster(a_node("n1"), a_node("n2"), a_quota("default", 3), nominee, a_pod("late", "2"),
                            a_pod("small", "1"), a_pod("urgent", "2", priority=20))
        for pod, status in ("late", 1), ("small", 0), ("urgent", 0), ("nominee", 0):
            self.usher("explain", *QUOTA, "-f", file, pod, status=status)

    def test_a_bad_object_is_named(self):
        result = self.usher("simulate", *QUOTA, "-f", self.cluster(a_node("n1"), a_quota("a", "lots")), status=2)
        self.assertIn('cluster.json: NamespaceQuota "a": spec.cpu: ', result.stderr)
        namesake = {**a_quota("default", "lots"), "apiVersion": "other.example.com/v1"}
        older = {**a_quota("a", 1), "apiVersion": "example.com/v1beta1"}
        result = self.usher("simulate", *QUOTA, "-f", self.cluster(a_node("n1"), namesake, older, a_pod("web", "1")))
        self.assertIn("a NamespaceQuota of another version is read as if it were of example.com/v1", result.stderr)


class Shards(ProgramTest):
    def test_shards_and_workers_have_the_objects(self):
        config = self.file("config.json", a_configuration(profiles=profiles_with("NodeLoad")))
        file = self.cluster(*(a_node(f"n{i}") for i in range(12)), *(a_load(f"n{i}", 90) for i in range(11)),
                            *(a_pod(f"p{i}") for i in range(10)))
        authority = Authority(self.folder)
        with Worker(os.environ["USHER"], authority, "--plugin", NODE_LOAD, "--shards=2") as worker:
            for flags in ["--shards=1"], ["--shards=3"], authority.flags_for([worker]):
                fates = self.simulate("--plugin", NODE_LOAD, "--config", config, "-f", file, *flags)
                self.assertEqual(list(fates.values()), ["n11"] * 10)


class Snapshots(ProgramTest):
    def setUp(self):
        super().setUp()
        profiles = profiles_with("NamespaceQuota", "example.com/Team", "example.com/Approval")
        config = self.file("both.json", a_configuration(profiles=profiles))
        self.plugins = [*QUOTA[:2], "--plugin", PROBES, "--config", config]
        self.items = [a_node("n1"), annotated(a_node("n2"), team="blue"),
                      annotated(a_quota("default", 1), **{LAST_APPLIED: "secret"}),
                      annotated(a_pod("blue", "1"), team="blue", **{LAST_APPLIED: "secret"}),
                      annotated(a_pod("red"), team="red"), a_pod("over", "1")]

    def test_a_snapshot_gives_the_answers_of_its_cluster(self):
        wanted = self.simulate(*self.plugins, "-f", self.cluster(*self.items), status=1)
        self.assertEqual([name for name, fate in wanted.items() if fate == "n2"], ["blue"])
        for saved in "saved.json", "saved.yaml":
            self.assertEqual(self.usher("snapshot", *self.plugins, "-f", "cluster.json", saved).stderr, "")
            self.assertNotIn("secret", (self.folder / saved).read_text())
            self.assertEqual(self.simulate(*self.plugins, "-f", saved, status=1), wanted)
            self.assertNotIn(LACKS, self.usher("simulate", *self.plugins, "-f", saved, status=1).stderr)

    def test_what_a_snapshot_lacks_is_named(self):
        self.usher("snapshot", *QUOTA, "-f", self.cluster(*self.items), "saved.json")
        for command in ["explain", "over"], ["snapshot"]:
            self.assertRegex(self.usher(*command, *self.plugins, "-f", "saved.json").stderr,
                             LACKS + ".*: the annotations of pods, the annotations of nodes, the annotations of other")
        live = annotated(a_node("n1"), **{"usher/kubernetes-version": "1.34"})
        for command in "simulate", "snapshot":
            self.assertRegex(self.usher(command, *QUOTA, "-f", self.cluster(live)).stderr,
                             LACKS + ".*: namespacequotas.example.com; take the snapshot with")
            self.assertNotIn(LACKS, self.usher(command, *QUOTA, "-f", "cluster.json", "-f",
                                               self.file("quota.json", a_quota("a", 1))).stderr)

    def test_a_quota_that_would_be_passed_over_is_named(self):
        cluster = self.cluster(a_node("n1"), a_quota("default", 1))
        self.assertIn('no profile enables the plugin "NamespaceQuota"',
                      self.usher("simulate", *QUOTA[:2], "-f", cluster).stderr)
        self.assertEqual(self.usher("simulate", *QUOTA, "-f", cluster).stderr, "")
        self.usher("snapshot", *QUOTA, "-f", cluster, "saved.json")
        self.assertIn("has namespacequotas.example.com, which no enabled plugin reads",
                      self.usher("simulate", "-f", "saved.json").stderr)
        misspelt = self.cluster(a_node("n1"), a_quota("default", 1) | {"kind": "NameSpaceQuota"})
        self.assertIn("did you mean NamespaceQuota?", self.usher("simulate", *QUOTA, "-f", misspelt).stderr)

    def test_a_plugin_that_no_profile_enables_is_named(self):
        result = self.usher("snapshot", *QUOTA[:2], "-f", self.cluster(*self.items))
        self.assertIn('no profile enables the plugin "NamespaceQuota"', result.stderr)
        self.assertNotIn("NamespaceQuota", result.stdout)
