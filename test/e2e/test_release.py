"""What scripts/release makes of the built program: above all the image, and the kubectl-usher that needs nothing.

With FULL_SIZE=1, the image is that of a clone of the last commit, in which the Dockerfile compiles the program.
"""

import base64
import hashlib
import json
import os
import re
import shutil
import socketserver
import subprocess
import tarfile
import tempfile
import textwrap
import threading
import unittest
from pathlib import Path

from control_plane import free_port, program
from harness import USHER, ClusterTest
from image import Image, Root
from manifests import DEPLOY, TOP, chart, parse, pod_of, run, static_pod
from name_server import NameServer
from objects import a_node, a_pod
from replica import https_get

VERSION = re.search(r"project\(usher VERSION (\S+)", (TOP / "CMakeLists.txt").read_text())[1]
URL = "https://example.com/usher/downloads"
SYSTEM_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
work = release = image_archive = None


def setUpModule():
    global work, release, image_archive
    work = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    os.environ.update({f"HELM_{each}_HOME": str(work) for each in ("CACHE", "CONFIG", "DATA")})
    run("cpack", "--config", Path(USHER).parent / "CPackConfig.cmake", "-B", work)
    release = work / "the release"
    run("bash", TOP / "scripts/release", "--package", *work.glob("*.deb"), URL + "/", release)
    (image_archive,) = release.glob("usher-image-*")
    if os.getenv("FULL_SIZE"):
        image_archive = work / "full.tar"
        run("git", "clone", TOP, work / "clone")
        run("bash", work / "clone/scripts/image", image_archive)
        print(f"the image of a clean clone has {image_archive.stat().st_size:,} bytes")


def new_folder():
    return Path(tempfile.mkdtemp(dir=work))


def compile_token_plugin(target, *flags):
    target.parent.mkdir(parents=True, exist_ok=True)
    run("g++", TOP / "test/e2e/token_plugin.cpp", "-o", target, *flags)


def example_in(page, first_line):
    """The indented block that starts so."""
    return textwrap.dedent(re.search(rf"^( +){re.escape(first_line)}.*\n(\1.+\n)*", page.read_text(), re.M)[0])


