"""Runs a pod's container without an engine: in a root that holds only the installed program and its libraries."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from control_plane import program
from manifests import run

# Runs in a private mount namespace, with the new root as $0.
MOUNT = """mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" &&
           for each in dev proc sys; do mount --rbind /$each "$0/$each" || exit; done && exec "$@" """


class Container:
    def __init__(self, root, usher):
        self.root = root
        for each in "dev", "proc", "sys":
            (root / each).mkdir(parents=True)
        self.install(usher)
        self._copy(program("setpriv"), "/bin/setpriv")
        for each in usher, program("setpriv"):
            for library in re.findall(r"(/\S+) \(0x", run("ldd", each)):
                self._copy(library, library)

    def install(self, usher):
        run("cmake", "--install", Path(usher).parent, "--component", "program", "--prefix", self.root / "usr/local")

    def _copy(self, source, path):
        shutil.copy(source, self.write(path, ""))

    def write(self, path, text, mode=0o644):
        target = self.root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)
        target.chmod(mode)
        return target

    def command(self, spec, **environment):
        """The command line for a pod's spec. `environment` is what the kubelet would add."""
        (container,) = spec["containers"]
        user, group = spec["securityContext"]["runAsUser"], spec["securityContext"]["runAsGroup"]
        environment = {**{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
                       "PATH": "/usr/local/bin", **environment,
                       **{each["name"]: each["value"] for each in container.get("env", [])}}
        for folder, _, _ in os.walk(self.root):
            os.chmod(folder, 0o755)

        mount = ["--mount", "sh", "-c", MOUNT, str(self.root)]
        clean = ["env", "--ignore-environment", *(f"{name}={value}" for name, value in environment.items())]
        enter = [program("unshare"), f"--root={self.root}"]
        confine = ["/bin/setpriv", "--no-new-privs", "--pdeathsig=KILL"]
        if os.geteuid() != 0:
            prefix = ["unshare", "--map-root-user", *mount]
            enter += [f"--map-user={user}", f"--map-group={group}"]
        else:
            prefix = ["unshare", *mount]
            confine += [f"--reuid={user}", f"--regid={group}", "--clear-groups", "--bounding-set=-all"]
            if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
                print("mounts are not allowed here, so the root is NOT read-only, and has no /proc", file=sys.stderr)
                prefix = []
        return [*prefix, *clean, *enter, *confine, *container["command"], *container.get("args", [])]
