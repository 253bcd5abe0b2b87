"""The corners of volume binding, under profiles that have some of the volume plugins off."""

from __future__ import annotations

from corpus import Object

from . import volumes
from .scenario import HOST, PROBES, TERMINATING, ZONE, ZONES, Scenario, expression, name_of, node_selector
from .volumes import LIMITED, MEASURED, PLAIN, claim, late_class, use, volume

NO_PROVISIONER = "kubernetes.io/no-provisioner"
BETA_CLASS = "volume.beta.kubernetes.io/storage-class"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
DISABLED = [[], ["VolumeBinding"], [], ["VolumeRestrictions"], [], ["VolumeRestrictions", "NodeVolumeLimits"], [],
            ["VolumeRestrictions", "NodeVolumeLimits", "VolumeBinding"], ["VolumeZone"],
            ["VolumeRestrictions", "VolumeBinding", "VolumeZone"]]


def annotate(obj: Object, key: str, value: str) -> None:
    obj["metadata"].setdefault("annotations", {})[key] = value


def any_host(s: Scenario) -> str:
    node = s.pick(*s.nodes)
    return s.pick(name_of(node), *[node["metadata"]["labels"].get(HOST, "")] * 3)


def pin(s: Scenario, pv: Object) -> None:
    def term() -> Object:
        host = expression(HOST, "In", *dict.fromkeys(any_host(s) for _ in s.times(1, 2)))
        zone = expression(ZONE, "In", *s.some(ZONES, 1, 2))
        field = expression("metadata.name", s.pick("In", "NotIn"), s.any_node())
        return s.pick(*[{"matchExpressions": [host]}] * 4, *[{"matchExpressions": [zone]}] * 2,
                      {"matchExpressions": [host, zone]}, {"matchExpressions": [host | {"operator": "NotIn"}]},
                      {"matchFields": [field]}, {"matchFields": [field], "matchExpressions": [zone]}, {})

    pv["spec"]["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term() for _ in range(s.pick(1, 1, 1, 2))]}}


def stock(s: Scenario, storage_class: str, least: int, most: int) -> list[Object]:
    """Volumes of distinct sizes: among equals, kube-scheduler picks at random."""
    made = [volume(s, storage_class, f"{size}Gi") for size in s.some(range(1, 16), least, most)]
    for pv in made:
        pin(s, pv)
    return made


def pinned(s: Scenario, pod: Object) -> None:
    pvc, pv = volumes.bound_pair(s)
    pin(s, pv)
    use(pod, pvc)


def several(s: Scenario, pod: Object) -> None:
    storage_class = late_class(s, s.pick(NO_PROVISIONER, NO_PROVISIONER, NO_PROVISIONER, MEASURED))
    for pv in stock(s, storage_class, 5, 9):
        pv["metadata"]["labels"]["speed"] = s.pick("fast", "slow")
        pv["spec"]["accessModes"] += s.pick([], ["ReadWriteMany"])
    for size in s.some(range(1, 9), 2, 3):
        pvc = claim(s, storage_class, f"{size}Gi", s.pick(*["ReadWriteOnce"] * 4, "ReadWriteMany"))
        if s.chance(0.3):
            pvc["spec"]["selector"] = s.pick({"matchLabels": {"speed": "fast"}}, {},
                                             {"matchExpressions": [expression("speed", "NotIn", "fast")]})
        use(pod, pvc)


def with_attributes(s: Scenario, pod: Object) -> None:
    storage_class = late_class(s, NO_PROVISIONER)
    pvc = claim(s, storage_class)
    for obj in pvc, *stock(s, storage_class, 3, 5):
        obj["spec"] |= s.pick({}, {"volumeAttributesClassName": "gold"}, {"volumeAttributesClassName": "iron"})
    use(pod, pvc)


def by_beta_class(s: Scenario, pod: Object) -> None:
    classes = [late_class(s, NO_PROVISIONER), late_class(s, s.pick(NO_PROVISIONER, LIMITED))]
    pvc = claim(s, classes[0])
    del pvc["spec"]["storageClassName"]
    annotate(pvc, BETA_CLASS, s.pick(*classes, *classes, "", "immediate"))
    for pv in stock(s, classes[0], 3, 5):
        if s.chance(0.6):
            annotate(pv, BETA_CLASS, s.pick(*classes, ""))
    use(pod, pvc)


def twice(s: Scenario, pod: Object) -> None:
    """Never a claim that takes an existing volume: kube-scheduler 1.34.3 would reserve one for each mount."""
    pvc = claim(s, late_class(s, LIMITED)) if s.chance(0.5) else volumes.bound_pair(s, LIMITED)[0]
    use(pod, pvc)
    use(pod, pvc)


def selected(s: Scenario, pod: Object) -> None:
    topologies = [{"matchLabelExpressions": [{"key": ZONE, "values": s.some(ZONES, 1, 2)}]} for _ in s.times(0, 1)]
    storage_class = late_class(s, s.pick(PLAIN, PLAIN, MEASURED, NO_PROVISIONER), allowedTopologies=topologies)
    stock(s, storage_class, 0, 2)
    node = s.any_node()
    for _ in s.times(1, 2):
        pvc = claim(s, storage_class)
        annotate(pvc, SELECTED_NODE, s.pick(node, node, node, node, s.any_node(), "gone", ""))
        use(pod, pvc)
    s.pick(pinned, several, volumes.measured, volumes.dynamic)(s, pod)


def set_aside(s: Scenario, pod: Object) -> None:
    """One volume names the claim, though it may not suit it."""
    storage_class = late_class(s, s.pick(NO_PROVISIONER, NO_PROVISIONER, MEASURED))
    pvc = claim(s, storage_class, s.pick("1Gi", "6Gi"))
    pv = stock(s, storage_class, 2, 4)[0]
    uid = s.pick({}, {}, {"uid": pvc["metadata"]["uid"]}, {"uid": "an-earlier-claim"})
    pv["spec"]["claimRef"] = {"namespace": "default", "name": name_of(pvc), **uid}
    pv["spec"] |= s.pick({}, {}, {"accessModes": ["ReadOnlyMany"]}, {"volumeMode": "Block"},
                         {"storageClassName": "other"}, {"volumeAttributesClassName": "gold"})
    pv["status"]["phase"] = s.pick("Available", "Available", "Pending", "Bound", "Released")
    if s.chance(0.2):
        pv["metadata"] |= {"finalizers": ["kubernetes.io/pv-protection"], "deletionTimestamp": TERMINATING}
    if s.chance(0.3):
        pvc["spec"]["selector"] = {"matchLabels": {"speed": "fast"}}
    use(pod, pvc)


def short_of_room(s: Scenario, pod: Object) -> None:
    """Two claims that fail for different reasons, of which only the first is told."""
    volumes.measured(s, pod)
    storage_class = late_class(s, NO_PROVISIONER)
    volume(s, storage_class, "99Gi")["spec"]["nodeAffinity"] = {"required": node_selector(HOST, any_host(s))}
    use(pod, claim(s, storage_class, s.pick("1Gi", "60Gi")))


RECIPES = [pinned, several, several, with_attributes, by_beta_class, twice, selected, set_aside, set_aside,
           short_of_room, volumes.unusable, volumes.ephemeral]


def rename_hosts(s: Scenario) -> None:
    """A hostname label may be another node's name, be shared, or be no node's name."""
    for node in s.some(s.nodes, 0, 4):
        node["metadata"]["labels"][HOST] = s.pick(s.any_node(), f"host-{name_of(node)}", f"host-{name_of(node)}")


def build(s: Scenario) -> None:
    s.add_nodes(4, 7, unlabelled=s.pick(0.0, 0.2))
    rename_hosts(s)
    volumes.add_drivers(s)
    disabled = DISABLED[s.index % len(DISABLED)]
    if disabled:
        s.profile["plugins"] = {"multiPoint": {"disabled": [{"name": name} for name in disabled]}}
    for recipe in s.rng.sample(RECIPES, PROBES):
        pod = s.probe()
        recipe(s, pod)
        if disabled and s.chance(0.5):
            s.pick(volumes.unusable, volumes.unusable, volumes.zoned, volumes.ephemeral)(s, pod)
        elif s.chance(0.2):
            s.pick(pinned, volumes.attached)(s, pod)
        if s.chance(0.1):
            pod["spec"]["nodeSelector"] = {ZONE: s.pick(*ZONES)}
