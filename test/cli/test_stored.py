"""What a release saved still opens, whole. The files in stored/ are as their releases wrote them: never edit one."""

import json
from pathlib import Path

from program import BUILD, EXAMPLES, ProgramTest
from running import changed, workload

STORED = Path(__file__).parent / "stored"
CAUSES = {
    "reports": "2 Insufficient cpu",
    "search": "2 node(s) didn't match Pod's node affinity/selector",
    "trainer": "2 Insufficient example.com/gpu",
    "warmer": "2 node(s) didn't match pod affinity rules",
    "web-3": "2 node(s) didn't match pod topology spread constraints",
    "database": "2 node(s) didn't find available persistent volumes to bind",
}


class TutorialSnapshot(ProgramTest):
    """The tutorial's cluster on Kubernetes 1.34, with its six pods pending."""

    FILES = STORED / "snapshot-1.json", STORED / "snapshot-1.yaml"

    def test_it_gives_the_answers_that_its_cluster_gave(self):
        for file in self.FILES:
            messages = self.simulate("-f", file, status=1)
            self.assertEqual(messages.keys(), CAUSES.keys())
            for pod, cause in CAUSES.items():
                self.assertIn(f"0/3 nodes are available: 1 node(s) had untolerated taint(s), {cause}.", messages[pod])

    def test_saving_it_again_loses_nothing_and_warns_of_nothing(self):
        saved = json.loads(self.FILES[0].read_text())
        for file in self.FILES:
            result = self.usher("snapshot", "-f", file)
            self.assertCountEqual(json.loads(result.stdout)["items"], saved["items"])
            self.assertNotIn("Warning", result.stderr)


class SnapshotWithGangs(ProgramTest):
    """A gang of eight, six GPUs in the best rack, and the definition of its PodGroup."""

    FILE = STORED / "snapshot-2.json"

    def test_it_gives_the_same_answer_and_loses_nothing(self):
        self.assertIn("6 of 8 fit in rack=a", self.simulate("-f", self.FILE, status=1)["train-1"])
        self.assertEqual(self.usher("snapshot", "-f", self.FILE).stdout, self.FILE.read_text())


class SnapshotWithPlugins(ProgramTest):
    """examples/namespace-quota/team.yaml, with a record of the kind that its plugin reads."""

    FILE = STORED / "snapshot-3.json"

    def test_it_gives_the_same_answer_and_loses_nothing(self):
        quota = ["--plugin", BUILD / "test/examples/namespace_quota.so",
                 "--config", EXAMPLES / "namespace-quota/config.yaml"]
        fates = self.simulate(*quota, "-f", self.FILE, status=1)
        self.assertEqual(fates["api"], "big")
        self.assertIn("namespace team uses 2000m of its 3000m cpu", fates["report"])
        self.assertEqual(self.usher("snapshot", "-f", self.FILE).stdout, self.FILE.read_text())


class SnapshotWithDigests(ProgramTest):
    """A Deployment whose template had A=1 in its environment, its autoscaler, and a quota with no room for a surge."""

    FILE = STORED / "snapshot-4.json"

    def test_it_gives_the_same_answers_and_loses_nothing(self):
        for value, status in ("1", 0), ("2", 1):
            release = self.file("web.json", changed(workload("Deployment"), env=[{"name": "A", "value": value}]))
            self.usher("simulate", "-f", self.FILE, "--apply", release, status=status)
        self.assertIn("ExceededQuota", self.usher("simulate", "-f", self.FILE, "--hpa-max", status=1).stdout)
        self.assertEqual(self.usher("snapshot", "-f", self.FILE).stdout, self.FILE.read_text())


class SnapshotWithPins(ProgramTest):
    """Four measured nodes. Local storage or an annotation keeps all but n2 in use."""

    FILE = STORED / "snapshot-5.json"

    def test_it_gives_the_same_plan_and_loses_nothing(self):
        plan = json.loads(self.usher("rebalance", "-ojson", "-f", self.FILE).stdout)
        self.assertEqual((plan["emptied"], plan["before"]["highestLoad"], plan["caveats"]), (["n2"], 13, []))
        self.assertEqual(self.usher("snapshot", "-f", self.FILE).stdout, self.FILE.read_text())
