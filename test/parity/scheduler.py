"""A scheduler process that is started when it is needed."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from pathlib import Path

from control_plane import Cluster
from corpus import Object


class Scheduler:
    def __init__(self, cluster: Cluster, command: Sequence[str], kubeconfig: Path) -> None:
        self.log = cluster.dir / "scheduler.log"
        self._cluster, self._command, self._kubeconfig = cluster, command, kubeconfig
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def started(self) -> bool:
        return self._process is not None

    @property
    def pid(self) -> int:
        return self._process.pid

    def start(self, config: Object | None) -> None:
        self.log.write_bytes(b"")
        self._process = self._cluster.run_scheduler(self._command, config, self._kubeconfig)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = None

    def failure(self) -> str | None:
        """Says how the process ended, if it did so by itself."""
        if self._process is None or self._process.poll() is None:
            return None
        last_words = self.log.read_text(errors="replace").strip()[-600:]
        return f"the scheduler exited with status {self._process.returncode}; {last_words}"
