"""A throw-away control plane that usher schedules, and a shell in which kubectl and usher reach it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from control_plane import Cluster, program

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "examples/tutorial"


def furnish(cluster: Cluster, usher: Path) -> dict[str, str]:
    """Starts the scheduler and the volume controller, and returns the environment for a shell."""
    cluster.spawn("usher", [str(usher), f"--kubeconfig={cluster.scheduler_kubeconfig}", "--secure-port=0", "-v=2"])
    cluster.run_controllers(["persistentvolume-binder"])
    path = os.pathsep.join([str(usher.parent), str(Path(program("kubectl")).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, "KUBECONFIG": str(cluster.kubeconfig), "KUBECACHEDIR": f"{cluster.dir}/kubectl"}


def main() -> None:
    for stop in signal.SIGTERM, signal.SIGHUP:
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    with Cluster() as cluster:
        environment = furnish(cluster, ROOT / "build/release/usher")
        print("This shell's kubectl reaches a throw-away cluster. With no kubelet, pods are bound but never run.\n"
              "`exit` removes it.", flush=True)
        # A profile might point KUBECONFIG at a real cluster.
        subprocess.run(["bash", "--norc"], env={**environment, "PS1": "playground$ "}, cwd=FOLDER)


if __name__ == "__main__":
    main()
