"""Schedules examples/ on a throw-away control plane, and shows the result with kubectl."""

import signal
import sys

from control_plane import Cluster, wait_until


def show(cluster: Cluster, *arguments: str) -> None:
    print("\n$ kubectl", *arguments)
    print(cluster.kubectl(*arguments), end="", flush=True)


def all_reported(cluster: Cluster) -> bool:
    """Whether every pod has an Event, which usher writes last."""
    pods = {pod["metadata"]["name"] for pod in cluster.api.get("/api/v1/pods")["items"]}
    return pods <= {event["involvedObject"].get("name") for event in cluster.api.get("/api/v1/events")["items"]}


def main() -> None:
    for stop in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    print("Starting etcd and kube-apiserver on loopback. With no kubelet, pods are bound but never run.", flush=True)
    with Cluster() as cluster:
        show(cluster, "create", "-f", "examples/nodes.yaml", "-f", "examples/pods.yaml")
        cluster.spawn("usher", ["build/release/usher", f"--kubeconfig={cluster.scheduler_kubeconfig}",
                                "--secure-port=0", "-v=2"])
        try:
            wait_until("usher has seen to every pod", lambda: all_reported(cluster))
        finally:
            print("\n$ usher --kubeconfig scheduler.kubeconfig --secure-port=0 -v=2")
            print((cluster.dir / "usher.log").read_text(), end="")
        show(cluster, "get", "events", "--field-selector=involvedObject.kind=Pod")
        show(cluster, "get", "pods", "-o", "custom-columns=POD:.metadata.name,NODE:.spec.nodeName")


if __name__ == "__main__":
    main()
