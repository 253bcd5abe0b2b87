"""Holds a running scheduler to the recordings, judged only by what it does on a real API server."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

import aftermath
import changes
import compare
from control_plane import Cluster, collection_path, object_path
from corpus import Case, Object, Result, gate_flags, gates_of, nomination, uid
from device_driver import DeviceDriver
from stage import Stage, apiserver_flags
from tracked_scheduler import TrackedScheduler
from volume_controller import VolumeController

# What a scheduler may write to.
WRITABLE = {
    "Pod": "/api/v1/pods",
    "PersistentVolume": "/api/v1/persistentvolumes",
    "PersistentVolumeClaim": "/api/v1/persistentvolumeclaims",
    "ResourceClaim": "/apis/resource.k8s.io/v1/resourceclaims",
}


def refusal(pod: Object) -> str:
    conditions = pod["status"].get("conditions", [])
    return next((c.get("message", "") for c in conditions if (c["type"], c["status"]) == ("PodScheduled", "False")), "")


def is_decided(pod: Object) -> bool:
    return bool(pod["spec"].get("nodeName") or refusal(pod))


def essence(obj: Object) -> object:
    """What must be as it was for the next probe. A pending pod may have gained a condition."""
    if obj["kind"] == "Pod" and "nodeName" not in obj["spec"]:
        return nomination(obj)
    return obj["metadata"]["resourceVersion"]


class Replay:
    """Each probe gets one try, for which the scheduler has applied every change that came before."""

    def __init__(self, cluster: Cluster, command: Sequence[str], timeout: float) -> None:
        self._api, self._timeout = cluster.api, timeout
        self._stage = Stage(cluster.api)
        self._scheduler = TrackedScheduler(cluster, command, timeout)

    def check(self, case: Case) -> Iterator[Result]:
        self._stage.load(case["objects"])
        try:
            for probe in case["probes"]:
                yield self._check_probe(case, probe)
        finally:
            self._scheduler.stop()

    def _check_probe(self, case: Case, probe: Object) -> Result:
        pod = probe["pod"]
        for change in probe.get("changes", []):
            self._stage.change(change)
        if not changes.is_sequence(case) and (self._stage.dependents([pod]) or nomination(pod)):
            self._scheduler.stop()  # It must not see the pod before what the pod owns, or without its nomination.
        faults = self._settle()
        self._stage.create(pod)
        self._stage.recreate(self._stage.dependents([pod]))
        if not self._scheduler.started:
            self._scheduler.start(case["config"])
        volumes, devices = VolumeController(self._stage, pod, self._is_binding), DeviceDriver(self._stage, pod)
        try:
            result = self._judge(case, probe, self._decided(pod, volumes, devices))
        except (TimeoutError, ChildProcessError) as error:
            result = Result(case, probe, [str(error)])
        self._stage.remove(pod)
        faults += self._settle(ends_bindings=True)  # Or a late write could spoil what is put back.
        volumes.clean_up()
        devices.clean_up()
        disturbed = self._stage.dependents(self._disturbed())
        if any(map(nomination, disturbed)):
            self._scheduler.stop()
        self._stage.recreate(disturbed)
        return result._replace(mismatches=result.mismatches + faults)

    def _settle(self, ends_bindings: bool = False) -> list[str]:
        """Waits until the scheduler, if it runs, has caught up. One that does not is stopped, and its fault told."""
        if not self._scheduler.started:
            return []
        try:
            if ends_bindings:
                self._scheduler.wait_until("no binding is under way", lambda: self._scheduler.bindings() == 0)
            self._scheduler.catch_up(self._resources())
        except (TimeoutError, ChildProcessError) as error:
            self._scheduler.stop()
            return [str(error)]
        return []

    def _resources(self) -> set[str]:
        """The plurals of all that can have changed."""
        paths = [*WRITABLE.values(), *map(collection_path, self._stage.served.values())]
        return {path.rpartition("/")[2] for path in paths}

    def _is_binding(self) -> bool:
        if not self._scheduler.bindings():
            return False
        self._scheduler.catch_up(self._resources())  # The controller's writes are not to race with the scheduler's.
        return True

    def _decided(self, pod: Object, volumes: VolumeController, devices: DeviceDriver) -> Object:
        """The pod as the first attempt left it. A second may follow at once, and say something else."""
        def decided() -> bool:
            if is_decided(self._api.get(object_path(pod))):
                return True
            volumes.step()
            devices.step()
            return False
        self._scheduler.wait_until("the pod is bound or refused", decided)
        return next(filter(is_decided, self._api.versions_after(self._stage.served[uid(pod)])))

    def _judge(self, case: Case, probe: Object, seen: Object) -> Result:
        expect, node = probe["expect"], seen["spec"].get("nodeName")
        if late := compare.REFUSED_LATE.match(refusal(seen)):
            return Result(case, probe, list(compare.choice(expect, late[1])), compare.REFUSED_LATE_NOTE)
        mismatches = [*compare.choice(expect, node), *compare.message(expect, refusal(seen))]
        wanted = aftermath.expected([obj for obj in self._stage.objects if obj["kind"] == "Pod"], probe)

        def observe() -> Object:
            return aftermath.observed(self._current("Pod"), seen)

        if nomination(seen) and not node:
            with suppress(TimeoutError):  # The comparison below says what is missing.
                self._scheduler.wait_until("the victims are evicted", lambda: observe() == wanted)
            self._scheduler.catch_up(self._resources())  # There may be victims beyond those expected.
        got = observe()
        for what in wanted:
            mismatches += compare.difference(what, wanted[what], got[what])
        return Result(case, probe, mismatches)

    def _current(self, kind: str) -> aftermath.Pairs:
        objects = [obj for obj in self._stage.objects if obj["kind"] == kind]
        items = self._api.get(WRITABLE[kind])["items"] if objects else []
        present = {uid(obj): {**obj, "kind": kind} for obj in items}
        return [(obj, present.get(uid(self._stage.served[uid(obj)]))) for obj in objects]

    def _disturbed(self) -> list[Object]:
        return [obj for kind in WRITABLE for obj, now in self._current(kind)
                if now is None or essence(now) != essence(self._stage.served[uid(obj)])]


def run(command: Sequence[str], cases: list[Case], timeout: float) -> Iterator[Result]:
    for gates, its_cases in groupby(sorted(cases, key=gates_of), gates_of):
        with Cluster(apiserver_flags(gates)) as cluster:
            replay = Replay(cluster, [*command, *gate_flags(gates)], timeout)
            for case in its_cases:
                yield from replay.check(case)
