"""The real API server sends random objects both as JSON and as protobuf, and usher has to read them alike."""

import contextlib
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import corpus
from control_plane import Cluster
from rare_fields import GATES, OBJECTS
from stage import Stage, apiserver_flags

COMPARE = Path(os.environ["USHER"]).parent / "test/compare_decoders"
CASES_OF_A_FAMILY = int(os.environ.get("SEEDS", 2))
KINDS = {
    "api/v1": "Pod Node Namespace Service ReplicationController PersistentVolume PersistentVolumeClaim",
    "apis/apps/v1": "ReplicaSet StatefulSet",
    "apis/policy/v1": "PodDisruptionBudget",
    "apis/storage.k8s.io/v1": "StorageClass CSINode CSIDriver CSIStorageCapacity VolumeAttachment",
    "apis/resource.k8s.io/v1": "DeviceClass ResourceSlice ResourceClaim",
}
# Kubernetes 1.34 does not have these.
OF_LATER_RELEASES = """
    Attribute.bools Attribute.ints Attribute.strings Attribute.versions CSIDriverSpec.preventPodSchedulingIfMissing
    Consumption.compatibilityGroups Device.nodeAllocatableResourceMappings Device.nodeAllocatableResources
    ExactRequest.derivedAttributes Mount.bindMountOptions NodeStatus.declaredFeatures PodGroupName.podGroupName
    PodSpec.schedulingGroup PodSpec.workloadRef PodStatus.allocatedResources PodStatus.resources
    SliceSpec.skipNodeOperations SubRequest.derivedAttributes WorkloadName.name
""".split()


def plural_of(kind):
    return kind.lower().replace("capacity", "capacitie").replace("class", "classe") + "s"


class Decoders(unittest.TestCase):
    def save(self, cluster, path, accept):
        file = self.folder / str(len(list(self.folder.iterdir())))
        with contextlib.closing(cluster.api.connect()) as connection:
            connection.request("GET", path, headers={**cluster.api.authorization, "Accept": accept})
            file.write_bytes(connection.getresponse().read())
        return file

    def lists(self, cluster, kinds):
        for api, names in KINDS.items():
            for kind in kinds.intersection(names.split()):
                path = f"/{api}/{plural_of(kind)}"
                yield from (kind, self.save(cluster, path, "application/json"),
                            self.save(cluster, path, "application/vnd.kubernetes.protobuf"))

    def test_both_forms_decode_alike_and_every_field_is_met(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        cases = [case for family in corpus.files(corpus.DEFAULT_FOLDER).keys() - {"large"}
                 for case in corpus.read(corpus.DEFAULT_FOLDER, [family])[:CASES_OF_A_FAMILY]]
        gates = sorted({*GATES, *(gate for case in cases for gate in corpus.gates_of(case))})
        arguments = []
        with Cluster(apiserver_flags(gates)) as cluster:
            stage = Stage(cluster.api)
            for objects in [*([*case["objects"], case["probes"][0]["pod"]] for case in cases), OBJECTS]:
                stage.load(objects)
                arguments += self.lists(cluster, {each["kind"] for each in objects})
        lines = subprocess.run([COMPARE, *arguments], stdout=subprocess.PIPE, text=True).stdout.splitlines()
        self.maxDiff = None
        self.assertEqual(lines, [f"unseen {name}" for name in sorted(OF_LATER_RELEASES)])
