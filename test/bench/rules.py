"""What the fields of a pod mean, as far as the workloads use them. Written from the API reference."""

from __future__ import annotations

import re
from collections import Counter
from fractions import Fraction
from functools import cache

from builders import REQUIRED, Labels
from control_plane import Object

SUFFIXES = {"m": Fraction(1, 1000), "": Fraction(1),
            **{unit: Fraction(1000 ** power) for power, unit in enumerate("kMGT", 1)},
            **{f"{unit}i": Fraction(1024 ** power) for power, unit in enumerate("KMGT", 1)}}


@cache
def milli(quantity: str) -> int:
    parts = re.fullmatch(r"([\d.]+)([a-zA-Z]*)", quantity)
    if not parts:
        raise ValueError(f"unsupported quantity {quantity!r}")
    return int(Fraction(parts[1]) * SUFFIXES[parts[2]] * 1000)


def requests(pod: Object) -> Counter[str]:
    """In thousandths: the containers' sum, or the largest init container if that is more."""
    def of(container: Object) -> Counter[str]:
        return Counter({name: milli(size) for name, size in container["resources"].get("requests", {}).items()})

    total = sum(map(of, pod["spec"]["containers"]), Counter(pods=1000))
    for container in pod["spec"].get("initContainers", []):
        total |= of(container)
    return total


def labels_of(obj: Object) -> Labels:
    return dict(obj["metadata"].get("labels", {}))


def selects(selector: Object, labels: Labels) -> bool:
    def holds(rule: Object) -> bool:
        present, listed = rule["key"] in labels, labels.get(rule["key"]) in rule.get("values", [])
        return {"In": listed, "NotIn": not listed, "Exists": present, "DoesNotExist": not present}[rule["operator"]]

    return (selector.get("matchLabels", {}).items() <= labels.items()
            and all(map(holds, selector.get("matchExpressions", []))))


def admits(node_selector: Object | None, node: Object) -> bool:
    """Whether the node meets any of the terms. No selector admits every node."""
    fields = {"metadata.name": node["metadata"]["name"]}
    return not node_selector or any(
        selects(term, labels_of(node)) and selects({"matchExpressions": term.get("matchFields", [])}, fields)
        for term in node_selector["nodeSelectorTerms"])


def wants(pod: Object, node: Object) -> bool:
    """Whether the node meets the pod's node selector and required node affinity."""
    required = pod["spec"].get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED)
    return pod["spec"].get("nodeSelector", {}).items() <= labels_of(node).items() and admits(required, node)


def tolerates(pod: Object, node: Object) -> bool:
    def covers(toleration: Object, taint: Object) -> bool:
        return (toleration.get("effect") in (None, taint["effect"]) and toleration.get("key") in (None, taint["key"])
                and (toleration.get("operator") == "Exists" or toleration.get("value") == taint.get("value")))

    return all(any(covers(toleration, taint) for toleration in pod["spec"].get("tolerations", []))
               for taint in node["spec"].get("taints", []) if taint["effect"] != "PreferNoSchedule")
