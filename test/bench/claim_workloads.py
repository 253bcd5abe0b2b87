"""The workloads in which every pod has a claim of its own, to a volume or to a device."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import builders
from builders import ZONE, ZONES, Workload, node_name, require_room, resource
from control_plane import Object

STORAGE, DEVICES = "storage.k8s.io/v1", "resource.k8s.io/v1"
IN_DEFAULT = {"namespace": "default"}

DISK_DRIVER = "disk.csi.example.com"
DISK_ZONE = f"topology.{DISK_DRIVER}/zone"
ATTACH_LIMITS = (25, 39)  # They differ, so that spreading the pods evenly does not keep them by chance.

GPU_DRIVER = "gpu.example.com"
GPU_MODELS = ("a100", "h100")
GPUS_PER_NODE = 8


def _zone(node: int) -> str:
    return ZONES[node % len(ZONES)]


def _attach_limit(node: int) -> int:
    return ATTACH_LIMITS[node % len(ATTACH_LIMITS)]


def _csi_node(node: int) -> Object:
    driver = {"name": DISK_DRIVER, "nodeID": f"i-{node:017x}", "topologyKeys": [DISK_ZONE],
              "allocatable": {"count": _attach_limit(node)}}
    return resource(STORAGE, "CSINode", node_name(node), spec={"drivers": [driver]})


def _bound_pair(index: int, zone: str) -> Iterator[Object]:
    """A volume and its claim, as a provisioner and the volume controller leave them."""
    volume, claim, size = f"pv-{index:07}", f"data-{index:07}", {"storage": "10Gi"}
    common = {"storageClassName": "disk", "accessModes": ["ReadWriteOnce"], "volumeMode": "Filesystem"}
    term = {"matchExpressions": [{"key": DISK_ZONE, "operator": "In", "values": [zone]}]}
    provisioned = {"annotations": {"pv.kubernetes.io/provisioned-by": DISK_DRIVER}}
    yield resource("v1", "PersistentVolume", volume, provisioned, status={"phase": "Bound"}, spec={
        **common, "capacity": size, "persistentVolumeReclaimPolicy": "Delete",
        "csi": {"driver": DISK_DRIVER, "volumeHandle": f"vol-{index:017x}", "fsType": "ext4"},
        "claimRef": {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "name": claim, **IN_DEFAULT},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}})
    bound = {"annotations": {"pv.kubernetes.io/bind-completed": "yes", "pv.kubernetes.io/bound-by-controller": "yes"}}
    yield resource("v1", "PersistentVolumeClaim", claim, IN_DEFAULT | bound, status={"phase": "Bound"},
                   spec={**common, "resources": {"requests": size}, "volumeName": volume})


def volumes(nodes: int, pods: int) -> Workload:
    """Each pod's claim is bound to a CSI volume in one of three zones. No zone has more volumes than it can attach."""
    require_room(pods, sum(map(_attach_limit, range(nodes))))

    def support() -> Iterator[Object]:
        yield resource(STORAGE, "CSIDriver", DISK_DRIVER, spec={"attachRequired": True})
        yield resource(STORAGE, "StorageClass", "disk", provisioner=DISK_DRIVER,
                       volumeBindingMode="WaitForFirstConsumer")
        yield from map(_csi_node, range(nodes))
        slots = (node for slot in range(max(ATTACH_LIMITS)) for node in range(nodes) if slot < _attach_limit(node))
        for index, node in enumerate(islice(slots, pods)):
            yield from _bound_pair(index, _zone(node))

    return Workload(
        support=support(),
        nodes=(builders.node(node_name(i), {ZONE: _zone(i), DISK_ZONE: _zone(i)}) for i in range(nodes)),
        pending=(builders.pod(f"pod-{i:07}", spec={
            "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": f"data-{i:07}"}}]})
            for i in range(pods)))


def _model(node: int) -> str:
    return GPU_MODELS[node % len(GPU_MODELS)]


def _selectors(*expressions: str) -> Object:
    return {"selectors": [{"cel": {"expression": text}} for text in expressions]}


def _slice(node: int) -> Object:
    name = node_name(node)
    return resource(DEVICES, "ResourceSlice", f"{name}-gpus", spec={
        "driver": GPU_DRIVER, "nodeName": name, "pool": {"name": name, "generation": 1, "resourceSliceCount": 1},
        "devices": [{"name": f"gpu-{i}", "capacity": {"memory": {"value": "80Gi"}}, "attributes": {
            "type": {"string": "gpu"}, "model": {"string": _model(node)}, "index": {"int": i},
            "uuid": {"string": builders.uid("GPU", f"{name}/{i}")}, "driverVersion": {"version": "1.2.3"}}}
            for i in range(GPUS_PER_NODE)]})


def _gpu_claim(index: int, model: str) -> Object:
    wanted = _selectors(f'device.attributes["{GPU_DRIVER}"].model == "{model}"',
                        f'device.capacity["{GPU_DRIVER}"].memory.compareTo(quantity("40Gi")) >= 0')
    request = {"deviceClassName": "gpu", "allocationMode": "ExactCount", "count": 1, **wanted}
    return resource(DEVICES, "ResourceClaim", f"gpu-{index:07}", IN_DEFAULT,
                    spec={"devices": {"requests": [{"name": "gpu", "exactly": request}]}})


def devices(nodes: int, pods: int) -> Workload:
    """Each pod's claim asks for one GPU of one of two models. No model is asked for more often than it exists."""
    require_room(pods, nodes * GPUS_PER_NODE)

    def support() -> Iterator[Object]:
        yield resource(DEVICES, "DeviceClass", "gpu", spec=_selectors(
            f'device.driver == "{GPU_DRIVER}" && device.attributes["{GPU_DRIVER}"].type == "gpu"'))
        yield from map(_slice, range(nodes))
        yield from (_gpu_claim(i, _model(i % nodes)) for i in range(pods))

    return Workload(
        support=support(),
        nodes=(builders.node(node_name(i)) for i in range(nodes)),
        pending=(builders.pod(f"pod-{i:07}", spec={
            "resourceClaims": [{"name": "gpu", "resourceClaimName": f"gpu-{i:07}"}]}) for i in range(pods)))
