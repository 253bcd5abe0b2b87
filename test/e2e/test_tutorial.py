"""Runs each command of docs/tutorial.md, and expects the output that stands below it."""

import re
import subprocess
import unittest
from pathlib import Path

import playground
from control_plane import Cluster, wait_until
from harness import USHER


def steps():
    text = (playground.ROOT / "docs/tutorial.md").read_text()
    for block in re.findall(r"^```console\n(.*?)^```", text, re.M | re.S):
        yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


class Tutorial(unittest.TestCase):
    maxDiff = None

    def test_it_goes_as_written(self):
        cluster = self.enterContext(Cluster())
        environment = playground.furnish(cluster, Path(USHER))
        for command, wanted in steps():
            outputs = []

            def run():
                output = subprocess.run(["bash", "-c", command], env=environment, cwd=playground.FOLDER, text=True,
                                        stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
                outputs.append(output.replace(" from default namespace", ""))  # Only kubectl's later releases say it.
                return outputs[-1] == wanted
            try:  # A look at the cluster may come before the scheduler has acted.
                wait_until(command, run, 30 if command.startswith("kubectl get") else 0)
            except TimeoutError:
                self.assertEqual(outputs[-1], wanted, command)
        placed = {pod["metadata"]["name"] for pod in cluster.api.get("/api/v1/pods")["items"]
                  if "nodeName" in pod["spec"]}
        self.assertLessEqual({"reports", "search", "trainer", "warmer", "web-3", "database"}, placed)
