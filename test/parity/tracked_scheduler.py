"""A scheduler process that can be waited for: its watches go through a tracker, and its metrics can be read."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Collection, Sequence

from control_plane import Cluster, free_port, wait_until
from corpus import Object
from replica import https_get
from scheduler import Scheduler
from watch_tracker import WatchTracker

BINDINGS = re.compile(r'^scheduler_goroutines\{operation="binding"\} (\S+)$', re.M)


class TrackedScheduler:
    def __init__(self, cluster: Cluster, command: Sequence[str], timeout: float) -> None:
        self._cluster, self._timeout, self._port = cluster, timeout, free_port()
        self._command = [*command, "--bind-address=127.0.0.1", f"--secure-port={self._port}",
                         f"--cert-dir={cluster.dir}/scheduler-certs", "--authorization-always-allow-paths=/metrics"]
        self._running = contextlib.ExitStack()
        self._process: Scheduler | None = None

    @property
    def started(self) -> bool:
        return self._process is not None

    @property
    def pid(self) -> int:
        return self._process.pid

    def start(self, config: Object | None) -> None:
        self.tracker = self._running.enter_context(WatchTracker(self._cluster))
        self._process = Scheduler(self._cluster, self._command, self.tracker.kubeconfig)
        self._running.callback(self._process.stop)
        self._process.start(config)

    def stop(self) -> None:
        self._running.close()
        self._process = None

    def wait_until(self, what: str, condition: Callable[[], object]) -> None:
        """Raises TimeoutError, or ChildProcessError if the process has ended."""
        def holds() -> object:
            if failure := self._process.failure():
                raise ChildProcessError(failure)
            return condition()
        wait_until(what, holds, self._timeout)

    def metrics(self) -> str:
        """Empty if the scheduler does not answer."""
        status, text = https_get(self._port, "/metrics")
        return text if status == 200 else ""

    def bindings(self) -> float | None:
        """How many binding cycles are under way, or None if the scheduler does not answer."""
        if not (text := self.metrics()):
            return None
        found = BINDINGS.search(text)  # kube-scheduler has no such series before its first binding.
        return float(found[1]) if found else 0

    def catch_up(self, resources: Collection[str]) -> None:
        """Waits until the scheduler has applied every change to these resources, and has begun no write meanwhile."""
        def is_quiet_round() -> bool:
            writes = self.tracker.count_writes()
            self.wait_until("the scheduler's writes are answered", self.tracker.are_writes_answered)
            for feed in self.tracker.feeds_of(resources):
                self.wait_until(f"the watch of {feed.resource} has shown every change",
                                lambda: feed.has_passed_on_all(self._cluster.api))
                self.wait_until(f"the scheduler has applied the changes to {feed.resource}", feed.has_receipt)
            return self.tracker.count_writes() == writes
        self.wait_until("the scheduler has stopped writing", is_quiet_round)
