"""In-tree disks as volumes, inline and from provisioners, on nodes that do or do not list them as migrated."""

from __future__ import annotations

from typing import NamedTuple

from corpus import Object

from . import volumes
from .scenario import HOST, PROBES, REGION, ZONE, Scenario, expression, name_of
from .volumes import BETA_ZONE, mount, use

BETA_REGION = "failure-domain.beta.kubernetes.io/region"
MIGRATED = "storage.alpha.kubernetes.io/migrated-plugins"
ZONES = ["us-east-a", "us-east-b", "us-west-c"]


class Plugin(NamedTuple):
    source: str
    name: str
    driver: str
    zone_key: str


PLUGINS = [
    Plugin("awsElasticBlockStore", "kubernetes.io/aws-ebs", volumes.EBS, "topology.ebs.csi.aws.com/zone"),
    Plugin("gcePersistentDisk", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "topology.gke.io/zone"),
    Plugin("azureDisk", "kubernetes.io/azure-disk", "disk.csi.azure.com", "topology.disk.csi.azure.com/zone"),
    Plugin("cinder", "kubernetes.io/cinder", "cinder.csi.openstack.org", "topology.cinder.csi.openstack.org/zone"),
    Plugin("portworxVolume", "kubernetes.io/portworx-volume", "pxd.portworx.com", "topology.portworx.io/zone"),
]


def region_of(zone: str) -> str:
    return zone.rpartition("-")[0]


def any_disk(s: Scenario) -> str:
    """There are few names, so that one disk is often met in several forms."""
    return f"vol-{s.rng.randrange(5)}"


def source_of(s: Scenario, plugin: Plugin, disk: str) -> Object:
    if plugin.source == "awsElasticBlockStore":
        fields = {"volumeID": s.pick("", "aws://us-east-a/", "aws:///") + disk}
    elif plugin.source == "gcePersistentDisk":
        fields = {"pdName": disk}
    elif plugin.source == "azureDisk":
        fields = {"diskName": disk, "kind": "Managed",
                  "diskURI": f"/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/{disk}"}
    else:
        fields = {"volumeID": disk}
    return {plugin.source: {**fields, "readOnly": s.chance(0.7)}}


def place(s: Scenario, pv: Object, plugin: Plugin) -> None:
    zones = s.some(ZONES[:2], 1, 2) if s.chance(0.8) else ZONES[2:]
    labels = pv["metadata"]["labels"]
    for key in s.pick([], [], [ZONE], [BETA_ZONE], [ZONE, BETA_ZONE]):
        labels[key] = "__".join(zones if s.chance(0.8) else s.some(ZONES[:2], 1, 1))
    if s.chance(0.25):
        labels[s.pick(REGION, BETA_REGION)] = region_of(zones[0])

    def term() -> Object:
        values = {**dict.fromkeys([ZONE, BETA_ZONE, plugin.zone_key], s.some(ZONES, 1, 2)),
                  **dict.fromkeys([REGION, BETA_REGION], [region_of(zones[0])]),
                  HOST: [name_of(node) for node in s.some(s.nodes, 3, 5)]}
        return {"matchExpressions": [expression(key, "In", *values[key]) if s.chance(0.85) else s.pick(
            expression(key, "NotIn", *values[key]), expression(key, "Exists")) for key in s.some(list(values), 1, 2)]}

    if s.chance(0.55):
        pv["spec"]["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term() for _ in range(s.pick(1, 1, 2))]}}


def make_in_tree(s: Scenario, pv: Object, plugin: Plugin) -> None:
    del pv["spec"]["csi"]
    pv["spec"] |= source_of(s, plugin, any_disk(s))


def bound(s: Scenario, pod: Object, plugin: Plugin) -> None:
    pvc, pv = volumes.bound_pair(s)
    make_in_tree(s, pv, plugin)
    if s.chance(0.8):
        place(s, pv, plugin)
    use(pod, pvc)


def inline(s: Scenario, pod: Object, plugin: Plugin) -> None:
    mount(pod, **source_of(s, plugin, any_disk(s)))


def as_csi(s: Scenario, pod: Object, plugin: Plugin) -> None:
    pvc, pv = volumes.bound_pair(s, plugin.driver)
    prefix = f"projects/UNSPECIFIED/{s.pick('zones/UNSPECIFIED', 'zones/us-east-a', 'regions/us-east')}/disks/"
    pv["spec"]["csi"]["volumeHandle"] = (prefix if plugin.source == "gcePersistentDisk" else "") + any_disk(s)
    use(pod, pvc)


def provisioned(s: Scenario, pod: Object, plugin: Plugin) -> None:
    topologies = [{"matchLabelExpressions": [{"key": s.pick(ZONE, BETA_ZONE, plugin.zone_key), "values": [zone]}]}
                  for zone in s.some(ZONES, 0, 2)]
    use(pod, volumes.claim(s, volumes.late_class(s, plugin.name, allowedTopologies=topologies)))


def static(s: Scenario, pod: Object, plugin: Plugin) -> None:
    storage_class = volumes.late_class(s, "kubernetes.io/no-provisioner")
    pv = volumes.volume(s, storage_class, "1Gi")
    make_in_tree(s, pv, plugin)
    place(s, pv, plugin)
    use(pod, volumes.claim(s, storage_class))


def equip(s: Scenario, node: Object, plugins: list[Plugin]) -> None:
    name, labels, zone = name_of(node), node["metadata"]["labels"], s.pick(*ZONES)
    del labels[ZONE]
    topology = {**dict.fromkeys([ZONE, BETA_ZONE, *(plugin.zone_key for plugin in plugins)], zone),
                **dict.fromkeys([REGION, BETA_REGION], region_of(zone))}
    labels |= {key: value for key, value in topology.items() if s.chance(0.75)}
    if s.chance(0.9):
        drivers = [{"name": plugin.driver, "nodeID": name, "allocatable": {"count": s.pick(1, 2, 2, 3)}}
                   for plugin in plugins if s.chance(0.9)]
        csi_node = s.add("CSINode", name, spec={"drivers": drivers})
        if s.chance(0.75):
            csi_node["metadata"]["annotations"] = {MIGRATED: ",".join(each.name for each in plugins if s.chance(0.8))}
    for _ in s.times(0, 2):
        s.pick(bound, inline, inline, as_csi, provisioned)(s, s.bound_pod(name), s.pick(*plugins))
    if s.chance(0.2):
        plugin, pv = s.pick(*plugins), volumes.volume(s, "", "1Gi")
        make_in_tree(s, pv, plugin)
        s.add("VolumeAttachment", s.fresh_name("va"),
              spec={"attacher": plugin.driver, "nodeName": name, "source": {"persistentVolumeName": name_of(pv)}})


def build(s: Scenario) -> None:
    s.add_nodes(6, 8)
    plugins = list(dict.fromkeys([PLUGINS[s.index % len(PLUGINS)], *s.some(PLUGINS, 0, 1)]))
    for node in s.nodes:
        equip(s, node, plugins)
    if s.chance(0.3):
        s.profile["plugins"] = {"multiPoint": {"disabled": [{"name": "VolumeZone"}]}}
    for _ in range(PROBES):
        pod = s.probe()
        for _ in range(s.pick(1, 1, 2, 3)):
            s.pick(bound, bound, bound, inline, inline, as_csi, provisioned, static)(s, pod, s.pick(*plugins))
