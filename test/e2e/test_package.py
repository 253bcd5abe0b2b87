"""What users install, each outside the checkout: the Debian package, and a build from a git URL.

These builds are laid out as the checkout's own is, so that ccache has their objects.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import USHER, ClusterTest
from objects import a_node, a_pod

CHECKOUT = Path(__file__).resolve().parents[2]
CACHED = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG", "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON"]


def run(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command} failed:\n{done.stdout[-4000:]}")
    return done.stdout


def build(source, folder, *flags):
    run("cmake", "-S", source, "-B", folder, *flags)
    run("cmake", "--build", folder, "--parallel", str(min(os.cpu_count(), 4)))
    return folder


class Package(ClusterTest):
    def setUp(self):
        super().setUp()
        self.outside = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def publish(self):
        """Returns the URL of a repository with the checkout's files as they are now."""
        origin = self.outside / "origin"
        for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines():
            if (CHECKOUT / name).exists():
                (origin / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(CHECKOUT / name, origin / name)
        for command in ["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Release"]:
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *command, cwd=origin)
        return origin.as_uri()

    def check_plugin(self, program, examples):
        """The program binds pods on a real API server, as the plugin says."""
        self.create(a_node("n1"), a_node("n2"), *(a_pod(f"p{i}", "1") for i in range(3)))
        profile = {"plugins": {"score": {"enabled": [{"name": "RecentlyUsed", "weight": 10}]}}}
        usher = self.start("--plugin", examples / "recently_used.so", program=program, profiles=[profile])
        self.wait_for_bindings(3)
        self.assertEqual(self.nodes_of_pods(), ["n1"] * 3)
        self.crash(usher)
        quota = CHECKOUT / "examples/namespace-quota"
        self.assertIn("NamespaceQuota", run(program, "config", "check", quota / "config.yaml", "--plugin",
                                            examples / "namespace_quota.so"))
        self.assertIn("ocean runs on north-2", run(examples / "render_farm", timeout=60))

    def test_the_debian_package(self):
        run("cpack", "--config", Path(USHER).parent / "CPackConfig.cmake", "-B", self.outside)
        package, = self.outside.glob("usher_*.deb")
        self.assertRegex(run("dpkg-deb", "--field", package, "Depends"), "libcaf-core.*libssl3")
        run("dpkg-deb", "--extract", package, self.outside / "root")
        prefix = self.outside / "root/usr"
        for name in ("bin/kube-scheduler", "bin/kubectl-usher", "share/man/man1/usher.1.gz",
                     "share/bash-completion/completions/usher",
                     "share/zsh/vendor-completions/_usher", "share/fish/vendor_completions.d/usher.fish"):
            self.assertGreater((prefix / name).stat().st_size, 1000, name)
        for header in re.findall(r"`(usher/\S+\.hpp)`", (CHECKOUT / "docs/embedding.md").read_text()):
            self.assertTrue((prefix / "include" / header).exists(), header)
        for page in (prefix / "share/doc/usher").rglob("*.md"):
            prose = re.sub(r"(?s)```.*?```|`[^`]*`", "code", page.read_text())
            for link in re.findall(r"\]\((?!https?:)([^) #]+)", prose):
                self.assertTrue((page.parent / link).exists(), f"{link} in {page.name}")

        found = [f"-DCMAKE_PREFIX_PATH={prefix}", "-GNinja"]
        self.check_plugin(prefix / "bin/usher",
                          build(prefix / "share/doc/usher/examples", self.outside / "examples", *found))

        shutil.copytree(CHECKOUT / "test/outside", self.outside / "host")
        host = build(self.outside / "host", self.outside / "host/build", *found) / "host"
        self.create(a_pod("web", "2"))
        self.assertEqual(run(host, self.cluster.kubeconfig, timeout=60), "leading\nnode n1\nnode n2\nweb on n2\n")

    def test_a_build_from_a_git_url(self):
        url, clone, prefix = self.publish(), self.outside / "clone", self.outside / "prefix"
        run("git", "clone", url, clone)
        run("cmake", "--install", build(clone, clone / "build/release", "--preset=release", "-DUSHER_TESTS=OFF"),
            "--prefix", prefix)
        shutil.rmtree(clone)

        # With make, the compiler runs in usher's own build folder.
        host = self.outside / "host"
        shutil.copytree(CHECKOUT / "examples", host)
        lists = host / "CMakeLists.txt"
        placed = f"SOURCE_DIR {clone} BINARY_DIR {clone}/build/release PATCH_COMMAND mkdir -p build/release"
        lists.write_text(lists.read_text().replace("GIT_TAG main", f"GIT_TAG main {placed}"))
        examples = build(host, host / "build", "-GUnix Makefiles", f"-DUSHER_GIT_URL={url}", *CACHED,
                         f"-DCMAKE_CXX_COMPILER_LAUNCHER=env;CCACHE_BASEDIR={clone};CCACHE_DEPEND=1;ccache")
        self.check_plugin(prefix / "bin/usher", examples)
