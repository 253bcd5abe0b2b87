"""`usher explain` on a whole cluster as kubectl saves it."""

from __future__ import annotations

import json
import re
import subprocess
import time
from collections.abc import Iterator
from itertools import chain, cycle, islice
from pathlib import Path

import builders
import lifelike
from control_plane import Object, program
from mixed import mixed
from plan import Figures, Plan, Spoilt

NODES, PODS, KINDS_OF_POD = 5000, 150_000, 200
WHEN = "2026-01-02T03:04:05Z"


def _running(pod: Object) -> Object:
    """With the status that a kubelet writes, and stand-ins for its name and its node."""
    state = {"ready": True, "restartCount": 0, "started": True, "state": {"running": {"startedAt": WHEN}}}
    statuses = [{"name": each["name"], "image": each["image"], "imageID": f"sha256:{lifelike.digest('image', 64)}",
                 "containerID": f"containerd://{lifelike.digest('container', 64)}", **state}
                for each in pod["spec"]["containers"]]
    conditions = [{"type": kind, "status": "True", "lastProbeTime": None, "lastTransitionTime": WHEN}
                  for kind in ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")]
    metadata = {**pod["metadata"], "name": "THE-NAME", "uid": "uid-THE-NAME", "creationTimestamp": WHEN}
    return {**pod, "metadata": metadata, "spec": {**pod["spec"], "nodeName": "THE-NODE"},
            "status": {"phase": "Running", "startTime": WHEN, "hostIP": "10.0.0.1", "podIP": "10.1.0.1",
                       "qosClass": "Burstable", "conditions": conditions, "containerStatuses": statuses}}


def _as_kubectl_writes(objects: list[Object], form: str) -> list[str]:
    """The text of each as an item of a List."""
    if form == "json":
        return [" " * 8 + json.dumps(each, indent=4, sort_keys=True).replace("\n", "\n" + " " * 8) for each in objects]
    text = subprocess.run([program("kubectl"), "label", "--local", "-f-", "-oyaml", "bench=dump"], text=True,
                          input="\n".join(map(json.dumps, objects)), stdout=subprocess.PIPE, check=True).stdout
    parts = re.split(r"\n(?:---\n)?(?=apiVersion: )", text)
    if len(parts) != len(objects):
        raise Spoilt(f"kubectl gave {len(parts)} objects for {len(objects)}")
    return ["- " + each.strip().replace("\n", "\n  ") + "\n" for each in parts]


def write(file: Path, form: str, nodes: int, pods: int) -> None:
    """The pod `asked` needs more than any node has free, and repels the commonest app."""
    workload = mixed(nodes, KINDS_OF_POD)
    asked = builders.pod("asked", {"app": "asked"}, cpu="30", spec={
        **builders.pod_affinity("podAntiAffinity", {"app": "app-000"}, builders.HOSTNAME, hard=True),
        **builders.spread({"app": "app-001"}, builders.ZONE, 1, hard=True)})
    others = _as_kubectl_writes([*workload.support, *workload.nodes, asked], form)
    models = _as_kubectl_writes([_running(each) for each in workload.pending], form)
    residents = (text.replace("THE-NAME", f"pod-{index:07}").replace("THE-NODE", builders.node_name(index * 7 % nodes))
                 for index, text in enumerate(islice(cycle(models + models[:1]), pods)))
    opening, between, closing = (('{\n    "apiVersion": "v1",\n    "items": [\n', ",\n",
                                  '\n    ],\n    "kind": "List"\n}\n')
                                 if form == "json" else ("apiVersion: v1\nitems:\n", "", "kind: List\n"))
    with file.open("w") as out:
        for index, text in enumerate(chain(others, residents)):
            out.write((between if index else opening) + text)
        out.write(closing)


def _explain(usher: Path, file: Path) -> Figures:
    peak, started = file.with_suffix(".peak"), time.monotonic()
    run = subprocess.run(["time", "--quiet", "--format=%M", f"--output={peak}", usher, "explain", "-f", file, "asked"],
                         capture_output=True, text=True)
    if run.returncode != 1:
        raise Spoilt(f"explain ended with status {run.returncode}: {run.stderr[-1000:]}")
    return {"seconds": time.monotonic() - started, "peak_mib": int(peak.read_text()) / 1024,
            "lines": run.stdout.count("\n")}


def rows(plan: Plan) -> Iterator[list[str]]:
    yield ["File", "MiB", "Seconds", "Peak MiB", "Lines of output"]
    dump, snapshot = plan.scratch / "dump", plan.scratch / "snapshot"
    for title, file in ("`kubectl get -o yaml`", dump), ("`kubectl get -o json`", dump), ("`usher snapshot`", snapshot):
        if file == dump:
            write(dump, "yaml" if "yaml" in title else "json", plan.size(NODES), plan.size(PODS))
        else:
            subprocess.run([plan.usher, "snapshot", "-f", dump, snapshot], check=True)
        (figures,) = plan.medians(lambda each: _explain(plan.usher, each), [file])
        yield [title, f"{file.stat().st_size >> 20:,}", f"{figures['seconds']:.1f}", f"{figures['peak_mib']:.0f}",
               f"{figures['lines']:.0f}"]
