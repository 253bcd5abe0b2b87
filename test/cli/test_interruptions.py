"""A command that is stopped leaves nothing behind."""

import json
import os
import signal
import subprocess

from control_plane import wait_until
from objects import a_node
from program import ProgramTest


class Interruptions(ProgramTest):
    def files(self):
        return {each.name: each.read_text() for each in self.folder.iterdir()}

    def start(self, *arguments, prepare):
        """It waits for its input, with its draft open."""
        (self.folder / "out").write_text("old")
        process = self.enterContext(subprocess.Popen(
            [os.environ["USHER"], *arguments, "-f-"], cwd=self.folder, env=self.environment, preexec_fn=prepare,
            stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True))
        wait_until("the draft is open", lambda: len(self.files()) == 2)
        return process

    def test_a_signal_leaves_the_old_file_and_no_draft(self):
        for command in ["snapshot", "out"], ["simulate", "--report=out"]:
            for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
                with self.subTest(command, signal=number):
                    process = self.start(*command, prepare=lambda: signal.signal(number, signal.SIG_DFL))
                    process.send_signal(number)
                    self.assertEqual((process.wait(30), self.files()), (-number, {"out": "old"}))

    def test_a_signal_that_is_ignored_stays_so(self):
        process = self.start("snapshot", "out", prepare=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        process.send_signal(signal.SIGHUP)
        process.communicate(json.dumps(a_node("n1")), 30)
        self.assertEqual((process.returncode, list(self.files())), (0, ["out"]))
        self.assertIn('"n1"', self.files()["out"])
