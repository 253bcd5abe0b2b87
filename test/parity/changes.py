"""The changes between the probes of a sequence: {"verb": "create", "update" or "delete", "object": ...}."""

from __future__ import annotations

from collections.abc import Iterable

from corpus import Case, Object, uid


def is_sequence(case: Case) -> bool:
    return any("changes" in probe for probe in case["probes"])


def between(before: list[Object], after: list[Object]) -> list[Object]:
    """Deletions come first, so that a new object can take an old one's name."""
    old, new = ({uid(obj): obj for obj in objects} for objects in (before, after))
    gone = [{"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": obj["metadata"]}
            for obj in before if uid(obj) not in new]
    return [*({"verb": "delete", "object": obj} for obj in gone),
            *({"verb": "update" if uid(obj) in old else "create", "object": obj}
              for obj in after if obj != old.get(uid(obj)))]


def applied(objects: list[Object], changes: Iterable[Object]) -> list[Object]:
    by_uid = {uid(obj): obj for obj in objects}
    for change in changes:
        if change["verb"] == "delete":
            del by_uid[uid(change["object"])]
        else:
            by_uid[uid(change["object"])] = change["object"]
    return list(by_uid.values())


def objects_at(case: Case, probe: Object) -> list[Object]:
    """The objects that one of the case's probes meets."""
    so_far = case["probes"][:case["probes"].index(probe) + 1]
    return applied(case["objects"], (change for each in so_far for change in each.get("changes", [])))


def merge_patch(old: Object, new: Object) -> Object:
    """The JSON merge patch that turns `old` into `new`."""
    patch: Object = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        if value != old.get(key):
            nested = isinstance(value, dict) and isinstance(old.get(key), dict)
            patch[key] = merge_patch(old[key], value) if nested else value
    return patch
