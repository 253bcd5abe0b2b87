"""Kubernetes' hard rules for manifests, written apart from usher's plugins so that they can check its advice."""

import re
from collections import Counter

from random_clusters import CORDON, REQUIRED

UNITS = {"m": 1, "": 1000, "Mi": 1000 << 20, "Gi": 1000 << 30}


def thousandths(quantity):
    number, unit = re.fullmatch(r"([\d.]+)(.*)", quantity).groups()
    return round(float(number) * UNITS[unit])


def name_of(target):
    return target["metadata"]["name"]


def labels_of(target):
    return target["metadata"].get("labels", {})


def namespace_of(target):
    return target["metadata"].get("namespace", "default")


def of_kind(objects, kind):
    return {name_of(each): each for each in objects if each["kind"] == kind}


def containers_of(pod):
    return pod["spec"].get("initContainers", []) + pod["spec"]["containers"]


def request_of(pod, resource):
    running = peak = 0
    for each in containers_of(pod):
        resources = each["resources"]
        amount = thousandths({**resources.get("limits", {}), **resources["requests"]}.get(resource, "0"))
        peak = max(peak, running + amount)
        if each in pod["spec"]["containers"] or "restartPolicy" in each:
            running += amount
    return peak


def matches(selector, node):
    def holds(wanted, labels):
        if wanted["operator"] == "Exists":
            return wanted["key"] in labels
        return (labels.get(wanted["key"]) in wanted["values"]) == (wanted["operator"] == "In")
    return selector is None or any(
        all(holds(each, labels_of(node)) for each in term.get("matchExpressions", []))
        and all(holds(each, {"metadata.name": name_of(node)}) for each in term.get("matchFields", []))
        for term in selector["nodeSelectorTerms"])


def required(pod, kind):
    return pod["spec"].get("affinity", {}).get(kind, {}).get(REQUIRED)


def selects(pod, node):
    return (pod["spec"].get("nodeSelector", {}).items() <= labels_of(node).items()
            and matches(required(pod, "nodeAffinity"), node))


def tolerates(pod, node):
    keys = {each["key"] for each in node["spec"]["taints"]} | ({CORDON} if node["spec"].get("unschedulable") else set())
    return keys <= {each.get("key") for each in pod["spec"].get("tolerations", [])}


def broken_rules(objects):
    """Each pod that is on a node where one of its rules does not hold, with that rule."""
    nodes, volumes = of_kind(objects, "Node"), of_kind(objects, "PersistentVolume")
    claims = of_kind(objects, "PersistentVolumeClaim")
    placed = [(pod, nodes[pod["spec"]["nodeName"]]) for pod in of_kind(objects, "Pod").values()
              if "nodeName" in pod["spec"]]
    broken = set()
    for pod, node in placed:
        def domains_with(rule, among=placed):
            wanted, key = rule["labelSelector"]["matchLabels"].items(), rule["topologyKey"]
            return Counter(labels_of(host)[key] for other, host in among
                           if other is not pod and key in labels_of(host) and wanted <= labels_of(other).items()
                           and namespace_of(other) == namespace_of(pod))

        def is_among(rule):
            return rule["labelSelector"]["matchLabels"].items() <= labels_of(pod).items()

        def own_domain(rule):
            return labels_of(node).get(rule["topologyKey"])

        holds = {"selector": selects(pod, node)}
        neighbours = [other for other, host in placed if host is node]
        for resource, offered in node["status"]["allocatable"].items():
            holds[resource] = sum(request_of(each, resource) for each in neighbours) <= thousandths(offered)
        with_port = [each for each in neighbours if each["spec"]["containers"][0].get("ports")]
        holds["port"] = pod not in with_port or len(with_port) == 1
        for term in required(pod, "podAntiAffinity") or []:
            holds["anti-affinity"] = domains_with(term)[own_domain(term)] == 0
        for term in required(pod, "podAffinity") or []:
            holds["affinity"] = domains_with(term)[own_domain(term)] > 0
        for rule in pod["spec"].get("topologySpreadConstraints", []):
            eligible = [each for each in nodes.values() if selects(pod, each)]
            counts = domains_with(rule, [each for each in placed if each[1] in eligible])
            domains = {labels_of(each).get(rule["topologyKey"]) for each in eligible} - {None}
            lowest = min(counts[each] for each in domains) if len(domains) >= rule.get("minDomains", 1) else 0
            holds["spread"] = rule["whenUnsatisfiable"] != "DoNotSchedule" or (
                own_domain(rule) is not None and counts[own_domain(rule)] + is_among(rule) - lowest <= rule["maxSkew"])
        for each in pod["spec"].get("volumes", []):
            volume = volumes.get(claims[each["persistentVolumeClaim"]["claimName"]]["spec"].get("volumeName"))
            holds["volume"] = volume is None or matches(volume["spec"].get("nodeAffinity", {}).get("required"), node)
        broken |= {(name_of(pod), rule) for rule, does in holds.items() if not does}
    return broken
