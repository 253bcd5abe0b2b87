"""Judges final placements without trusting the scheduler. Every check yields one sentence a violation."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import rules
from builders import REQUIRED, is_hopeless
from control_plane import Object


def _name(obj: Object) -> str:
    return str(obj["metadata"]["name"])


def completeness(created: Iterable[Object], pods: list[Object]) -> Iterator[str]:
    """Every pod that can be bound is, and only residents that a pending pod outranks are gone."""
    before, after = list(created), {_name(pod): pod for pod in pods}
    top = max((pod["spec"]["priority"] for pod in before if "nodeName" not in pod["spec"]), default=0)
    for pod in before:
        now = after.get(_name(pod))
        if now is None:
            if "nodeName" not in pod["spec"] or pod["spec"]["priority"] >= top:
                yield f"{_name(pod)} was deleted"
        elif "nodeName" not in now["spec"] and not is_hopeless(pod):
            yield f"{_name(pod)} is not bound"


class Placements:
    def __init__(self, nodes: Iterable[Object], pods: Iterable[Object]) -> None:
        self._nodes = {_name(node): node for node in nodes}
        bound = [pod for pod in pods if "nodeName" in pod["spec"]]
        self._strays = [pod for pod in bound if pod["spec"]["nodeName"] not in self._nodes]
        self._pods = [pod for pod in bound if pod["spec"]["nodeName"] in self._nodes]

    def violations(self) -> Iterator[str]:
        yield from (f"{_name(pod)} is bound to a node that does not exist" for pod in self._strays)
        for check in (self._capacity, self._node_rules, self._anti_affinity, self._affinity, self._spread):
            yield from check()

    def _node(self, pod: Object) -> Object:
        return self._nodes[pod["spec"]["nodeName"]]

    def _domain(self, pod: Object, term: Object) -> str | None:
        return rules.labels_of(self._node(pod)).get(term["topologyKey"])

    def _matching(self, term: Object, owner: Object) -> list[Object]:
        namespaces = term.get("namespaces") or [owner["metadata"]["namespace"]]
        return [pod for pod in self._pods if pod["metadata"]["namespace"] in namespaces
                and rules.selects(term["labelSelector"], rules.labels_of(pod))]

    def _terms(self, kind: str) -> Iterable[tuple[Object, list[Object]]]:
        """Each distinct hard term of a kind, with the pods that carry it."""
        groups: dict[str, tuple[Object, list[Object]]] = {}
        for pod in self._pods:
            spec = pod["spec"]
            affinity = spec.get("affinity", {})
            terms = ([term for term in spec.get(kind, []) if term["whenUnsatisfiable"] == "DoNotSchedule"]
                     if kind == "topologySpreadConstraints" else affinity.get(kind, {}).get(REQUIRED, []))
            for term in terms:
                key = [term, pod["metadata"]["namespace"], spec.get("nodeSelector"), affinity.get("nodeAffinity")]
                groups.setdefault(json.dumps(key, sort_keys=True), (term, []))[1].append(pod)
        return groups.values()

    def _capacity(self) -> Iterator[str]:
        used: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for pod in self._pods:
            used[pod["spec"]["nodeName"]].update(rules.requests(pod))
        for node, amounts in used.items():
            for name, amount in amounts.items():
                allocatable = self._nodes[node]["status"]["allocatable"].get(name, "0")
                if amount > rules.milli(allocatable):
                    yield f"{node} is overcommitted: {amount / 1000:g} {name} of {allocatable}"

    def _node_rules(self) -> Iterator[str]:
        for pod in self._pods:
            if not rules.wants(pod, self._node(pod)):
                yield f"{_name(pod)} breaks its node selector or node affinity"
            if not rules.tolerates(pod, self._node(pod)):
                yield f"{_name(pod)} does not tolerate its node's taints"

    def _neighbours(self, kind: str) -> Iterator[tuple[Object, int, int]]:
        """For each pod and hard term: how many other matching pods are in its domain, and how many anywhere."""
        for term, owners in self._terms(kind):
            matching = self._matching(term, owners[0])
            names, counts = set(map(_name, matching)), Counter(self._domain(pod, term) for pod in matching)
            for pod in owners:
                domain, itself = self._domain(pod, term), _name(pod) in names
                yield pod, 0 if domain is None else counts[domain] - itself, len(matching) - itself

    def _anti_affinity(self) -> Iterator[str]:
        for pod, near, _ in self._neighbours("podAntiAffinity"):
            if near:
                yield f"{_name(pod)} breaks its anti-affinity"

    def _affinity(self) -> Iterator[str]:
        for pod, near, anywhere in self._neighbours("podAffinity"):
            if anywhere and not near:
                yield f"{_name(pod)} breaks its affinity"

    def _spread(self) -> Iterator[str]:
        """The final skew is bounded because all matching pods carry the constraint and none is deleted."""
        for term, owners in self._terms("topologySpreadConstraints"):
            eligible = {name: rules.labels_of(node).get(term["topologyKey"])
                        for name, node in self._nodes.items() if rules.wants(owners[0], node)}
            counts = Counter(eligible.get(pod["spec"]["nodeName"]) for pod in self._matching(term, owners[0]))
            sizes = [counts[domain] for domain in set(eligible.values()) - {None}] or [0]
            if (skew := max(sizes) - min(sizes)) > term["maxSkew"]:
                yield f"the pods like {_name(owners[0])} have a skew of {skew}, above {term['maxSkew']}"
            yield from (f"{_name(pod)} is on a node without {term['topologyKey']}"
                        for pod in owners if self._domain(pod, term) is None)
