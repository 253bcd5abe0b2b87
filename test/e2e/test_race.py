"""The benchmark's harness, at a size that says nothing about speed."""

import json
import subprocess
import sys
import unittest
from pathlib import Path

from harness import USHER

RACE = Path(__file__).resolve().parents[1] / "bench/race.py"


def race(*schedulers):
    run = subprocess.run([sys.executable, "-B", RACE, "--workload=mixed", "--nodes=100", "--pods=500", "--json",
                          *schedulers], stdout=subprocess.PIPE)
    return run.returncode, json.loads(run.stdout)["results"]


class RaceTest(unittest.TestCase):
    def test_usher_passes_the_audit_with_every_event_written(self):
        status, results = race("limit+events", USHER, f"{USHER} --shards=3")
        self.assertEqual([(each["problems"], each["scheduled_events"]) for each in results], [([], 500)] * 3)
        self.assertEqual(status, 0)

    def test_a_scheduler_that_ends_fails_the_race(self):
        status, (result,) = race(f"{USHER} --no-such-flag")
        self.assertIn("exited with status 2 after 0 bindings", result["problems"][0])
        self.assertEqual(status, 1)