class Files(unittest.TestCase):
    def test_the_checksums_cover_every_file(self):
        architecture = run("dpkg", "--print-architecture").strip()
        names = {f"usher-image-{VERSION}-linux-{architecture}.tar", f"usher_{VERSION}_{architecture}.deb",
                 f"kubectl-usher-{VERSION}-linux-{architecture}.tar.gz", f"usher-{VERSION}.tgz", "usher.yaml"}
        self.assertEqual({each.name for each in release.iterdir()}, names | {"SHA256SUMS"})
        checked = subprocess.check_output(["sha256sum", "--check", "--strict", "SHA256SUMS"], cwd=release, text=True)
        self.assertCountEqual(checked.splitlines(), [f"{name}: OK" for name in names])

    def test_the_packaged_chart_is_the_chart_and_names_the_image(self):
        objects = parse(run("helm", "template", "usher", release / f"usher-{VERSION}.tgz", "--namespace=kube-system"))
        self.assertEqual(objects, chart())
        (tag,) = Image(image_archive, new_folder()).tags
        self.assertEqual(tag.rpartition("/")[2], pod_of(objects["Deployment/usher"])["spec"]["containers"][0]["image"])

    def test_the_image_has_no_other_program_and_the_terms_of_each_library(self):
        image = Image(image_archive, new_folder())
        files = [each for each in image.folder.rglob("*") if each.is_file() and not each.is_symlink()]
        programs = {each for each in files if each.stat().st_mode & 0o111}
        libraries = {each for each in programs if re.search(r"\.so(\.|$)", each.name)}
        self.assertEqual(programs - libraries, {image.path("/usr/local/bin/usher")})
        self.assertLess(sum(each.stat().st_size for each in files), 50e6)
        owners = {each.partition(":")[0] for each in
                  run("dpkg-query", "--search", *(f"*-linux-gnu/{each.name}" for each in libraries)).splitlines()}
        self.assertLessEqual({"libc6", "libcaf-core0.17", "libssl3"}, owners)
        for package in owners | {"ca-certificates", "tzdata"}:
            self.assertTrue(image.path(f"/usr/share/doc/{package}/copyright").read_text(), package)
            self.assertIn("\nVersion: ", image.path(f"/var/lib/dpkg/status.d/{package}").read_text())
        self.assertGreater(image.path(SYSTEM_AUTHORITIES).read_text().count("BEGIN CERTIFICATE"), 100)
        self.assertEqual(image.path("/usr/share/zoneinfo/Europe/Paris").read_bytes()[:4], b"TZif")
        self.assertIn(":65532:65532:", image.path("/etc/passwd").read_text())

    def test_the_image_reads_utf_16(self):
        image = Image(image_archive, new_folder())
        image.path("/cluster.json").write_text(json.dumps(
            {"apiVersion": "v1", "kind": "List", "items": [a_node("n1"), a_pod("web")]}), encoding="utf-16")
        pod = {"spec": {"containers": [{"args": ["explain", "-f", "/cluster.json", "-o", "json"]}]}}
        self.assertEqual(json.loads(run(*image.command_of(pod)))["node"], "n1")

    def test_no_probe_or_hook_runs_a_command(self):
        objects = chart(workers={"enabled": True})
        for pod in static_pod(), pod_of(objects["Deployment/usher"]), pod_of(objects["Deployment/usher-workers"]):
            for container in pod["spec"]["containers"] + pod["spec"].get("initContainers", []):
                self.assertIn(container["command"][0], ["usher", "kube-scheduler"])
                self.assertNotIn('"exec":', json.dumps(container))

    def test_bad_arguments_are_refused_before_anything_is_made(self):
        new = work / "new"
        for script, arguments, complaint in [
            ("release", [URL], "usage: "),
            ("release", ["example.com/usher", new], "is not the address of a folder"),
            ("release", [URL + '"', new], "is not the address of a folder"),
            ("release", [URL, release], "exists; name a new folder"),
            ("release", ["--package", release / "usher.yaml", URL, new], f"is not the package of usher {VERSION}"),
            ("image", ["--help"], "usage: "),
            ("image", [new / "usher.tar"], "cannot write"),
        ]:
            with self.subTest(script=script, arguments=arguments):
                done = subprocess.run([TOP / "scripts" / script, *arguments], capture_output=True, text=True)
                self.assertEqual(done.returncode, 2, done.stderr)
                self.assertIn(complaint, done.stderr)
                self.assertFalse(new.exists())


class WithCluster(ClusterTest):
    def kubeconfig(self, user, **cluster):
        """Without an authority, unless one is given."""
        return self.cluster.write_kubeconfig("inner", user, {"certificate-authority": "", **cluster}).read_text()

    def authority(self):
        return {"certificate-authority-data": base64.b64encode(self.cluster.ca_file.read_bytes()).decode()}

    def by_plugin(self, token):
        return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "my-login", "args": [token],
                         "interactiveMode": "Never"}}

    def by_name(self, root):
        """Gives the root a name server, and returns the cluster's settings for a name that only that knows."""
        if os.geteuid() != 0 and not os.getenv("CI"):
            self.skipTest("only root may serve DNS")
        address = "127.0.{}.{}".format(*divmod(free_port(), 256))  # The port is fixed, so the host has to vary.
        server = self.enterContext(socketserver.UDPServer((address, 53), NameServer))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.shutdown)
        root.write("/etc/resolv.conf", f"nameserver {address}\n")
        return {"server": f"https://api.usher.test:{self.cluster.port}", "tls-server-name": "kubernetes"}


