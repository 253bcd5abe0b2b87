"""`usher simulate` with changes, and its report in a browser. For workloads, see e2e/test_admission.py."""

import json
import os
import pty
import subprocess

import state
from browser import Browser
from extender import Extender, names_in
from mixed import mixed
from objects import a_configuration, a_node, a_pod, a_workload, annotated, in_zone, labelled, owned
from program import EXAMPLES, ProgramTest
from releases import Release
from running import HOSTNAME, ZONE, stored

NODES = [in_zone(a_node("a1"), "a"), in_zone(a_node("a2"), "a"), in_zone(a_node("b1"), "b")]


def replica(name, node, cpu="1"):
    pod = labelled(a_pod(name, cpu, nodeName=node), **{"app": "web", "pod-template-hash": "old"})
    return owned(pod, "ReplicaSet", "web-old")


def daemon(node, cpu="1"):
    return owned(a_pod(f"agent-{node}", cpu, nodeName=node), "DaemonSet", "agent")


class WhatIf(ProgramTest):
    def result(self, *arguments, status=0):
        return json.loads(self.usher("simulate", "-o", "json", *arguments, status=status).stdout)

    def test_a_drain_moves_all_but_daemons(self):
        file = self.cluster(*NODES, daemon("a1"), replica("x", "a1", "3"), a_pod("bare", "2", nodeName="a2"))
        self.assertEqual(self.result("-f", file, "--drain=a1")["placements"],
                         [{"pod": "default/x", "node": "b1", "from": "a1"}])
        for flag in "--drain-zone=a", "--drain=a1,a2", "--drain=topology.kubernetes.io/zone=a":
            result = self.usher("simulate", "-owide", "-f", file, flag, status=1)
            self.assertRegex(result.stdout, r"default/bare +a2 +pending: 0/3 nodes are available: 1 Insufficient cpu")
            self.assertIn("would not come back: default/bare\n", result.stderr)
        self.assertIn('no node "a3"; did you mean', self.usher("simulate", "-f", file, "--drain=a3", status=2).stderr)
        self.assertIn("Draining a2 evicts",
                      self.usher("simulate", "-f", file, f"--drain={ZONE}=a,{HOSTNAME}=a2").stdout)
        self.assertIn("use the name of a node", self.usher("simulate", "-f", file, "--drain=", status=2).stderr)
        self.assertIn("no node has the label", self.usher("simulate", "-f", file, "--drain-zone=c", status=2).stderr)

    def test_new_nodes_are_hosts_of_their_own_and_have_their_daemons(self):
        apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
            {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "web"}}}]}}
        file = self.cluster(NODES[0], daemon("a1"), a_pod("too-big", "4", priority=0),
                            a_workload("Deployment", "web", a_pod("", "3", affinity=apart), replicas=3))
        fates = self.simulate("-f", file, "--drain=a1", "--add-nodes=3", "--like=a1")
        self.assertIn("3 Insufficient cpu", fates.pop("too-big"))
        self.assertEqual(sorted(fates.values()), ["a1-new-1", "a1-new-2", "a1-new-3"])

    def test_applying_a_deployment_scales_it_or_replaces_its_pods(self):
        cluster = self.cluster(*NODES, replica("x", "a1"), replica("y", "a2"))
        for cpu, replicas, story in [("1", 2, ("unchanged", 0)), ("1", 5, ("scaled", 3)), ("1", 1, ("scaled", 0)),
                                     ("3", 3, ("updated", 3))]:
            change = a_workload("Deployment", "web", a_pod("", cpu), replicas=replicas)
            self.assertEqual(self.story(cluster, change), story)

    def test_every_workload_of_a_release_gets_its_pods(self):
        for seed in range(10):
            release = Release(seed, 60)
            change = self.file("release.json", release.manifests)
            for flag, marks in ("--apply", {}), ("-f", {"usher/kubernetes-version": "1.34"}):
                cluster = self.cluster(*(annotated(each, **marks) if each["kind"] in ("Node", "Pod") else stored(each)
                                         for each in release.cluster))
                with self.subTest(seed=seed, flag=flag):
                    self.assertEqual(release.placed_in(self.result("-f", cluster, flag, change)), release.new_pods)

    def test_a_release_fails_if_its_last_workload_does_not_fit(self):
        running = [stored(a_workload("Deployment", name, a_pod(""))) for name in "ab"]
        release = [a_workload("Deployment", "a", a_pod("", "1")), a_workload("Deployment", "b", a_pod("", "400"))]
        result = self.usher("simulate", "-f", self.cluster(NODES[0], *running, daemon("a1")),
                            "--apply", self.file("release.json", release), status=1)
        self.assertIn("1 placed, 1 pending", result.stdout)

    def story(self, cluster, change, status=0):
        """What is done to the workload, and how many new pods there are."""
        result = self.result("-f", cluster, "--apply", self.file("change.json", change), status=status)
        return result.get("workloads", [{}])[0].get("change"), len(result["placements"] + result["pending"])

    def test_a_rollout_goes_by_the_template_that_was_there(self):
        with_sidecar = [replica(name, "a1") for name in "xy"]
        for pod in with_sidecar:
            pod["spec"]["containers"].append({"name": "proxy", "image": "proxy"})
        cluster = self.cluster(*NODES, stored(a_workload("Deployment", "web", a_pod("", "1"), replicas=2)),
                               *with_sidecar)
        self.assertEqual(self.story(cluster, a_workload("Deployment", "web", a_pod("", "1"))), ("unchanged", 0))
        missing = [{"name": "v", "persistentVolumeClaim": {"claimName": "none"}}]
        for change in {"volumes": missing}, {"schedulingGates": [{"name": "a"}]}:
            self.assertEqual(self.story(cluster, a_workload("Deployment", "web", a_pod("", "1", **change)), status=1),
                             ("updated", 1))
        self.assertEqual(self.story(self.cluster(*NODES, replica("x", "a1"), replica("y", "a1")),
                                    a_workload("Deployment", "web", a_pod("", "1", volumes=missing)), status=1),
                         ("updated", 1))

    def test_a_workload_leaves_the_pods_of_another_alone(self):
        others = [owned(labelled(a_pod(kind, nodeName="a1"), app="web"), kind, "web-db")
                  for kind in ("StatefulSet", "DaemonSet")]
        cluster = self.cluster(*NODES, *others)
        self.assertEqual(self.story(cluster, a_workload("Deployment", "web", a_pod("", "1"))), ("new", 1))
        self.assertEqual(self.story(cluster, a_workload("DaemonSet", "web", a_pod("", "1"))), ("new", 3))

    def test_further_replicas_have_the_revision_and_priority_of_those_that_run(self):
        apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
            {"topologyKey": HOSTNAME, "labelSelector": {}, "matchLabelKeys": ["pod-template-hash"]}]}}
        web = stored(a_workload("Deployment", "web", a_pod("", affinity=apart, priorityClassName="unknown")))
        self.assertEqual(self.result("-f", self.cluster(*NODES, web, replica("x", "a1")),
                                     "--how-many=web")["howMany"]["nodes"],
                         {"a2": 1, "b1": 1})

    def test_a_pod_that_goes_gives_up_its_devices_and_its_ephemeral_volume(self):
        def claim(kind, name, **fields):
            owner = {"uid": "default/x", "controller": True}
            return {"kind": kind, "metadata": {"name": name, "uid": name, "ownerReferences": [owner],
                                               "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}, **fields}
        on_a1 = {"nodeSelectorTerms": [{"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": ["a1"]}]}]}
        gpu = {"devices": {"requests": [{"name": "r", "exactly": {"deviceClassName": "gpu"}}]}}
        taken = {"devices": {"results": [{"request": "r", "driver": "d", "pool": "p", "device": "gpu"}]}}
        pod = replica("x", "a1")
        pod["spec"] |= {"volumes": [{"name": "v", "ephemeral": {}}],
                        "resourceClaims": [{"name": "c", "resourceClaimName": "c"}]}
        objects = [
            {"kind": "DeviceClass", "metadata": {"name": "gpu"}},
            {"kind": "ResourceSlice", "metadata": {"name": "s"}, "spec": {
                "driver": "d", "pool": {"name": "p", "resourceSliceCount": 1}, "allNodes": True,
                "devices": [{"name": "gpu"}]}},
            {"kind": "ResourceClaimTemplate", "metadata": {"name": "gpu"}, "spec": {"spec": gpu}},
            claim("ResourceClaim", "c", spec=gpu, status={"allocation": taken, "reservedFor": [{"uid": "default/x"}]}),
            claim("PersistentVolumeClaim", "x-v", spec={"storageClassName": "local", "volumeName": "pv"}),
            {"kind": "PersistentVolume", "metadata": {"name": "pv"}, "spec": {
                "storageClassName": "local", "nodeAffinity": {"required": on_a1},
                "claimRef": {"namespace": "default", "name": "x-v", "uid": "x-v"}}}]
        for mode in "Immediate", "WaitForFirstConsumer":
            local = {"kind": "StorageClass", "metadata": {"name": "local"}, "provisioner": "a",
                     "volumeBindingMode": mode}
            cluster = self.cluster(*NODES, pod, local, *objects)
            self.assertEqual(self.simulate("-f", cluster, "--drain=a1"), {"x": "a2"})
        newer = a_pod("", resourceClaims=[{"name": "c", "resourceClaimTemplateName": "gpu"}])
        for strategy, status in ({}, 1), ({"type": "Recreate"}, 0):
            self.assertEqual(self.story(cluster, a_workload("Deployment", "web", newer, strategy=strategy), status),
                             ("updated", 1))

    def test_an_applied_claim_is_bound_to_a_volume_that_suits_it(self):
        volumes = [{"kind": "PersistentVolume", "metadata": {"name": name}, "spec": {"capacity": {"storage": size}}}
                   for name, size in (("small", "1Gi"), ("large", "9Gi"))]
        user = a_pod("web", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}])
        for name, size, status in ("small", "1Gi", 0), ("small", "2Gi", 1), ("", "2Gi", 0), ("", "10Gi", 1):
            claim = {"kind": "PersistentVolumeClaim", "metadata": {"name": "data"},
                     "spec": {"volumeName": name, "resources": {"requests": {"storage": size}}}}
            self.story(self.cluster(*NODES), {"kind": "List", "items": [claim, *volumes, user]}, status)

    def test_other_files_are_applied_to_a_snapshot(self):
        nodes = [annotated(each, **{"usher/kubernetes-version": "1.34"}) for each in NODES]
        snapshot = self.cluster(*nodes, replica("x", "a1"))
        change = self.file("web.json", stored(a_workload("Deployment", "web", a_pod("", "1"), replicas=3)))
        for files in (snapshot, change), (change, snapshot):
            self.assertEqual(len(self.simulate("-f", files[0], "-f", files[1])), 2)

    def test_a_workload_from_a_cluster_gets_no_pods_unless_it_is_applied(self):
        shop = stored(a_workload("Deployment", "shop", a_pod(""), replicas=2))
        cluster, change = self.cluster(*NODES, replica("x", "a1")), self.file("shop.json", shop)
        result = self.usher("simulate", "-f", cluster, "-f", change)
        self.assertIn("0 placed", result.stdout)
        self.assertIn("unless it is applied", result.stderr)
        self.assertEqual(len(self.simulate("-f", cluster, "--apply", change)), 2)

    def test_a_bad_workload_is_refused_at_its_field(self):
        for change, message in [
            ({"replicas": 2_000_000}, "spec.replicas: 2000000 is too many"),
            ({"selector": {"matchLabels": {"a": "b"}}}, "spec.selector: does not match the labels of the template"),
            ({"template": {}}, "spec.template.spec: is missing"),
            (a_workload("Deployment", "web", a_pod("", "lots"))["spec"], "spec.template.spec.containers[0].resources"),
        ]:
            file = self.cluster(*NODES, a_workload("Deployment", "web", a_pod(""), **change))
            self.assertIn(f'cluster.json: Deployment "web": {message}',
                          self.usher("simulate", "-f", file, status=2).stderr)

    def test_how_many_more_replicas_fit_without_preempting(self):
        claims = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": {"storageClassName": "disks"}}]}
        disks = {"kind": "StorageClass", "metadata": {"name": "disks"}, "provisioner": "example.com/disks"}
        limit = {"kind": "CSINode", "metadata": {"name": "a1"},
                 "spec": {"drivers": [{"name": "example.com/disks", "allocatable": {"count": 2}}]}}
        file = self.cluster(*NODES, disks, limit, replica("x", "a1", "10m"),
                            a_pod("urgent", "1", priority=9, nodeName="b1"),
                            a_workload("StatefulSet", "db", a_pod("", "1"), replicas=0, **claims))
        for subject, nodes in [("x", {"a1": 399, "a2": 400, "b1": 300}), ("urgent", {"a1": 3, "a2": 4, "b1": 3}),
                               ("sts/db", {"a1": 2, "a2": 4, "b1": 3})]:
            result = self.result("-f", file, "--how-many", subject)
            self.assertEqual((result["howMany"]["nodes"], result["howMany"]["replicas"], result["placements"]),
                             (nodes, sum(nodes.values()), []))
            self.assertIn("Insufficient cpu", result["howMany"]["message"])

    def test_two_configurations_side_by_side(self):
        arguments = ["-f", self.cluster(*NODES, replica("x", "a1"), replica("y", "b1")), "--reschedule",
                     "--compare", EXAMPLES / "bin-packing.yaml"]
        self.assertEqual(self.result(*arguments)["comparison"]["differences"],
                         [{"pod": "default/y", "node": "a2", "comparedNode": "a1"}])
        self.assertRegex(self.usher("simulate", *arguments).stdout, r"\nnodes with a pod +2 +1\n")

    def test_a_long_run_shows_a_bar_on_a_terminal_and_wipes_it(self):
        def wait(request):
            extender.released.wait(30)
            return {"nodenames": names_in(request)}
        extender = self.enterContext(Extender(filter=wait))
        config = a_configuration(extenders=[{"urlPrefix": extender.url, "filterVerb": "filter", "httpTimeout": "60s",
                                             "nodeCacheCapable": True}])
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen([os.environ["USHER"], "simulate", "--config", self.file("config.json", config),
                               "--call-extenders", "-f", self.cluster(*NODES, a_pod("a"), a_pod("b"))],
                              cwd=self.folder, stdout=terminal, stderr=terminal) as process:
            os.close(terminal)
            self.assertRegex(os.read(screen, 1000), rb"^\rscheduling \[ {30}\] 0 of 2 pods")
            extender.released.set()
            shown = b""
            while b"2 placed" not in shown:
                shown += os.read(screen, 1000)
        self.assertIn(b"\r\x1b[KPASS", shown)
        self.assertEqual(process.returncode, 0)


