"""Small clusters in which one pod, `subject`, is likely to be stuck, each time for other reasons."""

import copy
from random import Random

from objects import a_node, a_pod, in_namespace, labelled, offering, owned

HOST, ZONE, ARCH = "kubernetes.io/hostname", "topology.kubernetes.io/zone", "kubernetes.io/arch"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
GPU = "example.com/gpu"
CORDON = "node.kubernetes.io/unschedulable"
GOING_AWAY = ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "node.kubernetes.io/out-of-service",
              "aws-node-termination-handler/spot-itn", "node.cloudprovider.kubernetes.io/shutdown"]
PASSING = ["node.kubernetes.io/not-ready", "node.kubernetes.io/disk-pressure", "node.cilium.io/agent-not-ready"]
PROFILES = [{"schedulerName": "default-scheduler"},
            {"schedulerName": "packing", "pluginConfig": [
                {"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}]}]
APPS = ["web", "db", "cache"]


def an_object(kind, name, api="v1", **fields):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, **fields}


def selecting(key, operator, *values):
    return {"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}]}


def pinned_to(node):
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [
        {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]}}}


def a_bound_claim(name, **volume):
    claim = an_object("PersistentVolumeClaim", name, spec={"volumeName": f"{name}-volume"})
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    return [claim, an_object("PersistentVolume", f"{name}-volume", spec=volume)]


class Generator:
    def __init__(self, seed):
        self.roll = Random(seed)
        self.nodes, self.pods, self.others = [], [], []

    def one_in(self, count):
        return self.roll.randrange(count) == 0

    def add_pool(self, name):
        roll = self.roll
        labels = {"pool": name, "disk": roll.choice(["ssd", "rotating"]), ARCH: "arm64" if self.one_in(5) else "amd64"}
        keys = ["dedicated", "node.kubernetes.io/role", ARCH]
        key = roll.choice(keys)
        taints = [{"key": key, "value": labels[ARCH] if key == ARCH else name, "effect": "NoSchedule"}]
        taints = taints if self.one_in(3) else []
        cpu, more = roll.choice(["2", "4", "4", "8"]), {GPU: "2"} if self.one_in(3) else {}
        for number in range(roll.randint(1, 3)):
            node = offering(a_node(f"{name}{number}", cpu, taints=copy.deepcopy(taints)), more)
            state = roll.choice([None] * 12 + [CORDON] * 2 + PASSING + [roll.choice(GOING_AWAY)] * 2)
            if state:
                node["spec"]["taints"].append({"key": state, "effect": "NoSchedule"})
            if state == CORDON or (state in GOING_AWAY and self.one_in(2)):
                node["spec"]["unschedulable"] = True
            self.nodes.append(labelled(node, **labels, **{HOST: f"{name}{number}", ZONE: roll.choice("ab")}))

    def relation(self, kind, app):
        term = {"topologyKey": self.roll.choice([HOST, HOST, ZONE, "disk"]),
                "labelSelector": {"matchLabels": {"app": app}}}
        return {kind: {REQUIRED: [term]}}

    def spread(self, app):
        key = self.roll.choice([HOST, ZONE, ZONE, "rack"])
        return [{"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
                 "minDomains": self.roll.choice([1, 3]), "labelSelector": {"matchLabels": {"app": app}}}]

    def add_resident(self, node, cpu):
        roll, name, app = self.roll, f"p{len(self.pods)}", self.roll.choice(APPS)
        host, labels = node["metadata"]["name"], node["metadata"]["labels"]
        pod = labelled(a_pod(name, f"{cpu}m", nodeName=host), app=app)
        spec, container = pod["spec"], pod["spec"]["containers"][0]
        container["resources"]["requests"]["memory"] = f"{roll.choice([256, 512, 1024])}Mi"
        if self.one_in(2):
            spec["tolerations"] = [{"operator": "Exists"} if self.one_in(4) else {"key": "dedicated"}]
        sort = roll.randrange(20)
        if sort < 3:
            key = roll.choice(["pool", "disk"])
            spec["nodeSelector"] = {key: labels[key]}
        elif sort < 6:
            spec["affinity"] = self.relation("podAffinity" if sort == 3 else "podAntiAffinity", roll.choice(APPS))
        elif sort == 6:
            spec["topologySpreadConstraints"] = self.spread(app)
        elif sort == 7:
            container["ports"] = [{"containerPort": 80, "hostPort": 80}]
        elif sort == 8:
            spec["affinity"] = pinned_to(host)
            pod = owned(pod, "DaemonSet", name)
        elif sort < 11:
            spec["schedulerName"] = "packing" if sort == 9 else "elsewhere"
        elif sort == 11:
            spec["volumes"] = [{"name": "v", "persistentVolumeClaim": {"claimName": name}}]
            self.others += a_bound_claim(name, nodeAffinity={"required": selecting("disk", "In", labels["disk"])})
        elif sort == 12:
            pod = in_namespace(pod, "other")
        self.pods.append(pod)

    def fill(self, node):
        free = int(int(node["status"]["allocatable"]["cpu"]) * 1000 * self.roll.choice([0.4, 0.7, 0.9, 1]))
        for _ in range(6):
            cpu = self.roll.choice([250, 500, 500, 1000, 1500])
            if cpu <= free:
                free -= cpu
                self.add_resident(node, cpu)

    def give_claim(self, spec):
        spec["volumes"] = [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]
        wanted = {"storageClassName": "fast", "resources": {"requests": {"storage": "1Gi"}}}
        waiting = an_object("PersistentVolumeClaim", "data", spec=wanted)
        storage = "storage.k8s.io/v1"
        self.others += self.roll.choice([
            [], [waiting], [an_object("PersistentVolumeClaim", "data", spec={"storageClassName": ""})],
            [waiting, an_object("StorageClass", "fast", storage, provisioner="kubernetes.io/no-provisioner",
                                volumeBindingMode="WaitForFirstConsumer")],
            a_bound_claim("data", nodeAffinity={"required": selecting(ZONE, "In", "c")}),
            [*a_bound_claim("data", csi={"driver": "disks", "volumeHandle": "1"}),
             an_object("CSIDriver", "disks", storage, spec={"preventPodSchedulingIfMissing": True})]])

    def give_rule(self, pod):
        roll, spec = self.roll, pod["spec"]
        container, affinity = spec["containers"][0], spec.setdefault("affinity", {})
        requests, node = container["resources"]["requests"], roll.choice(self.nodes)["metadata"]
        sort = roll.randrange(18)
        if sort < 3:
            spec["nodeSelector"] = roll.choice([
                {"pool": node["labels"]["pool"]}, {"disk": "nvme"}, {"disk": "rotatnig"}, {"dsik": "ssd"},
                {ARCH: "arm64"}, {"pool": node["labels"]["pool"], "disk": "ssd"}])
        elif sort == 3:
            affinity["nodeAffinity"] = {REQUIRED: roll.choice([
                selecting("disk", "NotIn", "ssd", "rotating"), selecting("disk", "In", "SSD", "nvme"),
                selecting("fast", "Exists"), selecting(ZONE, "In", "b")])}
        elif sort < 7:
            affinity.update(self.relation("podAffinity", roll.choice(["db", "queue"])) if sort == 4
                            else self.relation("podAntiAffinity", roll.choice(APPS)))
        elif sort < 9:
            spec["topologySpreadConstraints"] = self.spread(pod["metadata"]["labels"]["app"])
        elif sort == 9:
            container["ports"] = [{"containerPort": 80, "hostPort": 80}]
            for other in self.pods[::3]:
                other["spec"]["containers"][0]["ports"] = container["ports"][:]
        elif sort == 10:
            spec["schedulingGates"] = [{"name": roll.choice(["review", "review", "example.com/quota"])}]
        elif sort == 11:
            container["resources"]["limits"] = {roll.choice([GPU, GPU + "s"]): roll.choice("13")}
        elif sort == 12:
            requests.update(roll.choice([{"cpu": "500"}, {"memory": "512Gi"}, {"memory": "7Gi"}]))
        elif sort == 13:
            spec["schedulerName"] = roll.choice(["pakcing", "elsewhere"])
        elif sort == 14:
            affinity.update(pinned_to(node["name"]))
        elif sort == 15 and self.one_in(2):
            spec.update(hostNetwork=True, hostUsers=False)
        elif "volumes" not in spec:
            self.give_claim(spec)

    def subject(self):
        roll = self.roll
        pod = labelled(a_pod("subject", f"{roll.choice([250, 1000, 2000, 2500, 3500])}m"), app=roll.choice(APPS))
        sidecar = {"restartPolicy": "Always"}
        for where, fields in ("containers", {}), ("initContainers", sidecar), ("initContainers", {}):
            if self.one_in(5):
                more = pod["spec"].setdefault(where, [])
                more.append({"name": f"{where.lower()}{len(more)}", "image": "app", **fields,
                             "resources": {"requests": {"cpu": f"{roll.choice([250, 1500, 3000])}m"}}})
        for _ in range(roll.choice([0, 1, 1, 2])):
            self.give_rule(pod)
        return pod

    def cluster(self):
        for name in ["red", "green", "blue"][:self.roll.randint(1, 3)]:
            self.add_pool(name)
        for node in self.nodes:
            self.fill(node)
        for app in APPS:
            if self.one_in(3):
                self.others.append(an_object("PodDisruptionBudget", app, "policy/v1",
                                             spec={"selector": {"matchLabels": {"app": app}}},
                                             status={"disruptionsAllowed": self.roll.randrange(2)}))
        subject = self.subject()
        return [*self.nodes, *self.pods, subject, *self.others]


def random_cluster(seed):
    return Generator(seed).cluster()
