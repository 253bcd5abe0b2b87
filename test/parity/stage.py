"""Puts a case's objects on an API server, and takes them off again.

The server picks every uid itself, so the case's uids are translated on the way in and back on the way out.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence

import changes
from control_plane import Api, ApiError, collection_path, object_path, wait_until
from corpus import Object, gate_flags, is_terminating, uid

UID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
DELETION_TIME = "2100-01-01T00:00:00Z"
NOW = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
LINGER = {"gracePeriodSeconds": 3600}  # No kubelet runs, so the pod stays terminating.


def apiserver_flags(gates: Sequence[str] = ()) -> list[str]:
    # With this gate, kube-scheduler does not start until it has listed DeviceTaintRules.
    alpha = ["--runtime-config=resource.k8s.io/v1alpha3=true"] if "DRADeviceTaints" in gates else []
    return ["--enable-priority-and-fairness=false", "--delete-collection-workers=4", *alpha, *gate_flags(gates)]


def translate(obj: Object, uids: dict[str, str]) -> Object:
    return json.loads(UID.sub(lambda found: uids.get(found[0], found[0]), json.dumps(obj)))


def dicts_within(value: object) -> Iterator[Object]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from dicts_within(child)


def unmerge_label_keys(pod: Object) -> None:
    """The server folds (mis)matchLabelKeys into the selector on creation, and refuses to do so twice."""
    for term in list(dicts_within(pod["spec"])):
        if keys := term.get("matchLabelKeys", []) + term.get("mismatchLabelKeys", []):
            selector = term["labelSelector"]
            selector["matchExpressions"] = [e for e in selector.get("matchExpressions", []) if e["key"] not in keys]


class Stage:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.objects: list[Object] = []
        self.served: dict[str, Object] = {}  # by the uid in the case

    def load(self, objects: list[Object]) -> list[Object]:
        """Replaces the previous case. An object comes after those it refers to. Returns them as stored."""
        self._clear()
        self.objects = objects
        return [self.create(obj) for obj in objects]

    def create(self, obj: Object) -> Object:
        """Creates one object with its status. Returns the server's version, less what varies between runs."""
        wanted = translate(obj, {known: uid(served) for known, served in self.served.items()})
        del wanted["metadata"]["uid"]
        terminating = wanted["metadata"].pop("deletionTimestamp", None)
        if obj["kind"] == "Pod":
            unmerge_label_keys(wanted)
        served = self._post(wanted)
        if any(served["status"].get(field) != value for field, value in wanted.get("status", {}).items()):
            served = self.api.patch(object_path(obj) + "/status", {"status": wanted["status"]})
        if terminating:
            served = self.api.request("DELETE", object_path(obj), LINGER)
        self.served[uid(obj)] = served
        return self._portable(served)

    def change(self, change: Object) -> Object:
        """Makes one change of a sequence. Returns it with its object as stored."""
        verb, obj = change["verb"], change["object"]
        if verb == "delete":
            self.remove(obj)
        else:
            obj = self.create(obj) if verb == "create" else self._update(obj)
        self.objects = changes.applied(self.objects, [change])
        return {"verb": verb, "object": obj}

    def remove(self, obj: Object) -> None:
        try:
            left = self.api.request("DELETE", object_path(obj), NOW)
            if left["metadata"].pop("finalizers", None):
                # A patch would respace a driver's parameters, which counts as a change to an immutable spec.
                del left["metadata"]["resourceVersion"]
                self.api.request("PUT", object_path(obj), left)
        except ApiError as error:
            if error.status != 404:
                raise

    def dependents(self, owners: Iterable[Object]) -> list[Object]:
        """The case's objects that are among `owners` or hold their uids, directly or not."""
        uids = {uid(owner) for owner in owners}
        mentions = [(obj, set(UID.findall(json.dumps(obj)))) for obj in self.objects]
        while True:
            found = [obj for obj, mentioned in mentions if mentioned & uids]
            if uids.issuperset(map(uid, found)):
                return found
            uids.update(map(uid, found))

    def recreate(self, objects: list[Object]) -> None:
        for obj in objects:
            self.remove(obj)
        for obj in objects:
            self.create(obj)

    def _post(self, obj: Object) -> Object:
        def attempt() -> Object | None:
            try:
                return self.api.create(obj)
            except ApiError as error:
                if error.status == 409 and obj["kind"] == "Namespace":  # nothing here could finish deleting one
                    return self.api.request("PUT", object_path(obj), obj)
                if error.status == 403 and re.search("PriorityClass|RuntimeClass", str(error)):
                    return None
                raise
        return wait_until(f"admission knows the classes of {object_path(obj)}", attempt)

    def _update(self, obj: Object) -> Object:
        """Brings labels, spec, status and termination up to date."""
        old = next(each for each in self.objects if uid(each) == uid(obj))
        patch, path = changes.merge_patch(old, obj), object_path(obj)
        labels = patch.get("metadata", {}).get("labels", {})
        served = self.api.patch(path, {"metadata": {"labels": labels}, "spec": patch.get("spec", {})})
        if "status" in patch:
            served = self.api.patch(path + "/status", {"status": patch["status"]})
        if is_terminating(obj) and not is_terminating(old):
            served = self.api.request("DELETE", path, LINGER)
        self.served[uid(obj)] = served
        return self._portable(served)

    def _portable(self, served: Object) -> Object:
        obj = translate(served, {uid(live): known for known, live in self.served.items()})
        for field in ("managedFields", "resourceVersion", "creationTimestamp"):
            obj["metadata"].pop(field, None)
        if "deletionTimestamp" in obj["metadata"]:
            obj["metadata"]["deletionTimestamp"] = DELETION_TIME
        obj.get("status", {}).pop("lastPhaseTransitionTime", None)
        return obj

    def _clear(self) -> None:
        collections = set()
        for obj in self.objects:
            if obj["kind"] in ("Service", "PriorityClass") or obj["metadata"].get("finalizers"):
                self.remove(obj)  # singly: the server keeps objects of its own among the first two kinds
            elif obj["kind"] != "Namespace":
                collections.add(collection_path(obj))
        for path in collections:
            self.api.request("DELETE", path, NOW)
        self.served.clear()
