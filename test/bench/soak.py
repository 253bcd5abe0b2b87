"""Runs two replicas under churn, scrapes and reloads, and fails if memory or file descriptors keep growing."""

import argparse
import itertools
import random
import sys
import time
from collections import deque

from audit import Placements
from control_plane import ApiError, Cluster, Object, program, wait_until
from objects import a_node, a_pod, labelled
from replica import Replica

NODES, LIVE_PODS, PODS_A_SECOND = 50, 500, 20
GAUGES = {"MiB": ("process_resident_memory_bytes", 2 ** 20), "descriptors": ("process_open_fds", 1)}


def a_workload_pod(number: int, roll: random.Random) -> Object:
    """Every name and most labels are new, so that whatever is kept by those shows."""
    app = {"app": f"app-{number // 25}"}
    term = {"labelSelector": {"matchLabels": app}, "topologyKey": "kubernetes.io/hostname"}
    spec = roll.choice([
        {}, {}, {"topologySpreadConstraints": [{**term, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}]},
        {"affinity": {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [
            {"weight": 1, "podAffinityTerm": term}]}}}] * 5 + [
        {"nodeSelector": {"no": f"such-{number}"}}, {"schedulerName": "other"},
        {"priorityClassName": "system-cluster-critical"}])
    return labelled(a_pod(f"p{number}", f"{roll.randrange(100, 800)}m", terminationGracePeriodSeconds=0, **spec), **app)


def churn(cluster: Cluster, seconds: int):
    """Yields each second. A node is replaced by one of a new name every other second."""
    roll, numbers, pods, nodes = random.Random(1), itertools.count(), deque(), deque()

    def replace(live: deque, most: int, new: Object) -> None:
        live.append(cluster.api.create(new))
        try:
            if len(live) > most:
                cluster.api.delete(live.popleft())
        except ApiError as error:
            if error.status != 404:  # It was preempted.
                raise

    began = time.monotonic()
    for second in range(seconds):
        for _ in range(NODES if second == 0 else second % 2):
            name = f"n{next(numbers)}"
            replace(nodes, NODES, labelled(a_node(name), **{"kubernetes.io/hostname": name}))
        for _ in range(PODS_A_SECOND):
            replace(pods, LIVE_PODS, a_workload_pod(next(numbers), roll))
        time.sleep(max(0, began + second + 1 - time.monotonic()))
        yield second + 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scheduler")
    parser.add_argument("--minutes", type=int, default=15)
    given = parser.parse_args()
    with Cluster() as cluster:
        replicas = {}
        for role in "leader", "standby":
            replicas[role] = Replica(cluster, program(given.scheduler))
            wait_until(f"the {role} is ready", replicas[role].is_ready)
        samples = {(role, unit): [] for role in replicas for unit in GAUGES}
        for second in churn(cluster, 60 * given.minutes):
            if second % 5 == 0:
                for (role, unit), values in samples.items():
                    values.append(replicas[role].metric(GAUGES[unit][0]) / GAUGES[unit][1])
                    replicas[role].get("/metrics/resources", cluster.admin_token)
            if second % 60 == 0:
                print(second // 60, "min:", ", ".join(f"{role} {values[-1]:.1f} {unit}"
                                                      for (role, unit), values in samples.items()), flush=True)
            if second % 420 == 30:  # Seldom, as a reload empties the shards and so would hide a leak there.
                for each in replicas.values():
                    each.file.write_text(each.configuration(podMaxBackoffSeconds=10 + second))

        nodes, pods = (cluster.api.get(f"/api/v1/{kind}")["items"] for kind in ("nodes", "pods"))
        problems = [each for each in Placements(nodes, pods).violations() if "does not exist" not in each]
        for (role, unit), values in samples.items():
            fifth = len(values) // 5
            # Connections come and go with the server's latency, and their buffers too. A leak raises the floor.
            middle, end = min(values[2 * fifth:3 * fifth]), min(values[-fifth:])
            print(f"{role}: at least {middle:.1f} {unit} in the middle fifth and {end:.1f} in the last; "
                  f"at most {max(values):.1f}")
            problems += [f"the {role}'s {unit} grow"] * (end > max(1.1 * middle, middle + 4))
        leader = replicas["leader"]
        problems += ["the leader has changed"] * (not leader.leads())
        print(f"{leader.metric('scheduler_schedule_attempts_total', result='scheduled'):.0f} pods were bound, and "
              f"{leader.metric('scheduler_preemption_victims_sum'):.0f} preempted", *problems, sep="\n")
        return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
