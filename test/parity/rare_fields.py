"""Objects with the fields that the recorded cases lack, for test_decoders.py. Each has a uid for the stage."""

from builders import resource

GATES = ["ContainerRestartRules", "DRAConsumableCapacity", "DRAPartitionableDevices", "ImageVolume"]
DEVICES, STORAGE, HERE = "resource.k8s.io/v1", "storage.k8s.io/v1", {"namespace": "default"}
NOON = "2026-01-02T12:00:00Z"
SIZE = {"requests": {"storage": "1Gi"}}
SHARE = "5d3e8f9a-1b2c-4d5e-8f90-a1b2c3d4e5f6"
DISKS = {
    "azureDisk": {"diskName": "a", "diskURI": "/subscriptions/s/a", "kind": "Managed"},
    "cinder": {"volumeID": "c"},
    "portworxVolume": {"volumeID": "p"},
    "iscsi": {"targetPortal": "10.0.0.1:3260", "iqn": "iqn.2026-01.test:disk", "lun": 0, "readOnly": True},
    "rbd": {"monitors": ["m1", "m2"], "image": "i", "readOnly": True},
}
IN_RACK = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "rack", "operator": "In", "values": ["", "r"]}]}]}

POD = resource("v1", "Pod", "rare", {**HERE, "generateName": "rare-", "labels": {"empty": ""}}, spec={
    "activeDeadlineSeconds": 60, "hostUsers": False,
    "initContainers": [{"name": "init", "image": "init"}],
    "containers": [{
        "name": "main", "image": "main", "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        "restartPolicy": "Never",
        "restartPolicyRules": [{"action": "Restart", "exitCodes": {"operator": "In", "values": [1]}}]}],
    "resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "gpu"}],
    "topologySpreadConstraints": [
        {"maxSkew": 1, "minDomains": 3, "topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule"}],
    "volumes": [
        {"name": "data", "persistentVolumeClaim": {"claimName": "data", "readOnly": True}},
        {"name": "cache", "emptyDir": {"medium": "Memory"}},
        {"name": "logs", "hostPath": {"path": "/var/log"}},
        {"name": "model", "image": {"reference": "model:1"}},
        {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": SIZE}}}},
        *({"name": source.lower(), source: disk} for source, disk in DISKS.items())],
}, status={
    "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/1 «nodes»",
                    "observedGeneration": 1}],
    "initContainerStatuses": [{"name": "init", "image": "init", "imageID": "", "ready": False, "restartCount": 0}],
    "resourceClaimStatuses": [{"name": "gpu", "resourceClaimName": "rare-gpu"}],
})


def a_volume(source, disk):
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "name": "data", "resourceVersion": "1", **HERE}
    return resource("v1", "PersistentVolume", source.lower(), spec={
        source: disk, "accessModes": ["ReadWriteOnce"], "capacity": SIZE["requests"], "claimRef": claim})


def a_slice(name, devices, **reach):
    return resource(DEVICES, "ResourceSlice", name, spec={
        "driver": "gpu.example.com", "pool": {"name": name, "generation": 0, "resourceSliceCount": 1},
        "devices": devices, **reach})


DEVICE = {"driver": "gpu.example.com", "pool": "all", "device": "zero", "shareID": SHARE}
OBJECTS = [
    POD,
    resource("v1", "Pod", "gated", HERE,
             spec={"containers": [{"name": "main", "image": "main"}], "schedulingGates": [{"name": "later"}]}),
    resource("v1", "Node", "rare", spec={"taints": [{"key": "k", "effect": "NoExecute", "timeAdded": NOON}]},
             status={"conditions": [{"type": "Ready", "status": "False"}]}),
    *(a_volume(source, disk) for source, disk in DISKS.items()),
    resource(STORAGE, "CSINode", "rare", spec={"drivers": [{"name": "disk", "nodeID": "1", "topologyKeys": ["rack"]}]}),
    resource("policy/v1", "PodDisruptionBudget", "rare", HERE, status={"observedGeneration": 1},
             spec={"selector": {}, "unhealthyPodEvictionPolicy": "AlwaysAllow"}),
    a_slice("all", [{"name": "zero", "attributes": {"n": {"int": 0}, "b": {"bool": False}, "s": {"string": ""}}}],
            allNodes=True),
    a_slice("each", [{"name": "a", "allNodes": True}, {"name": "b", "nodeName": "rare"},
                     {"name": "c", "nodeSelector": IN_RACK}], perDeviceNodeSelection=True),
    resource(DEVICES, "ResourceClaim", "rare", HERE, spec={"devices": {
        "requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu"}}],
        "constraints": [{"distinctAttribute": "gpu.example.com/n"}]}}, status={
        "allocation": {"devices": {"results": [{"request": "gpu", **DEVICE}]}}, "devices": [DEVICE]}),
]
