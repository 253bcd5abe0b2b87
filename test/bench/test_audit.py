"""The audit has to catch each kind of wrong placement, and to pass the right one beside it."""

from __future__ import annotations

import unittest
from collections.abc import Sequence

import audit
from builders import node_name
from control_plane import Object
from workloads import WORKLOADS


def placed(pod: Object, node: int) -> Object:
    return {**pod, "spec": {**pod["spec"], "nodeName": node_name(node)}}


def verdict(workload_name: str, nodes: int, targets: Sequence[int]) -> str:
    """Binds the workload's pending pods to the nodes with these indexes."""
    workload = WORKLOADS[workload_name](nodes, len(targets))
    pods = [*workload.residents, *map(placed, workload.pending, targets)]
    return "\n".join(audit.Placements(workload.nodes, pods).violations())


class AuditTest(unittest.TestCase):
    def test_capacity(self) -> None:
        self.assertEqual(verdict("basic", 5, [1] * 40), "")
        self.assertIn("overcommitted", verdict("basic", 5, [1] * 41))
        self.assertIn("overcommitted", verdict("basic", 5, [0] * 40))  # A resident lives there.

    def test_unknown_node(self) -> None:
        self.assertIn("does not exist", verdict("basic", 5, [5]))

    def test_anti_affinity(self) -> None:
        self.assertEqual(verdict("anti-affinity", 5, [1, 2]), "")
        self.assertIn("anti-affinity", verdict("anti-affinity", 5, [1, 1]))
        self.assertIn("anti-affinity", verdict("anti-affinity", 5, [0, 1]))  # The resident is in another namespace.

    def test_affinity(self) -> None:
        self.assertEqual(verdict("affinity", 3, [0, 2]), "")
        pods = list(map(placed, WORKLOADS["affinity"](3, 2).pending, [0, 1]))
        three_zones = WORKLOADS["spread"](3, 2).nodes
        self.assertIn("breaks its affinity", "\n".join(audit.Placements(three_zones, pods).violations()))

    def test_spread(self) -> None:
        self.assertEqual(verdict("spread", 6, [0] * 5), "")
        self.assertIn("skew of 6", verdict("spread", 6, [0, 3] * 3))
        self.assertEqual(verdict("preferred-spread", 6, [0, 3] * 3), "")

    def test_node_rules(self) -> None:
        found = verdict("mixed", 30, [index % 30 for index in range(300)])
        self.assertIn("taints", found)
        self.assertIn("node affinity", found)

    def test_completeness(self) -> None:
        workload = WORKLOADS["preemption"](1, 1)
        residents, (urgent,) = list(workload.residents), workload.pending
        created = [*residents, urgent]
        self.assertEqual(list(audit.completeness(created, [residents[0], placed(urgent, 0)])), [])
        self.assertEqual(list(audit.completeness(created, created)), ["pod-0000000 is not bound"])
        self.assertEqual(list(audit.completeness(created, residents)), ["pod-0000000 was deleted"])
        self.assertEqual(list(audit.completeness(residents, residents[1:])), ["old-0000000 was deleted"])
