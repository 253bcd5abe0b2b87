"""Objects of every watched kind at any size, and files of them."""

import functools
import json
import re

from claims import DEVICES, DISK, HOSTNAME, STORAGE, a_class, a_host, a_volume_claim, an_object, mounting, with_metadata
from control_plane import CLUSTER_SCOPED
from mock_server import encoded
from objects import a_gang, a_pod, a_workload, annotated, labelled

DRIVER, GANG = "gpu.example.com", "scheduling.x-k8s.io/pod-group"
# With these gates, every kind is watched.
FLAGS = ["--feature-gates=GenericWorkload=true,DRADeviceTaints=true,DRADeviceTaintRules=true"]

# Many small values take far more memory to parse than one long text does.
ENVIRONMENT = [{"name": f"VARIABLE_{number}", "value": f"value-{number}"} for number in range(4000)]
ATTRIBUTES = {f"attribute{number}": {"string": f"value-{number}"} for number in range(32)}


@functools.cache
def filler(size):
    return "x" * size


def padded(target, size):
    """With an annotation that brings its JSON to `size` bytes, or up to 1 KiB less."""
    def with_filler(text):
        return with_metadata(target, {"annotations": {**target["metadata"].get("annotations", {}), "filler": text}})
    return with_filler(filler((size - len(encoded(with_filler("")))) // 1024 * 1024))


def one_of_each_kind(name, size, has_many_values=False):
    """All have this name. The first is a pending pod, which needs most of the others, and fits only their node."""
    only_there = {"nodeSelectorTerms": [{"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [name]}]}]}
    pod = labelled(mounting(name, resourceClaims=[{"name": "gpu", "resourceClaimName": name}]), app=name)
    if has_many_values:
        pod["spec"]["containers"][0]["env"] = ENVIRONMENT
        pod["spec"]["schedulingGroup"] = {"podGroupName": name}
    else:
        pod["metadata"]["labels"][GANG] = name
    devices = [{"name": f"gpu-{number}", "attributes": ATTRIBUTES} for number in range(128 if has_many_values else 1)]
    # A claim that is reserved for the pod and for another needs no write.
    consumers = [{"resource": "pods", "name": each, "uid": f"Pod-{each}"} for each in (name, f"{name}-done")]
    controller = a_workload("ReplicationController", name, a_pod(name), replicas=0, selector={"app": name})
    objects = [
        {**pod, "status": {"phase": "Pending"}},
        {**labelled(a_pod(f"{name}-done", nodeName=name), **{GANG: "earlier"}), "status": {"phase": "Succeeded"}},
        a_host(name),
        an_object("v1", "Namespace", name),
        an_object("v1", "Service", name, spec={"selector": {"app": name}}),
        {**controller, "apiVersion": "v1"},
        a_workload("ReplicaSet", name, a_pod(name), replicas=0),
        a_workload("StatefulSet", name, a_pod(name), replicas=0),
        an_object("policy/v1", "PodDisruptionBudget", name, spec={"selector": {"matchLabels": {"app": name}}},
                  status={"disruptionsAllowed": 1}),
        annotated({**a_volume_claim(name, name, volumeName=name), "status": {"phase": "Bound"}},
                  **{"pv.kubernetes.io/bind-completed": "yes"}),
        an_object("v1", "PersistentVolume", name, status={"phase": "Bound"}, spec={
            "storageClassName": name, "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
            "csi": {"driver": DISK, "volumeHandle": name}, "nodeAffinity": {"required": only_there},
            "claimRef": {"namespace": "default", "name": name}}),
        a_class(name, DISK),
        an_object(STORAGE, "CSINode", name, spec={"drivers": [{"name": DISK, "nodeID": name}]}),
        an_object(STORAGE, "CSIDriver", name, spec={"storageCapacity": True}),
        an_object(STORAGE, "CSIStorageCapacity", name, storageClassName=name, capacity="1Ti",
                  nodeTopology={"matchLabels": {HOSTNAME: name}}),
        an_object(STORAGE, "VolumeAttachment", name,
                  spec={"attacher": DISK, "nodeName": name, "source": {"persistentVolumeName": name}}),
        an_object(DEVICES, "DeviceClass", name, spec={}),
        an_object(DEVICES, "ResourceSlice", name, spec={
            "driver": DRIVER, "nodeName": name, "pool": {"name": name, "generation": 1, "resourceSliceCount": 1},
            "devices": devices}),
        an_object(DEVICES, "ResourceClaim", name,
                  spec={"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": name}}]}},
                  status={"reservedFor": consumers, "allocation": {
                      "devices": {"results": [{"request": "gpu", "driver": DRIVER, "pool": name, "device": "gpu-0"}]},
                      "nodeSelector": only_there}}),
        an_object("resource.k8s.io/v1beta2", "DeviceTaintRule", name, spec={
            "deviceSelector": {"driver": "other.example.com"}, "taint": {"key": "hot", "effect": "NoSchedule"}}),
        an_object("scheduling.k8s.io/v1alpha2", "PodGroup", name, spec={"schedulingPolicy": {"gang": {"minCount": 1}}}),
        a_gang(name, 1),
    ]
    for each in objects:
        metadata = each["metadata"]
        metadata.update(uid=f"{each['kind']}-{metadata['name']}", resourceVersion="1",
                        **({} if each["kind"] in CLUSTER_SCOPED else {"namespace": "default"}))
    return [padded(each, size) for each in objects]


def write_json(path, objects):
    with open(path, "wb") as file:
        file.write(b'{"apiVersion":"v1","kind":"List","items":[\n')
        file.writelines(b",\n" * bool(number) + encoded(each) for number, each in enumerate(objects))
        file.write(b"]}\n")


def yaml_lines(value, first, rest):
    """In block style, as kubectl writes it. `first` begins the first line, and `rest` the others."""
    if isinstance(value, dict) and value:
        for key, member in value.items():
            if isinstance(member, (dict, list)) and member:
                yield f"{first}{key}:\n"
                deeper = rest + "  " * isinstance(member, dict)
                yield from yaml_lines(member, deeper, deeper)
            else:
                yield from yaml_lines(member, f"{first}{key}: ", rest)
            first = rest
    elif isinstance(value, list) and value:
        for each in value:
            yield from yaml_lines(each, f"{first}- ", f"{rest}  ")
            first = rest
    else:
        is_plain = isinstance(value, str) and re.match("[A-Za-z]", value) and value != "yes"
        yield f"{first}{value if is_plain else json.dumps(value)}\n"


def write_yaml(path, objects):
    with open(path, "w") as file:
        file.writelines(yaml_lines({"apiVersion": "v1", "items": objects, "kind": "List"}, "", ""))
