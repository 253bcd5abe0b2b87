"""The commands under a limit on their address space."""

import json
import os
import resource
import subprocess

from objects import a_node, a_pod, a_workload
from program import ProgramTest


class MemoryLimit(ProgramTest):
    def limited(self, mebibytes, *arguments):
        return subprocess.run([os.environ["USHER"], *arguments], cwd=self.folder, env=self.environment,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2),
                              capture_output=True, text=True, timeout=60)

    def test_large_objects_are_read_in_the_memory_of_one(self):
        pod = ("- kind: Pod\n  metadata:\n    annotations:\n      note: {}\n    name: p{}\n"
               "  spec:\n    containers:\n    - image: app\n")
        with open(self.folder / "pods.yaml", "w") as file:
            file.write("items:\n")
            file.writelines(pod.format("x" * (200 << 10), i) for i in range(600))
        run = self.limited(120, "snapshot", "-f", "pods.yaml")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertEqual(len(json.loads(run.stdout)["items"]), 600)

    def test_running_out_is_an_error_that_leaves_no_draft(self):
        """As the limit grows, it happens while the pods are made, as the actors start, and in the actors."""
        file = self.cluster(a_node("n1"), a_workload("Deployment", "web", a_pod("", "1"), replicas=10_000))
        limits = iter(range(16, 2000, 8))
        next(each for each in limits if self.limited(each, "--version").returncode == 0)
        failures = 0
        while (run := self.limited(next(limits), "simulate", "-f", file, "--report=out", "--shards=2")).returncode != 1:
            failures += 1
            self.assertEqual((run.returncode, list(self.folder.glob("*.part"))), (2, []), run.stderr)
            self.assertRegex(run.stderr, "^usher: out of memory[^\n]*\n$")
        self.assertIn("4 placed, 9996 pending", run.stdout)
        self.assertGreater(failures, 5)
