"""The audit has to catch each kind of wrong placement, and to pass the right one beside it."""

from __future__ import annotations

import unittest
from collections.abc import Sequence

import audit
from builders import node_name
from claim_audit import Claims
from claim_workloads import GPU_DRIVER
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


class Outcome:
    """A workload with its pods on the nodes with these indexes, for a test to spoil."""

    def __init__(self, workload_name: str, nodes: int, targets: Sequence[int]) -> None:
        workload = WORKLOADS[workload_name](nodes, len(targets))
        self.nodes, self.others = list(workload.nodes), list(workload.support)
        self.pods = list(map(placed, workload.pending, targets))

    def of_kind(self, kind: str) -> list[Object]:
        return [each for each in self.others if each["kind"] == kind]

    def violations(self) -> list[str]:
        return list(Claims(self.nodes, self.pods, self.others).violations())


class VolumeAuditTest(unittest.TestCase):
    def test_node_affinity(self) -> None:
        self.assertEqual(Outcome("volumes", 6, [3, 1]).violations(), [])
        self.assertEqual(Outcome("volumes", 6, [3, 2]).violations(),
                         ["pod-0000001 is outside the node affinity of pv-0000001"])

    def test_attach_limit(self) -> None:
        self.assertEqual(Outcome("volumes", 4, [0, 1, 2, 0] * 12 + [0]).violations(), [])
        self.assertEqual(Outcome("volumes", 4, [3, 1, 2, 3] * 13).violations(), [])
        self.assertEqual(Outcome("volumes", 4, [0, 1, 2, 0] * 13).violations(),
                         ["node-000000 has 26 volumes of disk.csi.example.com, above its limit of 25"])

    def test_one_volume_in_two_claims(self) -> None:
        outcome = Outcome("volumes", 1, [0, 0])
        outcome.of_kind("PersistentVolumeClaim")[1]["spec"]["volumeName"] = "pv-0000000"
        self.assertEqual(outcome.violations(), ["pv-0000000 is given to data-0000000 and data-0000001",
                                                "pod-0000001 is bound, but data-0000001 has no volume of its own"])


def allocated(*choices: tuple[int, int]) -> Outcome:
    """`devices` on four nodes, in which each pod has the node and the GPU with these indexes."""
    outcome = Outcome("devices", 4, [node for node, _ in choices])
    for pod, claim, (node, gpu) in zip(outcome.pods, outcome.of_kind("ResourceClaim"), choices):
        result = {"request": "gpu", "driver": GPU_DRIVER, "pool": node_name(node), "device": f"gpu-{gpu}"}
        term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node_name(node)]}]}
        claim["status"] = {
            "allocation": {"devices": {"results": [result]}, "nodeSelector": {"nodeSelectorTerms": [term]}},
            "reservedFor": [{"resource": "pods", "name": pod["metadata"]["name"], "uid": pod["metadata"]["uid"]}]}
    return outcome


class DeviceAuditTest(unittest.TestCase):
    def assert_only(self, outcome: Outcome, ending: str) -> None:
        self.assertEqual([each[-len(ending):] for each in outcome.violations()], [ending])

    def test_one_device_in_two_claims(self) -> None:
        self.assertEqual(allocated((0, 0), (1, 0), (0, 1)).violations(), [])
        self.assert_only(allocated((0, 0), (1, 0), (0, 0)), "node-000000/gpu-0 is given to gpu-0000000 and gpu-0000002")

    def test_wrong_device(self) -> None:
        self.assert_only(allocated((1, 0)), "which it does not select")
        self.assert_only(allocated((0, 8)), "which does not exist")

    def test_pod_away_from_its_device(self) -> None:
        outcome = allocated((0, 0))
        outcome.pods = [placed(outcome.pods[0], 2)]
        self.assertEqual(outcome.violations(), [
            "pod-0000000 is outside the node selector of gpu-0000000",
            "gpu-0000000 has gpu.example.com/node-000000/gpu-0, which is not on node-000002"])

    def test_wrong_status(self) -> None:
        for spoil, ending in [
            (lambda status: status.clear(), "gpu-0000000 is not allocated"),
            (lambda status: status.pop("reservedFor"), "is not reserved for pod-0000000"),
            (lambda status: status["reservedFor"][0].update(uid="another"), "is not reserved for pod-0000000"),
            (lambda status: status["allocation"].pop("nodeSelector"), "that it is for node-000000 only"),
            (lambda status: status["allocation"]["devices"]["results"][0].update(request="nic"), "for gpu, not 1"),
        ]:
            with self.subTest(ending):
                outcome = allocated((0, 0))
                spoil(outcome.of_kind("ResourceClaim")[0]["status"])
                self.assert_only(outcome, ending)
