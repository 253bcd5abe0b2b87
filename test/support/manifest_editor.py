"""Does to manifests what the words of a remedy say, as an operator would. It refuses what would do harm."""

import copy
import re

from objects import a_pod, labelled, owned
from placement_rules import containers_of, labels_of, name_of, namespace_of, of_kind, request_of, required, thousandths
from random_clusters import (ARCH, CORDON, GOING_AWAY, HOST, PASSING, REQUIRED, a_bound_claim, an_object, pinned_to,
                             selecting)

NEW_NODE = "new"
WORDINGS = {}


def worded(pattern):
    def register(method):
        WORDINGS[method.__name__] = re.compile(pattern)
        return method
    return register


def requirement(text):
    """From kubectl's way to write one."""
    if found := re.fullmatch(r"(\S+) (in|notin) \((.*)\)", text):
        return {"key": found[1], "operator": "In" if found[2] == "in" else "NotIn", "values": found[3].split(",")}
    if found := re.fullmatch(r"([^!=]+)(!?)=(.*)", text):
        return {"key": found[1], "operator": "NotIn" if found[2] else "In", "values": [found[3]]}
    return {"key": text, "operator": "Exists", "values": []}


def taint(text):
    key, value, effect = re.fullmatch(r"([^=:]+)=?(.*):(\w+)", text).groups()
    return {"key": key, **({"value": value} if value else {}), "effect": effect}


def is_going_away(node):
    return any(each["key"] in GOING_AWAY for each in node["spec"]["taints"])