class Pods(WithCluster):
    def setUp(self):
        super().setUp()
        self.image = Image(image_archive, new_folder())
        (self.cluster.dir / "usher.log").write_text("")

    def start_pod(self, pod, *flags, **environment):
        """Waits until its probes pass, and returns its user."""
        port, container = free_port(), pod["spec"]["containers"][0]
        process = self.cluster.spawn(
            "usher", [*self.image.command_of(pod, **environment), *flags, f"--secure-port={port}"])
        self.addCleanup(self.stop, process)
        for probe in "startupProbe", "readinessProbe", "livenessProbe":
            request = container[probe]["httpGet"]
            self.wait_until(f"the {probe} passes",
                            lambda: process.poll() is not None or https_get(port, request["path"])[0] == 200)
            self.assertIsNone(process.poll(), self.log())
        self.assertEqual(os.readlink(f"/proc/{process.pid}/exe"), str(self.image.path("/usr/local/bin/usher")))
        inside = Path(f"/proc/{process.pid}/uid_map").read_text().split()[0]
        return Path(f"/proc/{process.pid}").stat().st_uid if os.geteuid() == 0 else int(inside)

    def start_chart(self, **values):
        """Applies the chart, and does the kubelet's part for one replica."""
        objects = chart(**values)
        run("kubectl", "apply", f"--kubeconfig={self.cluster.kubeconfig}", "--filename=-",
            stdin="\n".join(map(json.dumps, objects.values())))
        pod = pod_of(objects["Deployment/usher"])
        (mount,) = pod["spec"]["containers"][0]["volumeMounts"]
        for name, text in objects["ConfigMap/usher"]["data"].items():
            self.image.write(f"{mount['mountPath']}/{name}", text)
        token = self.cluster.kubectl("create", "token", pod["spec"]["serviceAccountName"], "--namespace=kube-system")
        for name, text in [("token", token.strip()), ("ca.crt", self.cluster.ca_file.read_text()),
                           ("namespace", "kube-system")]:
            self.image.write(f"/var/run/secrets/kubernetes.io/serviceaccount/{name}", text)
        return self.start_pod(pod, "--bind-address=127.0.0.1", KUBERNETES_SERVICE_HOST="127.0.0.1",
                              KUBERNETES_SERVICE_PORT=self.cluster.port)

    def check_bindings(self, **spec):
        self.create(*(a_node(f"n{i}", "10") for i in range(5)), *(a_pod(f"p{i}", "1", **spec) for i in range(50)))
        self.wait_for_bindings(50)
        self.assertEqual(sorted(self.nodes_of_pods()), [f"n{i // 10}" for i in range(50)])

    def test_the_chart_binds_pods_as_its_user(self):
        self.assertEqual(self.start_chart(), 65532)
        self.check_bindings(schedulerName="usher")
        self.assertNotRegex(self.log(), r"(?m)^[WE]\d{4} ")

    def kubeadm_pod(self):
        """What kubeadm writes, with the manual's patch."""
        folder = new_folder()
        (folder / "patches").mkdir()
        (folder / "patches/kube-scheduler.yaml").write_text(example_in(TOP / "docs/migrating.md", "spec:"))
        kinds = {"InitConfiguration": {"localAPIEndpoint": {"advertiseAddress": "192.0.2.1"},
                                       "nodeRegistration": {"name": "first", "criSocket": f"unix://{folder}/none"},
                                       "patches": {"directory": str(folder / "patches")}},
                 "ClusterConfiguration": {"kubernetesVersion": run("kubeadm", "version", "--output=short")[:7]}}
        (folder / "kubeadm.yaml").write_text("\n---\n".join(
            json.dumps({"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": kind, **fields})
            for kind, fields in kinds.items()))
        run("unshare", "--map-root-user", "--net", "env", f"KUBEADM_INIT_DRYRUN_DIR={folder}", program("kubeadm"),
            "init", "phase", "control-plane", "scheduler", "--dry-run", f"--config={folder}/kubeadm.yaml")
        return parse((folder / "kube-scheduler.yaml").read_text())["Pod/kube-scheduler"]

    def write_scheduler_conf(self, **cluster):
        self.image.write("/etc/kubernetes/scheduler.conf",
                         self.kubeconfig({"token": self.cluster.scheduler_token}, **cluster), mode=0o600)

    def test_under_kubeadm_only_the_image_changes(self):
        pod = self.kubeadm_pod()
        self.assertEqual(pod["spec"]["containers"][0]["image"], f"REGISTRY/usher:{VERSION}")
        self.write_scheduler_conf(**self.authority())
        self.start_pod(pod)
        self.check_bindings()

    def test_the_static_pod_finds_its_server_by_dns_and_trusts_the_images_authorities(self):
        self.write_scheduler_conf(**self.by_name(self.image))
        with self.image.path(SYSTEM_AUTHORITIES).open("a") as authorities:
            authorities.write(self.cluster.ca_file.read_text())
        self.start_pod(static_pod())
        self.check_bindings()

    def test_an_exec_plugin_and_a_plugins_file_are_added_as_the_manual_says(self):
        folder = new_folder()
        (folder / "Dockerfile").write_text(example_in(DEPLOY / "README.md", "FROM usher:"))
        compile_token_plugin(folder / "my-login", "-Wl,--no-as-needed", "-l:libdl.so.2", "-l:libresolv.so.2")
        shutil.copy(Path(USHER).parent / "test/examples/recently_used.so", folder)
        storage = new_folder()
        buildah = ["buildah", f"--root={storage}/root", f"--runroot={storage}/run", "--storage-driver=vfs"]
        run(*buildah, "pull", f"docker-archive:{image_archive}")
        run(*buildah, "build", "--isolation=chroot", "--pull-never", "--tag=mine", folder)
        run(*buildah, "push", "mine", f"docker-archive:{storage}/mine.tar")
        run(*buildah, "rmi", "--all", "--force")

        self.image = Image(storage / "mine.tar", new_folder())
        self.image.write("/etc/login/kubeconfig",
                         self.kubeconfig(self.by_plugin(self.cluster.admin_token), **self.authority()))
        plugins = {"score": {"enabled": [{"name": "RecentlyUsed", "weight": 10}]}}
        self.start_chart(extraArgs=["--plugin=/plugins/recently_used.so"],
                         config={"clientConnection": {"kubeconfig": "/etc/login/kubeconfig"},
                                 "profiles": [{"schedulerName": "usher", "plugins": plugins}]})
        self.create(a_node("n1"), a_node("n2"), *(a_pod(f"p{i}", "1", schedulerName="usher") for i in range(3)))
        self.wait_for_bindings(3)
        self.assertEqual(self.nodes_of_pods(), ["n1"] * 3)
        self.assertIn("the plugin has KUBERNETES_EXEC_INFO=", self.log())


