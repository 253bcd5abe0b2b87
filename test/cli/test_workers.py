"""Workers as real processes, with `simulate` as their leader."""

import json
import os
import random
import signal
import socket
import ssl
import struct
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import placing
import state
from control_plane import free_port, wait_until
from gpu_jobs import SHARING
from meter import cpu_seconds
from replica import unverified
from workers import Authority, Worker
from workloads import WORKLOADS

USHER = os.environ["USHER"]
COSTLY = Path(USHER).parent / "test/costly_usher"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class WorkerTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.authority = Authority(self.folder)

    def worker(self, *flags, program=USHER, **options):
        return self.enterContext(Worker(program, self.authority, *flags, **options))

    def workload(self, name, nodes, pods):
        state.dump(WORKLOADS[name](nodes, pods), file := self.folder / f"{name}.json")
        return file

    def run_usher(self, *arguments, program=USHER):
        return subprocess.run([program, *arguments], capture_output=True, text=True, timeout=120)

    def simulate(self, file, *flags, program=USHER):
        """Returns all of the result but the times, and the log."""
        done = self.run_usher("simulate", "-f", file, "-o", "json", *flags, program=program)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return {**json.loads(done.stdout), "seconds": None}, done.stderr

    def refusal(self, *flags):
        done = self.run_usher("simulate", "-f", EXAMPLES / "nodes.yaml", *flags)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        return done.stderr

    def assert_serves(self, worker, *flags):
        flags = flags or self.authority.flags()
        _, log = self.simulate(EXAMPLES / "nodes.yaml", f"--workers={worker.address}", *flags)
        self.assertIn("has joined", log)


class Placements(WorkerTest):
    def test_they_are_the_same_with_none_one_and_three(self):
        workers = [self.worker(), self.worker(), self.worker("--shards=2")]
        for name in WORKLOADS:
            file = self.workload(name, 200, 150 if name in ("anti-affinity", "preemption") else 600)
            alone, _ = self.simulate(file)
            self.assertGreaterEqual(len(alone["placements"]), 150)
            for count in 1, 3:
                with self.subTest(name, workers=count):
                    result, log = self.simulate(file, *self.authority.flags_for(workers[:count]))
                    self.assertEqual(result, alone)
                    self.assertEqual((log.count("has joined"), log.count("lost")), (count, 0), log)

    def test_a_worker_takes_the_profiles_of_its_leader(self):
        file, packing = self.workload("basic", 20, 100), f"--config={EXAMPLES / 'bin-packing.yaml'}"
        profile = "--scheduler-name=default-scheduler"
        packed, _ = self.simulate(file, packing, profile, *self.authority.flags_for([self.worker()]))
        self.assertEqual(packed, self.simulate(file, packing, profile)[0])
        self.assertNotEqual(packed, self.simulate(file)[0])

    def test_they_are_the_same_by_load_and_by_fragmentation(self):
        workers, file = [self.worker(), self.worker("--shards=2")], self.folder / "placing.json"
        for profile, workload in (("load-aware", placing.with_samples("mixed", 200, 600)),
                                  ("gpu-packing", placing.gpu_workload(False, 200, 600)),
                                  ("gpu-packing", placing.gpu_workload(True, 200, 600))):
            state.dump(workload, file)
            flags = [f"--config={EXAMPLES / profile}.yaml", SHARING]
            result, log = self.simulate(file, *flags, *self.authority.flags_for(workers))
            self.assertEqual(result, self.simulate(file, *flags)[0])
            self.assertNotEqual(result, self.simulate(file, SHARING)[0])
            self.assertEqual((log.count("has joined"), log.count("lost")), (2, 0), log)

    def test_they_are_the_same_when_workers_stop_die_and_freeze(self):
        file = self.workload("mixed", 2000, 1500)
        workers = [self.worker(program=COSTLY) for _ in range(3)]
        with ThreadPoolExecutor() as pool:
            run = pool.submit(self.simulate, file, *self.authority.flags_for(workers), program=COSTLY)
            for worker, fate in zip(workers, (signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP)):
                lookups = worker.metric("usher_shard_cache_lookups_total") or 0
                wait_until("it is at work", lambda: (worker.metric("usher_shard_cache_lookups_total") or 0) > lookups)
                worker.process.send_signal(fate)
                if fate == signal.SIGTERM:
                    self.assertEqual(worker.process.wait(30), 0)
            result, log = run.result()
        self.assertEqual(result, self.simulate(file, program=COSTLY)[0])
        self.assertIn(f"the worker at {workers[0].address} has left", log)
        for worker in workers[1:]:
            self.assertIn(f"lost the worker at {worker.address}", log)

    def test_a_worker_with_two_names_counts_once(self):
        worker = self.worker()
        port = worker.address.partition(":")[2]
        _, log = self.simulate(EXAMPLES / "nodes.yaml", f"--workers=localhost:{port},{worker.address}",
                               *self.authority.flags())
        self.assertEqual(log.count("has joined"), 1, log)


