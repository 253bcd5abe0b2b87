"""Large objects of every watched kind: listed, watched and read from files.

By default each kind has 50 objects of 200 KiB, and two kinds have one near the limit. With FULL_SIZE=1, each kind has
1,000, and three near the limit.
"""

import itertools
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from control_plane import wait_until
from harness import USHER, ClusterTest
from large_objects import FLAGS, one_of_each_kind, padded, write_json, write_yaml
from mock_server import MockServer, collection_of
from objects import a_node, a_pod

MIB = 1 << 20
LARGE, NEAR_THE_LIMIT = 200 << 10, 32 * MIB - (4 << 10)
IS_FULL_SIZE = bool(os.getenv("FULL_SIZE"))
COUNT, PATIENCE = (1000, 900) if IS_FULL_SIZE else (50, 240)
UPDATES = 10_000


def large(prefix):
    """For each number, a list with one object of each kind."""
    return [one_of_each_kind(f"{prefix}-{number}", LARGE, has_many_values=number % 5 == 0) for number in range(COUNT)]


def near_the_limit(prefix):
    if IS_FULL_SIZE:
        return [one_of_each_kind(f"{prefix}-{number}", NEAR_THE_LIMIT) for number in range(3)]
    pod, *others = one_of_each_kind(prefix, LARGE)
    return [[padded(pod, NEAR_THE_LIMIT),
             *(padded(each, NEAR_THE_LIMIT) if each["kind"] == "ResourceClaim" else each for each in others)]]


def right_placements(sets):
    return {pod["metadata"]["name"]: pod["metadata"]["name"] for pod, *_ in sets}


