"""The `limit` pseudo-schedulers: they decide nothing and watch nothing, so they show what the API server can take."""

from __future__ import annotations

import time
from collections.abc import Iterator

import state
import wire
from builders import is_hopeless, node_name
from control_plane import Cluster, Object
from pump import Pump

WRITES_EVENTS = {"limit": False, "limit+events": True}


def _binding(pump: Pump, pod: Object, node: str) -> bytes:
    body = wire.message({1: wire.message({1: pod["name"], 3: pod["namespace"], 5: pod["uid"]}),
                         2: wire.message({1: "Node", 3: node})})
    return pump.request("POST", f"/api/v1/namespaces/{pod['namespace']}/pods/{pod['name']}/binding",
                        wire.envelope("v1", "Binding", body), wire.CONTENT_TYPE)


def _event(pump: Pump, pod: Object, node: str) -> bytes:
    body = wire.message({
        1: wire.message({1: f"{pod['name']}.1", 3: pod["namespace"]}), 2: wire.message({1: int(time.time())}),
        4: "default-scheduler", 5: "default-scheduler-limit", 6: "Binding", 7: "Scheduled",
        8: wire.message({1: "Pod", 2: pod["namespace"], 3: pod["name"], 4: pod["uid"], 5: "v1"}),
        10: f"Successfully assigned {pod['namespace']}/{pod['name']} to {node}", 11: "Normal"})
    return pump.request("POST", f"/apis/events.k8s.io/v1/namespaces/{pod['namespace']}/events",
                        wire.envelope("events.k8s.io/v1", "Event", body), wire.CONTENT_TYPE)


def prepare(cluster: Cluster, nodes: int, events: bool) -> list[str]:
    """Deals the pending pods out round-robin, and returns the command that posts the result."""
    pump = Pump.of(cluster)

    def requests() -> Iterator[bytes]:
        pending = state.list_all(cluster.api, "/api/v1/pods", fieldSelector="spec.nodeName=")
        for index, pod in enumerate(pod["metadata"] for pod in pending if not is_hopeless(pod)):
            yield _binding(pump, pod, node_name(index % nodes))
            if events:
                yield _event(pump, pod, node_name(index % nodes))

    return pump.save(cluster.dir / "limit.plan", requests())
