"""The version of the protocol between a leader and its workers follows from the sources."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from program import BUILD

CHECKOUT = Path(__file__).resolve().parents[2]


def version_of(source):
    with tempfile.NamedTemporaryFile() as output:
        subprocess.run(["cmake", f"-DSOURCE={source}", f"-DOUTPUT={output.name}", "-P",
                        CHECKOUT / "cmake/protocol_version.cmake"], check=True)
        return re.search(r'"(\w+)"', Path(output.name).read_text())[1]


class ProtocolVersion(unittest.TestCase):
    def test_the_program_has_that_of_its_sources(self):
        self.assertTrue(version_of(CHECKOUT).encode() in (BUILD / "usher").read_bytes())

    def test_it_changes_when_two_fields_change_places(self):
        copy = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for folder in "config", "messages", "model", "plugins", "scheduling":
            shutil.copytree(CHECKOUT / folder, copy / folder)
        versions = [version_of(copy)]
        self.assertEqual(versions, [version_of(CHECKOUT)])
        for name in ("model/pod.hpp", "scheduling/engine/shard_protocol.hpp", "messages/internal/worker.hpp",
                     "plugins/volumes/volume_plan.hpp", "config/profiles.cpp"):
            text, swaps = re.subn(r"(?m)^(  \S+ \w+(?: = \w+)?;.*\n)(  \S+ \w+(?: = \w+)?;.*\n)", r"\2\1",
                                  (copy / name).read_text(), count=1)
            self.assertEqual(swaps, 1, name)
            (copy / name).write_text(text)
            versions.append(version_of(copy))
        self.assertEqual(len(set(versions)), len(versions))