def memory_of(process):
    """Its resident and virtual MiB."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return [int(re.search(rf"{name}:\s+(\d+) kB", status)[1]) >> 10 for name in ("VmRSS", "VmSize")]


class Questions(unittest.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def usher(self, *arguments):
        result = subprocess.run([USHER, *arguments], capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(result.returncode, 0, result.stderr[-2000:] + result.stdout[-2000:])
        return result.stdout

    def simulate(self, *source):
        result = json.loads(self.usher("simulate", "-o", "json", *source))
        return {each["pod"].removeprefix("default/"): each["node"] for each in result["placements"]}

    def assert_answers(self, source, placements, flags=()):
        """Asks `simulate`, `explain` and `snapshot`, and returns the objects of the snapshot."""
        self.assertEqual(self.simulate(*flags, *source), placements)
        pod = list(placements)[-1]
        nodes = json.loads(self.usher("explain", "-o", "json", pod, *flags, *source))["nodes"]
        self.assertEqual([each["name"] for each in nodes if each["feasible"]], [placements[pod]])
        snapshot = self.folder / "snapshot.json"
        self.usher("snapshot", snapshot, *source)
        self.assertEqual(self.simulate(*flags, "-f", snapshot), placements)
        return json.loads(snapshot.read_text())["items"]

    def assert_reads_all(self, source, sets):
        def names(objects):
            return {(each["apiVersion"], each["kind"], each["metadata"]["name"]) for each in objects
                    if each.get("status", {}).get("phase") != "Succeeded"
                    and each["kind"] != "CustomResourceDefinition"}  # It stands for an API that has no objects.
        saved = self.assert_answers(source, right_placements(sets), FLAGS)
        self.assertEqual(names(saved), names(itertools.chain(*sets)))


class Files(Questions):
    def check(self, name, write):
        sets = large("large") + near_the_limit("huge")
        write(self.folder / name, list(itertools.chain(*sets)))
        self.assert_reads_all(["-f", self.folder / name], sets)

    def test_json(self):
        self.check("cluster.json", write_json)

    def test_yaml(self):
        self.check("cluster.yaml", write_yaml)


class OnAMockServer(Questions):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(MockServer())
        self.source = [f"--kubeconfig={self.server.write_kubeconfig(self.folder / 'kubeconfig')}"]

    def put(self, sets):
        for each in sets:
            for target in reversed(each):  # The pod comes last.
                self.server.put(target)
        return sets

    def start(self):
        # AddressSanitizer would hold on to 256 MiB that have been freed.
        environment = {**os.environ, "ASAN_OPTIONS": os.getenv("ASAN_OPTIONS", "") + ":quarantine_size_mb=4"}
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen([USHER, *self.source, *FLAGS, "--leader-elect=false", "--secure-port=0"],
                                            stderr=log, env=environment)
        self.addCleanup(self.process.wait)
        self.addCleanup(self.process.kill)

    def log(self):
        return (self.folder / "log").read_text()

    def wait_until(self, what, condition):
        try:
            wait_until(what, lambda: self.process.poll() is not None or condition(), PATIENCE)
        except TimeoutError as error:
            self.fail(f"{error}. usher's log:\n{self.log()[-3000:]}")
        self.assertIsNone(self.process.poll(), f"usher ended before {what}:\n{self.log()[-3000:]}")

    def assert_bound(self, sets):
        wanted = right_placements(sets)
        self.wait_until("the pods are bound", lambda: len(self.server.bindings) >= len(wanted))
        self.assertEqual(self.server.bindings, wanted)
        self.assertEqual(self.server.watched(), sorted(map(collection_of, sets[0])), "a kind is not covered")

    def catch_up(self):
        self.server.end_watches(True)
        self.wait_until("every change is read", self.server.has_every_change_been_read)
        self.server.end_watches(False)
        complaints = re.findall(r"(?m)^[WE]\d{4} .*", self.log())
        self.assertEqual([each for each in complaints if "timed out" not in each], [])  # The mock may be slow.

    def test_listed_and_watched_pods_are_scheduled(self):
        sets = self.put(large("listed") + near_the_limit("listed-huge"))
        self.start()
        self.assert_bound(sets)
        sets += self.put(near_the_limit("watched-huge") + large("watched"))
        self.assert_bound(sets)
        self.catch_up()

    def test_memory_stays_flat_over_updates(self):
        sets = self.put(large("listed"))
        self.start()
        self.assert_bound(sets)
        targets = enumerate(itertools.cycle(itertools.chain(*sets)))

        def update(count):
            for number, target in itertools.islice(targets, count):
                self.server.relabel(target, update=str(number))
            self.catch_up()
            return memory_of(self.process)

        samples = [update(UPDATES // 5) for _ in range(6)]  # The first lets every buffer reach its size.
        print(f"resident and virtual MiB: {samples}", flush=True)
        # The updates come to 2 GiB. An allocator takes address space in larger steps than it fills.
        for name, sizes, allowance in zip(("resident", "virtual"), zip(*samples), (32, 256)):
            self.assertLessEqual(max(sizes) - sizes[0], allowance, f"{name} MiB: {sizes}")
        self.assert_bound(sets + self.put([one_of_each_kind("last", LARGE)]))

    def test_questions_read_pages_above_the_limit(self):
        self.assert_reads_all(self.source, self.put(large("large") + near_the_limit("huge")))


class OnARealServer(Questions, ClusterTest):
    def test_a_page_of_large_pods_is_read_and_scheduled(self):
        pods = [padded(a_pod(f"large-{number}"), LARGE) for number in range(180)]  # 35 MiB.
        self.create(a_node("n1"), *pods)
        placements = {each["metadata"]["name"]: "n1" for each in pods}
        self.assert_answers([f"--kubeconfig={self.cluster.kubeconfig}"], placements)
        dump, dumped = self.folder / "dump.yaml", list(placements)[:40]
        dump.write_text(self.cluster.kubectl("get", "-o", "yaml", "node/n1", *(f"pod/{name}" for name in dumped)))
        self.assertEqual(self.simulate("-f", dump), dict.fromkeys(dumped, "n1"))

        self.start()
        for each in pods[:60]:
            self.patch(each, {"metadata": {"labels": {"updated": "true"}}})
        self.create(padded(a_pod("last"), LARGE))
        self.node_of("last")
        self.wait_for_bindings(len(pods) + 1)