class Refusals(WorkerTest):
    def test_a_mistake_in_the_flags_gets_one_line(self):
        ca, certificate, key = self.authority.flags()
        other, taken = Authority(self.folder, "other"), self.worker().address
        worker = ["worker", "--secure-port=0", "--listen=127.0.0.1:0"]
        for arguments, message in [
            (["worker"], "--listen is required"),
            (worker, "--shard-ca-file is missing"),
            ([*worker, ca, certificate], "--shard-key-file is missing"),
            ([*worker, ca, certificate, f"--shard-key-file={other.key}"], "the key is not that of the certificate"),
            ([*worker, f"--shard-ca-file={other.key}", certificate, key], f"--shard-ca-file: {other.key}: "),
            ([*worker, ca, "--shard-cert-file=absent", key], "--shard-cert-file: absent: "),
            ([*worker, ca, certificate, key, f"--listen={taken}"], f"cannot listen on {taken}: Address already in use"),
            ([*worker, "--listen=10260"], '--listen: found "10260"; use HOST:PORT'),
            (["simulate", "-f", "any", "--workers=127.0.0.1:1"], "--shard-ca-file is missing"),
            (["--master=https://127.0.0.1:1", "--secure-port=0", "--workers=127.0.0.1:1"], "-ca-file is missing"),
            (["--workers=127.0.0.1:1,pool"], '--workers: found "pool"; use HOST:PORT'),
            (["--workers=::1:80"], "with an IPv6 address in brackets"),
        ]:
            with self.subTest(arguments):
                done = self.run_usher(*arguments)
                self.assertEqual((done.returncode, done.stderr.count("\n")), (2, 1), done.stderr)
                self.assertIn(message, done.stderr)

    def test_each_side_checks_the_certificate_of_the_other(self):
        worker, other = self.worker(), Authority(self.folder, "other")
        where = f"--workers={worker.address}"
        self.assertIn("TLS failed: tlsv1 alert unknown ca", self.refusal(where, *other.flags(trusting=self.authority)))
        self.assertRegex(worker.log(), r"refusing 127.0.0.1:\d+: TLS failed: certificate verify failed")
        self.assertIn("TLS failed: certificate verify failed", self.refusal(where, *self.authority.flags(other)))
        self.assertEqual(worker.metric("usher_worker_greetings_total"), 0)

    def test_other_plugins(self):
        worker = self.worker(program=COSTLY)
        message = "the plugins differ (only in the scheduler: none; only in the worker: Costly)"
        self.assertIn(message, self.refusal(*self.authority.flags_for([worker])))
        self.assertIn(message, worker.log())

    def test_a_worker_that_is_not_there(self):
        address = f"127.0.0.1:{free_port()}"
        self.assertIn(f"there is no worker to use at {address}: Connection refused",
                      self.refusal(f"--workers={address}", *self.authority.flags()))

    def test_credentials_follow_their_files_while_those_are_usable(self):
        worker, other = self.worker(), Authority(self.folder, "other")
        before = Authority(self.folder, "before")
        for part in "ca", "certificate", "key":
            getattr(before, part).write_bytes(getattr(self.authority, part).read_bytes())
        self.authority.certificate.write_text("half a file")
        self.assert_serves(worker, *before.flags())
        self.assertIn("keeping the shards' old credentials", worker.log())
        for part in "ca", "certificate", "key":  # As PowerShell saves them.
            getattr(self.authority, part).write_text(getattr(other, part).read_text(), "utf-16", newline="\r\n")
        self.assert_serves(worker, *other.flags())


