"""Times how long pods wait when one of two workers is stopped, killed or frozen."""

import argparse
import statistics
import time

import state
from control_plane import Cluster, program, wait_until
from failover import FATES
from objects import a_pod
from replica import Replica
from workers import Authority, Worker
from workloads import WORKLOADS


def time_loss(cluster: Cluster, leader: Replica, victim: Worker, fate: str, name: str) -> float:
    """From the signal until a pod that is created after it is bound."""
    wait_until("both workers have their nodes",
               lambda: leader.metric("usher_shards") == 2 and leader.metric("usher_slots_to_move") == 0)
    began = time.monotonic()
    victim.process.send_signal(FATES[fate])
    next(pod for pod in cluster.api.versions_after(cluster.api.create(a_pod(name))) if "nodeName" in pod["spec"])
    seconds = time.monotonic() - began
    wait_until("the other has them all", lambda: leader.metric("usher_shards") == 1)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usher", type=program)
    parser.add_argument("--workload", choices=WORKLOADS, default="mixed", help="for its nodes and placed pods")
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=5)
    given = parser.parse_args()
    with state.cluster_with(WORKLOADS[given.workload](given.nodes, 0)) as cluster:
        authority = Authority(cluster.dir)
        with Worker(given.usher, authority) as steady, Worker(given.usher, authority) as first:
            leader = Replica(cluster, given.usher, *authority.flags_for([steady, first]))
            first.process.kill()
            first.process.wait()
            wait_until("it is ready", lambda: leader.is_ready() and leader.leads(), 600)
            for fate in FATES:
                runs = []
                for run in range(given.runs):
                    with Worker(given.usher, authority, listen=first.address) as victim:
                        runs.append(time_loss(cluster, leader, victim, fate, f"{fate.lower()}-{run}"))
                print(f"{fate}: median {statistics.median(runs):.2f} s, longest {max(runs):.2f} s", flush=True)


if __name__ == "__main__":
    main()
