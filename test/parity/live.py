"""Holds a running scheduler to the recordings, judged only by what it does on a real API server."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

import aftermath
import changes
import compare
from control_plane import Cluster, object_path, wait_until
from corpus import Case, Object, Result, gate_flags, gates_of, nomination, uid
from device_driver import DeviceDriver
from scheduler import Scheduler
from stage import Stage, apiserver_flags
from volume_controller import VolumeController

# What a scheduler may write to.
WRITABLE = {
    "Pod": "/api/v1/pods",
    "PersistentVolume": "/api/v1/persistentvolumes",
    "PersistentVolumeClaim": "/api/v1/persistentvolumeclaims",
    "ResourceClaim": "/apis/resource.k8s.io/v1/resourceclaims",
}
EVICTION_TIMEOUT = 5.0  # from the nomination to the last victim
# Nothing outside a scheduler shows what it has heard, or that it will write no more. So these three are pauses.
SETTLE = 0.03  # for it to hear of a clean-up or a change
CATCH_UP = 1.0  # the same, before the second try of a sequence's probe
STRAGGLERS = 0.1  # for victims beyond those expected
# A migrated volume's zone labels count only once it is bound. A recording ends before that, with the choice of a node.
REFUSED_LATE = re.compile(r'running PreBind plugin "VolumeBinding": .* node affinity doesn\'t match node "(.+?)"')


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
    def __init__(self, cluster: Cluster, command: Sequence[str], timeout: float) -> None:
        self._api, self._timeout = cluster.api, timeout
        self._stage = Stage(cluster.api)
        self._scheduler = Scheduler(cluster, command, cluster.scheduler_kubeconfig)

    def check(self, case: Case) -> Iterator[Result]:
        self._scheduler.stop()
        self._stage.load(case["objects"])
        check_probe = self._check_in_sequence if changes.is_sequence(case) else self._check_alone
        for probe in case["probes"]:
            yield check_probe(case, probe)

    def _check_alone(self, case: Case, probe: Object) -> Result:
        if self._stage.dependents([probe["pod"]]) or nomination(probe["pod"]):
            self._scheduler.stop()  # It must not see the pod before what the pod owns, or without its nomination.
        may_lag = self._scheduler.started
        result = self._attempt(case, probe)
        if result.mismatches and may_lag:
            self._scheduler.stop()
            return self._again(result, "after a restart")
        return result

    def _check_in_sequence(self, case: Case, probe: Object) -> Result:
        """Never restarts the scheduler: what it has kept up is the thing under test."""
        for change in probe.get("changes", []):
            self._stage.change(change)
        may_lag = self._scheduler.started
        result = self._attempt(case, probe)
        if result.mismatches and may_lag:
            time.sleep(CATCH_UP)
            return self._again(result, "at the second try")
        return result

    def _again(self, first: Result, note: str) -> Result:
        return self._attempt(first.case, first.probe)._replace(note=note)

    def _attempt(self, case: Case, probe: Object) -> Result:
        pod = probe["pod"]
        time.sleep(SETTLE)
        self._stage.create(pod)
        self._stage.recreate(self._stage.dependents([pod]))
        if not self._scheduler.started:
            self._scheduler.start(case["config"])
        volumes, devices = VolumeController(self._stage, pod), DeviceDriver(self._stage, pod)
        try:
            result = self._judge(case, probe, self._decided(pod, volumes, devices))
        except (TimeoutError, ChildProcessError) as error:
            result = Result(case, probe, [str(error)])
        self._stage.remove(pod)
        volumes.clean_up()
        devices.clean_up()
        disturbed = self._stage.dependents(self._disturbed())
        if any(map(nomination, disturbed)):
            self._scheduler.stop()
        self._stage.recreate(disturbed)
        return result

    def _decided(self, pod: Object, volumes: VolumeController, devices: DeviceDriver) -> Object:
        """The pod as the first attempt left it. A second may follow at once, and say something else."""
        def decided() -> bool:
            if is_decided(self._api.get(object_path(pod))):
                return True
            if failure := self._scheduler.failure():
                raise ChildProcessError(failure)
            volumes.step()
            devices.step()
            return False
        wait_until("the pod is bound or refused", decided, self._timeout)
        return next(filter(is_decided, self._api.versions_after(self._stage.served[uid(pod)])))

    def _judge(self, case: Case, probe: Object, seen: Object) -> Result:
        expect, node = probe["expect"], seen["spec"].get("nodeName")
        if late := REFUSED_LATE.match(refusal(seen)):
            return Result(case, probe, list(compare.choice(expect, late[1])), "until PreBind refused its volume")
        mismatches = [*compare.choice(expect, node), *compare.message(expect, refusal(seen))]
        wanted = aftermath.expected([obj for obj in self._stage.objects if obj["kind"] == "Pod"], probe)

        def observe() -> Object:
            return aftermath.observed(self._current("Pod"), seen)

        if nomination(seen) and not node:
            with suppress(TimeoutError):  # The comparison below says what is missing.
                wait_until("the victims are evicted", lambda: observe() == wanted, EVICTION_TIMEOUT)
            time.sleep(STRAGGLERS)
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