class Strangers(WorkerTest):
    def connect(self, worker, certified=None):
        """By TCP alone, unless `certified` says whether to show a certificate."""
        host, _, port = worker.address.partition(":")
        line = self.enterContext(socket.create_connection((host, int(port)), timeout=60))
        if certified is None:
            return line
        tls = unverified()
        if certified:
            tls.load_cert_chain(self.authority.certificate, self.authority.key)
        return self.enterContext(tls.wrap_socket(line))

    def as_peer(self, worker):
        line = self.connect(worker, certified=True)
        line.sendall(line.recv(128))
        return line

    def wait_for_the_end_of(self, line):
        try:
            while line.recv(4096):
                pass
        except (ConnectionError, ssl.SSLError):
            pass

    def test_one_with_no_certificate_is_told_nothing(self):
        with self.assertRaises((ssl.SSLError, ConnectionError)):
            self.connect(self.worker(), certified=False).recv(128)

    def test_another_protocol(self):
        worker = self.worker()
        line = self.connect(worker, certified=True)
        self.assertRegex(line.recv(128), rb"^usher [\d.]+ with protocol [0-9a-f]{12}$")
        line.sendall(b"usher 0.0.1 with protocol 0")
        self.assertEqual(line.recv(128), b"")
        wait_until("it says why", lambda: 'the peer is "usher 0.0.1 with protocol 0", and this is' in worker.log())

    def test_those_that_stall_are_dropped_and_take_no_core(self):
        worker = self.worker()
        spent = cpu_seconds(worker.process.pid)
        silent, halfway = [self.connect(worker) for _ in range(300)], self.connect(worker)
        halfway.sendall(b"\x16\x03\x01\x02\x00\x01")
        stalled = [*silent, halfway, self.connect(worker, certified=True), self.as_peer(worker)]
        self.assert_serves(worker)
        for line in stalled:
            self.wait_for_the_end_of(line)
        self.assertLess(cpu_seconds(worker.process.pid) - spent, 1.5)  # To spin would take three seconds.

    def test_garbage_does_not_touch_a_leader_at_work(self):
        worker, file, noise = self.worker(program=COSTLY), self.workload("basic", 2000, 1000), random.Random(1)
        huge = struct.pack(">BBBBIQQQ", 1, 0, 0, 0, 0xFFFF_FFFF, 0, 0, 0)  # CAF's header of a handshake.
        with ThreadPoolExecutor() as pool:
            run = pool.submit(self.simulate, file, *self.authority.flags_for([worker]), program=COSTLY)
            wait_until("it is at work", lambda: worker.metric("usher_shard_nodes"))
            for _ in range(20):
                for line, garbage in [(self.connect(worker), noise.randbytes(200)),
                                      (self.connect(worker), b"GET / HTTP/1.1\r\n\r\n"),
                                      (self.as_peer(worker), noise.randbytes(200)), (self.as_peer(worker), huge)]:
                    line.sendall(garbage)
                    self.wait_for_the_end_of(line)
                os.write((line := self.as_peer(worker)).fileno(), noise.randbytes(200))  # Beneath TLS.
                self.wait_for_the_end_of(line)
            result, log = run.result()
        self.assertEqual((len(result["placements"]), log.count("lost")), (1000, 0), log)
        self.assertLess(worker.metric("process_resident_memory_bytes"), 1 << 30)