class Report(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())

    def report(self, *arguments, status=0):
        result = json.loads(self.usher("simulate", *arguments, "--report=out.html", "-ojson", status=status).stdout)
        self.browser.resize(1200)
        self.browser.open((self.folder / "out.html").as_uri())
        self.assertEqual(self.browser.faults(), [])
        return result

    def test_it_shows_the_result_in_pictures(self):
        state.dump(mixed(90, 900), self.folder / "mixed.json")
        result = self.report("-f", "mixed.json", "--drain-zone=zone-c", "--add-nodes=6", "--like=node-000006",
                             status=1)
        page = self.browser
        page.screenshot("report")
        self.assertEqual([page.figures()[key] for key in ("placed", "pending", "schedulable nodes")],
                         [str(len(result["placements"])), str(len(result["pending"])), "66"])
        self.assertEqual(sum(int(row[0]) for row in page.rows("pending")), len(result["pending"]))
        self.assertEqual([row[:3] for row in page.rows("zones")],
                         [["zone-a", "36", "0"], ["zone-b", "30", "0"], ["zone-c", "30", "30"]])
        self.assertEqual((len(page.texts("#map rect title")), len(page.texts("#map .wide .off"))), (96, 30))
        share = int(page.rows("zones")[0][4].split()[-1].rstrip("%"))
        track, bar = page.evaluate("[...document.querySelectorAll('#zones rect')].map(e => e.getBBox().width)")[:2]
        self.assertAlmostEqual(100 * bar / track, share, delta=1)
        page.resize(380)
        self.assertEqual(page.faults(), [])

    def test_a_comparison_and_hostile_names(self):
        evil = '"><script>document.title="x"</script><img src=x>{}'
        self.report("-f", self.cluster(in_zone(a_node(evil), evil), NODES[0], a_pod(evil, "1"), a_pod("b", "1")),
                    "--compare", EXAMPLES / "bin-packing.yaml", "--how-many=b")
        self.browser.screenshot("comparison")
        self.assertIn(["more replicas", "6", "6"], self.browser.rows("comparison"))
        self.assertEqual(self.browser.rows("differences"), [["default/b", "a1", evil]])
        self.assertEqual(self.browser.evaluate("document.title"), "usher simulate")

    def test_a_failed_run_leaves_the_old_report(self):
        (self.folder / "out.html").write_text("old")
        self.usher("simulate", "-f", "absent", "--report=out.html", status=2)
        self.assertEqual([(each.name, each.read_text()) for each in self.folder.iterdir()], [("out.html", "old")])
