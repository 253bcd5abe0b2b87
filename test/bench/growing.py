"""Loads in which one thing grows tenfold while the pending pods stay the same. Each is a function of that size."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import builders
from builders import HOSTNAME, PREFERRED, REQUIRED, ZONE, ZONES, Labels, Workload, node_name, resource
from claim_workloads import DEVICES, IN_DEFAULT, STORAGE
from control_plane import Object

GANG_LABEL = "scheduling.x-k8s.io/pod-group"
PENDING = 2000


@dataclass(frozen=True)
class Load:
    title: str
    grows: str
    size: int  # The usual one.
    build: Callable[[int], Workload]
    pods: int = PENDING  # How many get a node.


def nodes(count: int, labels: Callable[[int], Labels] = lambda _: {}, cpu: str = "64") -> Iterator[Object]:
    for i in range(count):
        node = builders.node(node_name(i), {ZONE: ZONES[i % 3], **labels(i)}, cpu, "512Gi")
        node["status"]["allocatable"]["pods"] = "300"
        yield node


def _racks(count: int, size: int = 20) -> Iterator[Object]:
    return nodes(count, lambda i: {"rack": f"rack-{i // size}"})


def _in(key: str, *values: str) -> Object:
    return {"key": key, "operator": "In", "values": list(values)}


def _reach(key: str, value: str) -> Object:
    return {"nodeSelectorTerms": [{"matchExpressions": [_in(key, value)]}]}


def _pods(spec: Callable[[int], Object], count: int = PENDING,
          labels: Callable[[int], Labels] = lambda _: {}) -> Iterator[Object]:
    return (builders.pod(f"pod-{i:07}", labels(i), spec=spec(i)) for i in range(count))


def _placed(count: int, hosts: int, spec: Callable[[int], Object] = lambda _: {},
            labels: Callable[[int], Labels] = lambda _: {}) -> Iterator[Object]:
    return (builders.pod(f"old-{i:07}", labels(i), spec={**spec(i), "nodeName": node_name(i % hosts)})
            for i in range(count))


# -- Preemption and gangs ---------------------------------------------------------------------------------------------

def preemptors(hosts: int, each: int, count: int, support: Iterable[Object] = ()) -> Workload:
    """Full nodes, and important pods of as many applications, each spread over zones and alone on its host."""
    def important(i: int) -> Object:
        own = {"app": f"important-{i}"}
        return builders.pod(f"pod-{i:07}", own, "500m", spec={
            "priority": 100, "priorityClassName": "important", **builders.spread(own, ZONE, 1, hard=True),
            **builders.pod_affinity("podAntiAffinity", own, HOSTNAME, hard=True)})

    return Workload(nodes(hosts, cpu=f"{each * 100}m"), map(important, range(count)),
                    _placed(hosts * each, hosts, labels=lambda i: {"app": f"app-{i % 1000}"}),
                    [resource("scheduling.k8s.io/v1", "PriorityClass", "important", value=100), *support])


def _budgets(count: int) -> Workload:
    return preemptors(500, 20, 200, (
        resource("policy/v1", "PodDisruptionBudget", f"budget-{i}", IN_DEFAULT, status={"disruptionsAllowed": i % 3},
                 spec={"selector": {"matchLabels": {"app": f"app-{i}"}}}) for i in range(count)))


def hopeless_gangs(count: int, hosts: int = 1000) -> Workload:
    """Each wants 24 hosts of its own in a rack of 20."""
    def members() -> Iterator[Object]:
        for gang in range(count):
            own = {GANG_LABEL: f"gang-{gang}"}
            spec = builders.pod_affinity("podAntiAffinity", own, HOSTNAME, hard=True)
            yield from (builders.pod(f"gang-{gang}-{i}", own, spec=spec) for i in range(24))

    metadata = {**IN_DEFAULT, "annotations": {"usher/topology-key": "rack"}}
    return Workload(_racks(hosts), members(), support=[
        resource("scheduling.x-k8s.io/v1alpha1", "PodGroup", f"gang-{gang}", metadata, spec={"minMember": 24})
        for gang in range(count)])


def _small_gangs(hosts: int) -> Workload:
    metadata = {**IN_DEFAULT, "annotations": {"usher/topology-key": "rack"}}
    return Workload(_racks(hosts), _pods(lambda _: {}, labels=lambda i: {GANG_LABEL: f"gang-{i // 8}"}), support=[
        resource("scheduling.x-k8s.io/v1alpha1", "PodGroup", f"gang-{gang}", metadata, spec={"minMember": 8})
        for gang in range(PENDING // 8)])


# -- Nodes ------------------------------------------------------------------------------------------------------------

def _daemon_sets(hosts: int) -> Workload:
    def pinned(i: int) -> Object:
        term = {"matchFields": [_in("metadata.name", node_name(i % 500))]}
        return {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}}

    return Workload(nodes(hosts), _pods(pinned))


def _node_labels(count: int) -> Workload:
    features = {f"features.example.com/flag-{i}": "true" for i in range(count)}
    return Workload(nodes(5000, lambda _: features), _pods(lambda i: builders.node_affinity(HOSTNAME, [node_name(i)])))


def _tainted_pools(hosts: int) -> Workload:
    def tainted(i: int, node: Object) -> Object:
        return {**node, "spec": {"taints": [{"key": "team", "value": f"team-{i // 10}", "effect": "NoSchedule"}]}}

    return Workload(map(tainted, range(hosts), nodes(hosts)), _pods(lambda i: {
        "tolerations": [{"key": "team", "operator": "Equal", "value": f"team-{i % 50}", "effect": "NoSchedule"}]}))


def _host_ports(hosts: int) -> Workload:
    def with_port(number: int) -> Object:
        ports = [{"containerPort": 80, "hostPort": number}]
        return {"containers": [{"name": "main", "image": "pause", "ports": ports}]}

    return Workload(nodes(hosts), _pods(lambda i: with_port(20_000 + i)),
                    _placed(5 * hosts, hosts, lambda i: with_port(9000 + i // hosts)))


def _images(hosts: int) -> Workload:
    def with_images(i: int, node: Object) -> Object:
        node["status"]["images"] = [{"names": [f"shop/app-{(i * 7 + j) % 1000}:1"], "sizeBytes": 300 << 20}
                                    for j in range(30)]
        return node

    return Workload(map(with_images, range(hosts), nodes(hosts)),
                    _pods(lambda i: {"containers": [{"name": "main", "image": f"shop/app-{i % 1000}:1"}]}))


def _preferred_racks(hosts: int) -> Workload:
    return Workload(_racks(hosts), _pods(lambda i: {"affinity": {"nodeAffinity": {PREFERRED: [
        {"weight": 1 + i % 100, "preference": {"matchExpressions": [_in("rack", f"rack-{i % 23}")]}}]}}}))


# -- Other pods -------------------------------------------------------------------------------------------------------

def _parked(count: int) -> Workload:
    absent = builders.pod_affinity("podAffinity", {"app": "absent"}, HOSTNAME, hard=True)
    return Workload(nodes(1000), [*(builders.pod(f"parked-{i:07}", spec=absent) for i in range(count)),
                                  *_pods(lambda _: {}, 50_000)])


def _exclusive_pools(hosts: int) -> Workload:
    """A job's four pods keep a pool of four nodes to themselves, as those of a JobSet do."""
    def exclusive(job: int) -> Object:
        others = [{"key": "job", "operator": "Exists"}, {"key": "job", "operator": "NotIn", "values": [f"job-{job}"]}]
        return {"affinity": {
            kind: {REQUIRED: [{"labelSelector": {"matchExpressions": wanted}, "topologyKey": "pool",
                               "namespaceSelector": {}}]}
            for kind, wanted in (("podAffinity", [_in("job", f"job-{job}")]), ("podAntiAffinity", others))}}

    return Workload(nodes(hosts, lambda i: {"pool": f"pool-{i // 4}"}),
                    _pods(lambda i: exclusive(hosts + i // 4), 200, lambda i: {"job": f"job-{hosts + i // 4}"}),
                    _placed(hosts // 2, hosts, lambda i: exclusive(i // 4), lambda i: {"job": f"job-{i // 4}"}))


def _namespace_selectors(count: int) -> Workload:
    def apart(i: int) -> Object:
        term = {"labelSelector": {"matchLabels": {"app": f"app-{i}"}}, "topologyKey": HOSTNAME,
                "namespaceSelector": {"matchLabels": {"stage": "live"}}}
        return {"affinity": {"podAntiAffinity": {PREFERRED: [{"weight": 10, "podAffinityTerm": term}]}}}

    return Workload(nodes(1000), _pods(apart, labels=lambda i: {"app": f"app-{i}"}), support=(
        resource("v1", "Namespace", f"tenant-{i}", {"labels": {"stage": "live"}}) for i in range(count)))


def _services(count: int) -> Workload:
    pending = _pods(lambda _: {}, labels=lambda i: {"app": f"app-{i % 500}", "tier": "web"})
    return Workload(nodes(1000), pending, support=(
        resource("v1", "Service", f"app-{i}", IN_DEFAULT, spec={"selector": {"app": f"app-{i}", "tier": "web"}})
        for i in range(count)))


def _repelling_pods(count: int) -> Workload:
    def alone(app: int) -> Object:
        return builders.pod_affinity("podAntiAffinity", {"app": f"app-{app}"}, HOSTNAME, hard=True)

    return Workload(nodes(1000), _pods(lambda i: alone(i // 4), labels=lambda i: {"app": f"app-{i // 4}"}),
                    _placed(count, 1000, lambda i: alone(i // 5), lambda i: {"app": f"app-{i // 5}"}))


def _rack_spread(hosts: int) -> Workload:
    return Workload(_racks(hosts), _pods(lambda i: builders.spread({"app": f"app-{i % 100}"}, "rack", 1, hard=True),
                                         labels=lambda i: {"app": f"app-{i % 100}"}))


# -- Volumes and devices ----------------------------------------------------------------------------------------------

def _claimants(count: int) -> Iterator[Object]:
    return _pods(lambda i: {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": f"data-{i}"}}]}, count)


def _claims(count: int, provisioner: str) -> Iterator[Object]:
    yield resource(STORAGE, "StorageClass", "rack", provisioner=provisioner, volumeBindingMode="WaitForFirstConsumer")
    yield from (resource("v1", "PersistentVolumeClaim", f"data-{i}", IN_DEFAULT, spec={
        "storageClassName": "rack", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}})
        for i in range(count))


def _rack_volumes(hosts: int) -> Workload:
    volumes = (resource("v1", "PersistentVolume", f"pv-{i}", status={"phase": "Available"}, spec={
        "storageClassName": "rack", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
        "local": {"path": "/data"}, "nodeAffinity": {"required": _reach("rack", f"rack-{i // 20}")}})
        for i in range(hosts))
    return Workload(_racks(hosts), _claimants(200), support=[*_claims(200, "kubernetes.io/no-provisioner"), *volumes])


def _rack_capacities(hosts: int) -> Workload:
    driver = "rack.example.com"
    capacities = (resource(STORAGE, "CSIStorageCapacity", f"rack-{rack}", IN_DEFAULT, storageClassName="rack",
                           capacity="1Ti", nodeTopology={"matchLabels": {"rack": f"rack-{rack}"}})
                  for rack in range(hosts // 20))
    return Workload(_racks(hosts), _claimants(200), support=[
        resource(STORAGE, "CSIDriver", driver, spec={"storageCapacity": True}), *_claims(200, driver), *capacities])


def _rack_devices(hosts: int) -> Workload:
    """Each claim takes a device of its node and one of its rack."""
    def devices(driver: str, pool: str, reach: Object) -> Object:
        return resource(DEVICES, "ResourceSlice", pool, spec={
            "driver": driver, "pool": {"name": pool, "generation": 1, "resourceSliceCount": 1},
            "devices": [{"name": f"device-{i}"} for i in range(16)], **reach})

    def support() -> Iterator[Object]:
        for name in "gpu", "link":
            yield resource(DEVICES, "DeviceClass", name,
                           spec={"selectors": [{"cel": {"expression": f'device.driver == "{name}"'}}]})
        yield from (devices("gpu", node_name(i), {"nodeName": node_name(i)}) for i in range(hosts))
        yield from (devices("link", f"rack-{i}", {"nodeSelector": _reach("rack", f"rack-{i}")})
                    for i in range(hosts // 20))
        requests = [{"name": name, "exactly": {"deviceClassName": name}} for name in ("gpu", "link")]
        yield from (resource(DEVICES, "ResourceClaim", f"pair-{i}", IN_DEFAULT,
                             spec={"devices": {"requests": requests}})
                    for i in range(200))

    return Workload(_racks(hosts), support=support(), pending=_pods(
        lambda i: {"resourceClaims": [{"name": "pair", "resourceClaimName": f"pair-{i}"}]}, 200))


LOADS = [
    Load("preemptors that are spread, among 30,000 pods", "pods a node", 25,
         lambda each: preemptors(30_000 // each, each, 100), 100),
    Load("the same, at 20 pods a node", "nodes", 500, lambda hosts: preemptors(hosts, 20, 200), 200),
    Load("the same on 500 nodes, under budgets", "budgets", 100, _budgets, 200),
    Load("gangs of eight, each in one rack", "nodes", 500, _small_gangs),
    Load("pods of four DaemonSets", "nodes", 500, _daemon_sets),
    Load("pods that name their host by its label", "labels a node", 10, _node_labels),
    Load("pods that prefer a rack", "nodes", 500, _preferred_racks),
    Load("pods for tainted pools of ten", "nodes", 500, _tainted_pools),
    Load("pods with host ports of their own", "nodes", 500, _host_ports),
    Load("pods with 1,000 images", "nodes", 500, _images),
    Load("plain pods, behind some that wait for an affinity", "waiting pods", 1000, _parked, 50_000),
    Load("jobs with a pool to themselves", "nodes", 500, _exclusive_pools, 200),
    Load("terms that select namespaces", "namespaces", 500, _namespace_selectors),
    Load("pods that are spread by their Services", "Services", 500, _services),
    Load("pods that repel their like", "placed pods", 5000, _repelling_pods),
    Load("pods that are spread over racks", "nodes", 500, _rack_spread),
    Load("claims for the free volumes of a rack", "nodes", 500, _rack_volumes, 200),
    Load("claims to be provisioned in a rack", "nodes", 500, _rack_capacities, 200),
    Load("claims for a node's and a rack's devices", "nodes", 500, _rack_devices, 200),
]
