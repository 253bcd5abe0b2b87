"""Judges which volumes and devices the pods were given. Every check yields one sentence a violation."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import rules
from control_plane import Object

# What the audit reads beside nodes and pods, by kind.
COLLECTIONS = {
    "PersistentVolume": "/api/v1/persistentvolumes",
    "PersistentVolumeClaim": "/api/v1/persistentvolumeclaims",
    "CSINode": "/apis/storage.k8s.io/v1/csinodes",
    "ResourceSlice": "/apis/resource.k8s.io/v1/resourceslices",
    "ResourceClaim": "/apis/resource.k8s.io/v1/resourceclaims",
}
EQUALITY = re.compile(r'device\.attributes\["[^"]+"]\.(\w+) == "([^"]*)"')  # The only CEL that the audit understands.


def _name(obj: Object) -> str:
    return str(obj["metadata"]["name"])


def _results(claim: Object) -> list[Object]:
    return list(claim.get("status", {}).get("allocation", {}).get("devices", {}).get("results", []))


def _device_id(result: Object) -> str:
    return "{driver}/{pool}/{device}".format(**result)


def _given_twice(gifts: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Takes pairs of a thing and the claim that has it."""
    holders = defaultdict(list)
    for thing, claim in gifts:
        holders[thing].append(claim)
    for thing, claims in holders.items():
        if len(claims) > 1:
            yield f"{thing} is given to {' and '.join(claims)}"


class Claims:
    """For pods and claims of one namespace. `others` are of the kinds in COLLECTIONS, and say which."""

    def __init__(self, nodes: Iterable[Object], pods: Iterable[Object], others: Iterable[Object]) -> None:
        by_name = {_name(node): node for node in nodes}
        self._placed = [(pod, node) for pod in pods if (node := by_name.get(pod["spec"].get("nodeName")))]
        self._all: defaultdict[str, dict[str, Object]] = defaultdict(dict)
        for obj in others:
            self._all[obj["kind"]][_name(obj)] = obj
        self._devices = {f"{spec['driver']}/{spec['pool']['name']}/{device['name']}": (device, spec.get("nodeName"))
                         for spec in (each["spec"] for each in self._all["ResourceSlice"].values())
                         for device in spec["devices"]}

    def violations(self) -> Iterator[str]:
        yield from _given_twice((claim["spec"]["volumeName"], name)
                                for name, claim in self._all["PersistentVolumeClaim"].items()
                                if "volumeName" in claim["spec"])
        yield from _given_twice((_device_id(result), name)
                                for name, claim in self._all["ResourceClaim"].items() for result in _results(claim))
        yield from self._attach_limits()
        for pod, node in self._placed:
            yield from self._volume_rules(pod, node)
            yield from self._device_rules(pod, node)

    def _volumes(self, pod: Object) -> Iterator[tuple[str, Object | None]]:
        """The name of each of the pod's claims, with its volume if the two name each other."""
        for source in pod["spec"].get("volumes", []):
            if "persistentVolumeClaim" in source or "ephemeral" in source:
                claim = source.get("persistentVolumeClaim", {}).get("claimName", f"{_name(pod)}-{source['name']}")
                wanted = self._all["PersistentVolumeClaim"].get(claim, {}).get("spec", {}).get("volumeName")
                volume = self._all["PersistentVolume"].get(wanted)
                yield claim, volume if volume and volume["spec"].get("claimRef", {}).get("name") == claim else None

    def _volume_rules(self, pod: Object, node: Object) -> Iterator[str]:
        for claim, volume in self._volumes(pod):
            if not volume:
                yield f"{_name(pod)} is bound, but {claim} has no volume of its own"
            elif not rules.admits(volume["spec"].get("nodeAffinity", {}).get("required"), node):
                yield f"{_name(pod)} is outside the node affinity of {_name(volume)}"

    def _attach_limits(self) -> Iterator[str]:
        attached = defaultdict(set)
        for pod, node in self._placed:
            for _, volume in self._volumes(pod):
                if volume and (csi := volume["spec"].get("csi")):
                    attached[_name(node), csi["driver"]].add(csi["volumeHandle"])
        for name, csi_node in self._all["CSINode"].items():
            for driver in csi_node["spec"]["drivers"]:
                count = len(attached[name, driver["name"]])
                if count > (limit := driver.get("allocatable", {}).get("count", count)):
                    yield f"{name} has {count} volumes of {driver['name']}, above its limit of {limit}"

    def _device_rules(self, pod: Object, node: Object) -> Iterator[str]:
        generated = {each["name"]: each.get("resourceClaimName")
                     for each in pod.get("status", {}).get("resourceClaimStatuses", [])}
        for entry in pod["spec"].get("resourceClaims", []):
            name = entry.get("resourceClaimName") or generated.get(entry["name"])
            claim = self._all["ResourceClaim"].get(name, {})
            if not _results(claim):
                yield f"{_name(pod)} is bound, but {name} is not allocated"
                continue
            consumer = {"resource": "pods", "name": _name(pod), "uid": pod["metadata"]["uid"]}
            if consumer not in claim["status"].get("reservedFor", []):
                yield f"{name} is not reserved for {_name(pod)}"
            if not rules.admits(claim["status"]["allocation"].get("nodeSelector"), node):
                yield f"{_name(pod)} is outside the node selector of {name}"
            for request in claim["spec"]["devices"]["requests"]:
                yield from self._request_rules(claim, request, node)

    def _request_rules(self, claim: Object, request: Object, node: Object) -> Iterator[str]:
        name, wanted = _name(claim), request["exactly"]
        given = [_device_id(result) for result in _results(claim) if result["request"] == request["name"]]
        if len(given) != wanted["count"]:
            yield f"{name} has {len(given)} devices for {request['name']}, not {wanted['count']}"
        equalities = [match.groups() for each in wanted.get("selectors", [])
                      if (match := EQUALITY.fullmatch(each["cel"]["expression"]))]
        for device_id in given:
            if device_id not in self._devices:
                yield f"{name} has {device_id}, which does not exist"
                continue
            device, home = self._devices[device_id]
            if home not in (None, _name(node)):
                yield f"{name} has {device_id}, which is not on {_name(node)}"
            if home and "nodeSelector" not in claim["status"]["allocation"]:
                yield f"{name} has {device_id}, but does not say that it is for {home} only"
            if any(device["attributes"].get(key) != {"string": value} for key, value in equalities):
                yield f"{name} has {device_id}, which it does not select"
