"""Times how long pods wait when the leader of two replicas is stopped, killed or frozen, with the default Lease."""

import argparse
import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from control_plane import Cluster, program, wait_until
from objects import a_node, a_pod
from replica import LEASE, Replica

FATES = {"SIGTERM": signal.SIGTERM, "SIGKILL": signal.SIGKILL, "SIGSTOP": signal.SIGSTOP}


def time_failover(cluster: Cluster, scheduler: str, fate: signal.Signals, name: str) -> float:
    """From the signal, sent just after a renewal, until the successor has bound a pod."""
    leader = Replica(cluster, scheduler)
    wait_until("one leads", lambda: leader.is_ready() and leader.leads())
    standby = Replica(cluster, scheduler)
    wait_until("the other is ready", standby.is_ready)
    next(cluster.api.versions_after(cluster.api.get(LEASE)))

    began = time.monotonic()
    leader.process.send_signal(fate)
    if fate == signal.SIGTERM:
        leader.process.wait()  # Or it might bind the pod itself.
    next(pod for pod in cluster.api.versions_after(cluster.api.create(a_pod(name))) if "nodeName" in pod["spec"])
    seconds = time.monotonic() - began
    leader.kill()
    standby.stop()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schedulers", nargs="+")
    parser.add_argument("--nodes", type=int, default=100)
    parser.add_argument("--pods", type=int, default=1000, help="placed beforehand")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--fates", nargs="+", choices=FATES, default=list(FATES))
    given = parser.parse_args()
    with Cluster(in_memory=True) as cluster, ThreadPoolExecutor(8) as pool:
        list(pool.map(cluster.api.create, [a_node(f"n{i}") for i in range(given.nodes)] + [
            a_pod(f"old-{i}", nodeName=f"n{i % given.nodes}") for i in range(given.pods)]))
        for fate in given.fates:
            for index, scheduler in enumerate(given.schedulers):
                runs = [time_failover(cluster, program(scheduler), FATES[fate], f"{fate.lower()}-{index}-{run}")
                        for run in range(given.runs)]
                print(f"{fate} {scheduler}: median {statistics.median(runs):.2f} s, longest {max(runs):.2f} s",
                      flush=True)


if __name__ == "__main__":
    main()
