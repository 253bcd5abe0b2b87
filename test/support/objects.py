"""API objects for tests. They start valid, so that a test shows only what matters."""

GPU = "nvidia.com/gpu"


def a_node(name, cpu="4", **spec):
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "spec": spec,
            "status": {"allocatable": {"cpu": cpu, "memory": "8Gi", "pods": "1000"}}}


def a_pod(name, cpu="0", **spec):
    container = {"name": "main", "image": "app", "resources": {"requests": {"cpu": cpu}}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": [container], **spec}}


def a_workload(kind, name, pod, **spec):
    """Its pods have the label `app`."""
    selector = {} if kind == "Job" else {"selector": {"matchLabels": {"app": name}}}
    template = {"metadata": {"labels": {"app": name}},
                "spec": {**pod["spec"], **({"restartPolicy": "Never"} if kind == "Job" else {})}}
    return {"apiVersion": "batch/v1" if kind == "Job" else "apps/v1", "kind": kind, "metadata": {"name": name},
            "spec": {**selector, "template": template, **spec}}


def owned(pod, kind, name):
    owner = {"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": name, "controller": True}
    return {**pod, "metadata": {**pod["metadata"], "ownerReferences": [owner]}}


def in_zone(node, zone):
    return labelled(node, **{"topology.kubernetes.io/zone": zone, "kubernetes.io/hostname": node["metadata"]["name"]})


def labelled(target, **labels):
    return {**target, "metadata": {**target["metadata"], "labels": labels}}


def annotated(target, **annotations):
    return {**target, "metadata": {**target["metadata"], "annotations": annotations}}


def limited(pod, limits):
    """For extended resources, whose requests follow from their limits."""
    container = pod["spec"]["containers"][0]
    resources = {**container["resources"], "limits": limits}
    return {**pod, "spec": {**pod["spec"], "containers": [{**container, "resources": resources}]}}


def offering(node, more):
    return {**node, "status": {"allocatable": {**node["status"]["allocatable"], **more}}}


def a_gang(name, minimum, **spec):
    return {"apiVersion": "scheduling.x-k8s.io/v1alpha1", "kind": "PodGroup", "metadata": {"name": name},
            "spec": {"minMember": minimum, **spec}}


def a_member(gang, number, cpu="2", **spec):
    return labelled(a_pod(f"{gang}-{number}", cpu, **spec), **{"scheduling.x-k8s.io/pod-group": gang})


def a_queue(name, **spec):
    return {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": name}, "spec": spec}


def a_job(name, minimum, queue="default", **spec):
    return {**a_gang(name, minimum, queue=queue, **spec), "apiVersion": "scheduling.volcano.sh/v1beta1"}


def a_task(job, number, gpus=1, cpu="0", **spec):
    pod = limited(a_pod(f"{job}-{number}", cpu, **spec), {GPU: str(gpus)})
    return annotated(pod, **{"scheduling.k8s.io/group-name": job})


def a_gpu_node(name, gpus=8, **spec):
    return offering(a_node(name, "96", **spec), {GPU: str(gpus)})


def a_native_group(name, minimum, api="scheduling.k8s.io/v1beta1", **spec):
    return {"apiVersion": api, "kind": "PodGroup", "metadata": {"name": name},
            "spec": {"schedulingPolicy": {"gang": {"minCount": minimum}}, **spec}}


def a_native_member(group, number, cpu="2", **spec):
    return a_pod(f"{group}-{number}", cpu, schedulingGroup={"podGroupName": group}, **spec)


def in_namespace(target, name):
    return {**target, "metadata": {**target["metadata"], "namespace": name}}


def a_quota(namespace, cpu):
    """For examples/namespace_quota.cpp."""
    return {"apiVersion": "example.com/v1", "kind": "NamespaceQuota", "metadata": {"name": namespace},
            "spec": {"cpu": cpu}}


def a_load(node, percent):
    """For test/outside/node_load.cpp."""
    return {"apiVersion": "load.example.com/v1", "kind": "NodeLoad", "metadata": {"name": node}, "percent": percent}


def profiles_with(*plugins, alone=False):
    """With `alone`, these join only the two plugins that a profile cannot do without."""
    names = ["PrioritySort", "DefaultBinder", *plugins] if alone else plugins
    return [{"plugins": {"multiPoint": {"disabled": [{"name": "*"}] if alone else [],
                                        "enabled": [{"name": each} for each in names]}}}]


def scoring_by(plugin, **args):
    """Profiles in which the plugin takes the place of the scores that go by requests."""
    score = {"enabled": [{"name": plugin, "weight": 5}],
             "disabled": [{"name": "NodeResourcesFit"}, {"name": "NodeResourcesBalancedAllocation"}]}
    return [{"plugins": {"score": score}, "pluginConfig": [{"name": plugin, "args": args}]}]


def a_configuration(**fields):
    return {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", **fields}
