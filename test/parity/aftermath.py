"""What a decision leaves on the API server: which pods are evicted, and which are nominated to where."""

from __future__ import annotations

from corpus import Object, is_terminating, nomination, qualified_name

Pairs = list[tuple[Object, Object | None]]  # each pod of the case, and its present state if it still exists


def expected(pods: list[Object], probe: Object) -> Object:
    preemptor, expect = probe["pod"], probe["expect"]
    preemption = expect.get("preemption", {"node": None, "victims": []})
    nominations = {qualified_name(pod): nomination(pod) for pod in pods if nomination(pod) and not (
        nomination(pod) == preemption["node"] and pod["spec"]["priority"] < preemptor["spec"]["priority"])}
    ineligible = "preemption: not eligible" in expect.get("message", "")
    if own := nomination(preemptor) if ineligible else preemption["node"]:
        nominations[qualified_name(preemptor)] = own
    leaving = {qualified_name(pod) for pod in pods if is_terminating(pod)}  # To evict these takes no write.
    return {"victims": sorted(set(preemption["victims"]) - leaving), "nominations": nominations}


def observed(pairs: Pairs, probe_now: Object) -> Object:
    pods = [probe_now, *(now for _, now in pairs if now)]
    return {
        "victims": sorted(qualified_name(pod) for pod, now in pairs
                          if now is None or is_terminating(now) and not is_terminating(pod)),
        "nominations": {qualified_name(pod): nomination(pod) for pod in pods
                        if nomination(pod) and "nodeName" not in pod["spec"]},
    }