class KubectlUsher(WithCluster):
    HOME = "/home/a:b c/.krew"  # To the loader, a colon in a path divides it.

    def setUp(self):
        """Does Krew's part, in a root that holds nothing else."""
        super().setUp()
        self.root = Root(new_folder())
        manifest = parse((release / "usher.yaml").read_text())["Plugin/usher"]["spec"]
        (platform,) = manifest["platforms"]
        archive = release / platform["uri"].removeprefix(URL + "/")
        self.assertEqual((manifest["version"], platform["sha256"]),
                         (f"v{VERSION}", hashlib.sha256(archive.read_bytes()).hexdigest()))
        store = f"{self.HOME}/store/usher/{manifest['version']}"
        with tarfile.open(archive) as files:
            self.assertEqual([each for each in files if ".." in each.name or not (each.isfile() or each.isdir())], [])
            files.extractall(self.root.path(store))
        self.launcher = f"{store}/{platform['bin']}"
        self.root.path("/bin").mkdir()
        self.root.path("/bin/kubectl-usher").symlink_to(self.launcher)

    def ask(self, *arguments, command="kubectl-usher", stdin="", **environment):
        return subprocess.run(self.root.command([command, *arguments], {"PATH": "/bin", **environment}, 1000, 1000),
                              input=stdin, capture_output=True, text=True, timeout=120)

    def check_live_answer(self, **environment):
        done = self.ask("explain", "web", "-o", "json", KUBECONFIG="/kubeconfig", **environment)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(json.loads(done.stdout)["node"], "large")
        return done

    def make_cluster(self, user, **cluster):
        self.create(a_node("small", "1"), a_node("large", "8"), a_pod("web", "2"))
        self.root.write("/kubeconfig", self.kubeconfig(user, **cluster))

    def test_it_explains_in_a_root_that_holds_nothing_else(self):
        cluster, pod = (TOP / f"examples/tutorial/{name}.yaml" for name in ("cluster", "reports"))
        expected = subprocess.run([USHER, "explain", "-f", cluster, "-f", pod], capture_output=True, text=True).stdout
        self.assertIn("It would fit if you did one of these", expected)
        self.root.write("/cluster.yaml", cluster.read_text())
        self.assertCountEqual(os.listdir(self.root.folder), ["bin", "home", "cluster.yaml"])
        for command in "kubectl-usher", "bin/kubectl-usher", self.launcher:
            with self.subTest(command):
                done = self.ask("explain", "-f", "cluster.yaml", "-f", "-", command=command, stdin=pod.read_text())
                self.assertEqual((done.returncode, done.stdout, done.stderr), (1, expected, ""))

    def test_it_knows_the_time_zones(self):
        def resource(kind, **spec):
            return {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": "it"}, "spec": spec}
        in_summer = "timestamp('2026-07-01T12:00:00Z').getHours('Europe/Paris') == 14"
        objects = [a_node("n1"), a_pod("web", resourceClaims=[{"name": "it", "resourceClaimName": "it"}]),
                   resource("DeviceClass", selectors=[{"cel": {"expression": in_summer}}]),
                   resource("ResourceSlice", driver="example.com", nodeName="n1", devices=[{"name": "one"}],
                            pool={"name": "n1", "generation": 1, "resourceSliceCount": 1}),
                   resource("ResourceClaim",
                            devices={"requests": [{"name": "it", "exactly": {"deviceClassName": "it"}}]})]
        done = self.ask("explain", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_it_does_not_become_a_scheduler(self):
        done = self.ask()
        self.assertEqual(done.returncode, 2)
        self.assertIn("name a command", done.stderr)

    def test_a_launcher_that_was_copied_alone_says_so(self):
        shutil.copy(self.root.path(self.launcher), self.root.path("/bin/copy"))
        done = self.ask("--version", command="copy")
        self.assertEqual(done.returncode, 2)
        self.assertIn("keep the unpacked folder whole", done.stderr)

    def test_kubectl_runs_it(self):
        folder = new_folder()
        (folder / "kubectl-usher").symlink_to(self.root.path(self.launcher))
        self.assertIn(VERSION, run("env", f"PATH={folder}", program("kubectl"), "usher", "--version"))

    def test_it_reads_a_cluster_with_no_file_but_the_kubeconfig(self):
        self.make_cluster({"token": self.cluster.admin_token}, **self.authority())
        self.check_live_answer()

    def test_it_resolves_a_name_without_the_modules_of_another_system(self):
        self.make_cluster({"token": self.cluster.admin_token}, **self.authority(), **self.by_name(self.root))
        self.check_live_answer()
        self.root.write("/etc/nsswitch.conf",
                        "hosts: files myhostname mdns4_minimal [NOTFOUND=return] resolve [!UNAVAIL=return] dns\n")
        self.check_live_answer()

    def test_it_trusts_the_users_authorities_or_else_the_systems_or_else_its_own(self):
        self.make_cluster({"token": self.cluster.admin_token})
        right, own = self.cluster.ca_file.read_text(), f"{os.path.dirname(self.launcher)}/share/ca-certificates.crt"
        wrong = self.root.path(own).read_text()

        def check_refusal():
            done = self.ask("explain", "web", KUBECONFIG="/kubeconfig")
            self.assertEqual(done.returncode, 2)
            self.assertIn("certificate", done.stderr)
        check_refusal()
        self.root.write(own, right)
        self.check_live_answer()
        self.root.write("/etc/pki/tls/certs/ca-bundle.crt", wrong)
        check_refusal()
        self.check_live_answer(SSL_CERT_FILE=own)
        self.root.write(own, wrong)
        self.root.write("/etc/pki/tls/certs/ca-bundle.crt", right)
        self.check_live_answer()

    def test_an_exec_plugin_inherits_no_library_path(self):
        self.make_cluster(self.by_plugin(self.cluster.admin_token), **self.authority())
        compile_token_plugin(self.root.path("/bin/my-login"), "-static")
        self.root.write("/dev/null", "")  # The plugin's standard input.
        for given in {}, {"LD_LIBRARY_PATH": "/opt/lib"}:
            inherited = dict(re.findall(r"^the plugin has (\w+)=(.*)", self.check_live_answer(**given).stderr, re.M))
            self.assertCountEqual(inherited,
                                  ["PATH", "KUBECONFIG", "KUBERNETES_EXEC_INFO", "SSL_CERT_FILE", "TZDIR", *given])
            self.assertLessEqual(given.items(), inherited.items())
            self.assertEqual(self.root.path(inherited["TZDIR"] + "/Europe/Paris").read_bytes()[:4], b"TZif")
