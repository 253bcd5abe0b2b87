"""A Policy on a real API server, and its conversion in the real kube-scheduler."""

import json
import subprocess

from control_plane import program
from harness import USHER, ClusterTest
from manifests import parse
from objects import a_node, a_pod, labelled

POLICY = {"kind": "Policy", "predicates": [{"name": "PodFitsResources"}],
          "priorities": [{"name": "MostRequestedPriority", "weight": 3}, {"name": "NodeAffinityPriority", "weight": 1}]}


class Policy(ClusterTest):
    def test_kube_scheduler_decides_by_the_conversion_as_usher_does_by_the_policy(self):
        (path := self.cluster.dir / "policy.json").write_text(json.dumps(POLICY))
        converted = subprocess.check_output([USHER, "config", "convert", path], text=True)
        self.assertNotIn("Only usher", converted)
        profiles = parse("metadata: {name: it}\n" + converted)["KubeSchedulerConfiguration/it"]["profiles"]
        for flags, options in [([], {"program": program("kube-scheduler"), "profiles": profiles}),
                               ([f"--policy-config-file={path}"], {})]:
            self.create(labelled(a_node("empty"), pool="a"), a_node("used"), a_pod("old", "1", nodeName="used"),
                        a_pod("web", "1", nodeSelector={"pool": "a"}), a_pod("large", "5"))
            scheduler = self.start(*flags, **options)
            self.assertEqual(self.node_of("web"), "used")  # The Policy lacks MatchNodeSelector.
            self.assertIn("2 Insufficient cpu", self.refusal_of("large")["message"])
            self.crash(scheduler)
            self.empty_cluster()
