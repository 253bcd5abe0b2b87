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
    time_limit = int(os.environ.get("USHER_TEST_TIME_LIMIT", 60))  # Seconds for one run of the program.

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # No test may find the developer's own cluster.
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith("KUBE")}
        self.environment["HOME"] = str(self.folder)

    def usher(self, *arguments, status=0, stdin=""):
        result = subprocess.run([os.environ["USHER"], *arguments], cwd=self.folder, env=self.environment, input=stdin,
                                capture_output=True, text=True, timeout=self.time_limit)
        self.assertIn(result.returncode, status if isinstance(status, tuple) else (status,),
                      result.stderr + result.stdout[:1000])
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
