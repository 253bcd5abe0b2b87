"""The base of the tests that run the program with no cluster."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["USHER"]).parent
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def usher(self, *arguments, status=0, stdin=""):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("KUBERNETES_")}
        result = subprocess.run([os.environ["USHER"], *arguments], cwd=self.folder, env=environment, input=stdin,
                                capture_output=True, text=True, timeout=60)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def file(self, name, document):
        (self.folder / name).write_text(json.dumps(document))
        return name

    def cluster(self, *items):
        return self.file("cluster.json", {"apiVersion": "v1", "kind": "List", "items": items})

    def simulate(self, *arguments, status=0):
        """Returns each pod's node, or why it has none."""
        result = json.loads(self.usher("simulate", "-o", "json", *arguments, status=status).stdout)
        return {each["pod"].partition("/")[2]: each.get("node") or each["message"]
                for each in result["placements"] + result["pending"]}
