"""What questions cost a running scheduler and shadow mode, on a real API server."""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import meter
import state
from builders import Workload, pod
from control_plane import wait_until
from mixed import crowded
from plan import Plan, Spoilt
from replica import Replica

NODES, PLACED, BOUND, QUESTIONS = 5000, 150_000, 3000, 10


def _seconds(usher: Replica, path: str) -> float:
    started = time.monotonic()
    if (answer := usher.get(path, usher.cluster.admin_token)).status != 200:
        raise Spoilt(f"{path} gave {answer.status}: {answer.text}")
    return time.monotonic() - started


def _probes_during(usher: Replica, path: str) -> list[str]:
    """A probe goes through the scheduling cycle, so the slowest one shows how long that was kept waiting."""
    with ThreadPoolExecutor(1) as pool:
        asked, probes = pool.submit(lambda: [_seconds(usher, path) for _ in range(QUESTIONS)]), []
        while not asked.done():
            probes.append(_seconds(usher, "/livez"))
    return [f"`{path}`", f"{median(asked.result()):.2f} s; probes meanwhile {1000 * median(probes):.0f} ms, "
                         f"and {1000 * max(probes):.0f} ms at worst"]


def rows(plan: Plan) -> Iterator[list[str]]:
    yield ["What", "Takes"]
    count = plan.size(BOUND)
    whole = crowded(plan.size(NODES), count, plan.size(PLACED))
    with state.cluster_with(Workload(support=whole.support, nodes=whole.nodes, residents=whole.residents,
                                     pending=[pod("asked", cpu="40")])) as cluster:
        started = time.monotonic()
        subprocess.run([plan.usher, "explain", f"--kubeconfig={cluster.kubeconfig}", "asked"], stdout=subprocess.PIPE)
        yield ["`usher explain` on the live cluster", f"{time.monotonic() - started:.1f} s"]
        usher, shadow = (Replica(cluster, plan.usher, *flags) for flags in ([], ["--shadow"]))
        wait_until("both are ready", lambda: usher.leads() and usher.is_ready() and shadow.is_ready(), 300)
        for path in "/explain?pod=asked", "/status":
            yield _probes_during(usher, path)
        before = meter.cpu_seconds(shadow.process.pid)
        state.create_all(cluster, whole.pending)

        def tally() -> list[str] | None:
            found = json.loads(shadow.get("/shadow", cluster.admin_token).text)
            return found["summary"] if found["feasible"] + found["races"] + found["disagreements"] == count else None
        summary = wait_until("the shadow has judged every binding", tally, 600)
        yield ["shadow mode, a binding of `mixed`",
               f"{(meter.cpu_seconds(shadow.process.pid) - before) * 1000 / count:.1f} ms of CPU; {summary[0]}"]