class ManifestEditor:
    def __init__(self, objects):
        self.objects = copy.deepcopy(objects)
        self.pod = of_kind(self.objects, "Pod")["subject"]
        self.spec = self.pod["spec"]
        self.moves = []  # Each pod that is off its node, with that node and the one that it is to go to.

    def carry_out(self, change):
        """Returns the name of the wording."""
        for name, pattern in WORDINGS.items():
            if found := pattern.fullmatch(change):
                getattr(self, name)(*found.groups())
                return name
        raise AssertionError(f"unknown wording: {change}")

    def node(self, name):
        node = of_kind(self.objects, "Node")[name]
        assert not is_going_away(node), f"{name} is going away"
        return node

    def replace(self, *objects):
        keys = [(each["kind"], name_of(each)) for each in objects]
        self.objects = [each for each in self.objects if (each["kind"], name_of(each)) not in keys] + list(objects)

    def amounts(self, container, resource):
        """Where the container has the resource. With no container named, the pod gets just one for all its cpu."""
        if container is None and resource == "cpu":
            self.spec["containers"][0]["resources"]["requests"]["cpu"] = f"{request_of(self.pod, 'cpu')}m"
            self.spec["containers"][1:] = self.spec["initContainers"] = []
        resources = next(each for each in containers_of(self.pod) if each["name"] == (container or "main"))["resources"]
        return resources["limits" if "/" in resource else "requests"]

    @worded(r"request (.*), for (\S+) in all")
    def request_less(self, cuts, total):
        for cut in re.split(", | and ", cuts):
            amount, resource, container = re.fullmatch(r"(\S+) (\S+) less(?: in the container (\S+))?", cut).groups()
            resource = "cpu" if resource == "CPU" else resource
            amounts = self.amounts(container, resource)
            left = thousandths(amounts[resource]) - thousandths(amount)
            assert left > 0, f"{container} cannot give up that much"
            amounts[resource] = f"{left}m" if resource == "cpu" else str(left // 1000)
        assert 0 <= request_of(self.pod, resource) - thousandths(total) <= thousandths(total) // 100, "wrong total"

    @worded(r"move (\S+)/(\S+) off (\S+) to (\S+)")
    def move(self, namespace, name, origin, destination):
        pod = of_kind(self.objects, "Pod")[name]
        assert (namespace_of(pod), pod["spec"].pop("nodeName")) == (namespace, origin)
        assert "ownerReferences" not in pod["metadata"], "a DaemonSet's pod stays"
        assert labels_of(self.node(destination))[ARCH] == labels_of(of_kind(self.objects, "Node")[origin])[ARCH]
        budget = of_kind(self.objects, "PodDisruptionBudget").get(labels_of(pod)["app"])
        if budget and namespace == "default":
            budget["status"]["disruptionsAllowed"] -= 1
            assert budget["status"]["disruptionsAllowed"] >= 0, "its budget is spent"
        self.objects.remove(pod)
        self.moves.append((pod, origin, destination))

    @worded(r"add a node like (\S+)")
    def add_node(self, original):
        node = copy.deepcopy(of_kind(self.objects, "Node")[original])
        node["metadata"]["name"] = node["metadata"]["labels"][HOST] = NEW_NODE
        node["spec"] = {"taints": [each for each in node["spec"]["taints"]
                                   if each["key"] not in [CORDON, *GOING_AWAY, *PASSING]]}
        for pod in of_kind(self.objects, "Pod").values():
            if pod["spec"].get("nodeName") == original and "ownerReferences" in pod["metadata"]:
                spec = {**pod["spec"], "nodeName": NEW_NODE, "affinity": pinned_to(NEW_NODE)}
                twin = labelled({**a_pod(f"{name_of(pod)}-twin"), "spec": spec}, **labels_of(pod))
                self.objects.append(owned(twin, "DaemonSet", name_of(pod)))
        self.objects.append(node)

    @worded(r"tolerate the taint (\S+)")
    def tolerate(self, text):
        assert taint(text)["key"] not in [ARCH, CORDON, *GOING_AWAY, *PASSING]
        self.spec.setdefault("tolerations", []).append(taint(text))

    @worded(r"remove the taint (\S+) from (\S+)")
    def untaint(self, text, node):
        assert taint(text)["key"] not in [ARCH, CORDON, *PASSING]
        self.node(node)["spec"]["taints"].remove(taint(text))

    @worded(r"repair (\S+), so that it loses the taint (node.kubernetes.io/\S+)")
    def repair(self, node, text):
        assert taint(text)["key"] in PASSING
        self.node(node)["spec"]["taints"].remove(taint(text))

    @worded(r"wait for (\S+) to start, so that it loses the taint (\S+)")
    def wait(self, node, text):
        self.repair(node, text)

    @worded(r"uncordon (\S+)")
    def uncordon(self, node):
        spec = self.node(node)["spec"]
        del spec["unschedulable"]
        spec["taints"].remove({"key": CORDON, "effect": "NoSchedule"})

    @worded(r"label (\S+) with (\S+)=(\S+)")
    def label(self, node, key, value):
        assert "kubernetes.io/" not in key
        labels_of(self.node(node))[key] = value

    @worded(r"remove the label (\S+) from (\S+)")
    def unlabel(self, key, node):
        assert "kubernetes.io/" not in key
        del labels_of(self.node(node))[key]

    @worded(r"drop (\S+)=(\S+) from the pod's nodeSelector")
    def drop_from_selector(self, key, value):
        assert key != ARCH and self.spec["nodeSelector"].pop(key) == value

    @worded(r"drop (.*) from the pod's node affinity")
    def drop_from_affinity(self, text):
        term, = self.spec["affinity"].pop("nodeAffinity")[REQUIRED]["nodeSelectorTerms"]
        assert term == {"matchExpressions": [requirement(text)]}

    @worded(r"correct (\S+)=(\S+) to (\S+)=(\S+) in the pod's nodeSelector")
    def correct_selector(self, key, value, meant_key, meant_value):
        self.drop_from_selector(key, value)
        self.spec["nodeSelector"][meant_key] = meant_value

    @worded(r"correct (.*) to (.*) in the pod's node affinity")
    def correct_affinity(self, typed, meant):
        expressions = required(self.pod, "nodeAffinity")["nodeSelectorTerms"][0]["matchExpressions"]
        expressions[expressions.index(requirement(typed))] = requirement(meant)

    @worded(r"correct the resource (\S+) to (\S+)")
    def correct_resource(self, typed, meant):
        limits = self.amounts(None, typed)
        limits[meant] = limits.pop(typed)

    @worded(r"correct (\w+): (\S+) to (\S+)(?: in the container (\S+))?")
    def correct_unit(self, resource, typed, meant, container):
        amounts = self.amounts(container, resource)
        assert thousandths(amounts[resource]) == thousandths(typed)
        amounts[resource] = meant

    @worded(r"set the pod's schedulerName to (\S+)")
    def set_scheduler(self, name):
        self.spec["schedulerName"] = name

    @worded(r"remove the scheduling gate ([^/ ]+)")
    def remove_gate(self, name):
        self.spec["schedulingGates"].remove({"name": name})

    @worded(r"do without host port (\d+)/TCP")
    def drop_port(self, port):
        self.spec["containers"][0]["ports"] = [each for each in self.spec["containers"][0]["ports"]
                                               if each["hostPort"] != int(port)]

    def prefer(self, kind, app):
        term, = self.spec["affinity"][kind].pop(REQUIRED)
        assert term["labelSelector"]["matchLabels"] == {"app": app}
        self.spec["affinity"][kind][REQUIRED.replace("required", "preferred")] = [
            {"weight": 100, "podAffinityTerm": term}]

    @worded(r"make the affinity to app=(\S+) preferred")
    def prefer_affinity(self, app):
        self.prefer("podAffinity", app)

    @worded(r"make the anti-affinity to app=(\S+) preferred")
    def prefer_anti_affinity(self, app):
        self.prefer("podAntiAffinity", app)

    @worded(r"run a pod with app=(\S+) on (\S+)")
    def run_pod(self, app, node):
        self.objects.append(labelled(a_pod("company", nodeName=name_of(self.node(node))), app=app))
        self.objects[-1]["spec"]["containers"][0]["resources"]["requests"]["memory"] = "0"

    def constraint(self, key):
        return next(each for each in self.spec["topologySpreadConstraints"] if each["topologyKey"] == key)

    @worded(r"raise maxSkew to (\d+) for (\S+)")
    def raise_skew(self, skew, key):
        self.constraint(key)["maxSkew"] = int(skew)

    @worded(r"spread by (\S+) with ScheduleAnyway")
    def soften_spread(self, key):
        self.constraint(key)["whenUnsatisfiable"] = "ScheduleAnyway"
        del self.constraint(key)["minDomains"]

    @worded(r"create the claim (\S+), and have it bound")
    def create_claim(self, name):
        self.objects += a_bound_claim(name)

    @worded(r"have the claim (\S+) bound to a volume")
    def bind_claim(self, name):
        self.replace(*a_bound_claim(name))

    @worded(r"move the data of the claim (\S+) to a volume that (\S+) can reach")
    def move_data(self, name, node):
        self.replace(*a_bound_claim(name, nodeAffinity={"required": selecting(HOST, "In", node)}))

    @worded(r"create the StorageClass (\S+), with a provisioner")
    def create_class(self, name):
        self.objects.append(an_object("StorageClass", name, "storage.k8s.io/v1", provisioner="disks",
                                      volumeBindingMode="WaitForFirstConsumer"))

    @worded(r"add a volume of (\S+) and the class (\S+) for (\S+)")
    def add_volume(self, size, storage_class, node):
        spec = {"capacity": {"storage": size}, "storageClassName": storage_class,
                "nodeAffinity": {"required": selecting(HOST, "In", node)}}
        self.objects.append(an_object("PersistentVolume", "added", spec=spec, status={"phase": "Available"}))

    @worded(r"install the CSI driver (\S+) on (\S+)")
    def install_driver(self, driver, node):
        self.objects.append(an_object("CSINode", name_of(self.node(node)), "storage.k8s.io/v1",
                                      spec={"drivers": [{"name": driver, "nodeID": node}]}))

    @worded(r"run a kubelet with (\S+) on (\S+)")
    def declare_feature(self, feature, node):
        self.node(node)["status"]["declaredFeatures"] = [feature]
