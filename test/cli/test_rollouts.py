"""A release is played as the controllers play it. e2e/test_gate.py asks the real ones."""

from objects import a_node, a_pod, annotated, labelled, owned
from running import (HOSTNAME, ChangeTest, an_object, apart, changed, needing, nodes, running, stored, unready,
                     with_spec, workload)


def rolling(surge, down, key="strategy"):
    return {key: {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": down}}}


class Deployments(ChangeTest):
    def test_a_rollout_needs_room_for_its_surge_unless_a_pod_may_be_down(self):
        for replicas, strategy, problems, counts in [
                (3, {}, ["StuckRollout"], (3, 1)), (4, {}, [], (4, 0)), (3, rolling(0, 1), [], (3, 0)),
                (3, rolling("100%", "33%"), ["StuckRollout"], (3, 3)), (3, rolling(1, "34%"), [], (3, 0)),
                (3, {"strategy": {"type": "Recreate"}}, [], (3, 0)), (3, {"paused": True}, [], (3, 0))]:
            with self.subTest(replicas=replicas, **strategy):
                web = workload("Deployment", pod=apart(), replicas=replicas, **strategy)
                cluster = [*nodes(replicas), *running(web, *(f"n{i}" for i in range(replicas)))]
                self.check(cluster, [changed(web)], problems, web=counts)

    def test_a_template_that_fits_nowhere_takes_down_as_many_as_the_strategy_allows(self):
        for strategy, counts in [({}, (27, 18)), (rolling(1, 0), (36, 1)),
                                 ({"strategy": {"type": "Recreate"}}, (0, 36))]:
            web = workload("Deployment", replicas=36, **strategy)
            result = self.result([*nodes(12), *running(web, *(f"n{i % 12}" for i in range(36)))],
                                 [changed(web, **needing("5"))])
            self.assertEqual([(each["readyBefore"], each["ready"], each["pending"]) for each in result["workloads"]],
                             [(36, *counts)])
            self.assertEqual(len(result["problems"]), 1)

    def test_more_replicas_come_from_the_old_template_until_the_new_one_works(self):
        web = workload("Deployment", replicas=2, **rolling(1, 0))
        self.check([*nodes(2), *running(web, "n0", "n1")], [with_spec(changed(web, **needing("5")), replicas=5)],
                   ["StuckRollout"], web=(5, 1))

    def test_any_change_to_the_template_is_a_rollout_and_the_servers_defaults_are_none(self):
        web = changed(workload("Deployment", replicas=1), env=[{"name": "A", "value": "1"}],
                      ports=[{"containerPort": 80, "hostPort": 80}], readinessProbe={"httpGet": {"port": 80}})
        web["spec"]["template"]["metadata"]["annotations"] = {"checksum": "1"}
        on_server = changed(web, imagePullPolicy="Always", terminationMessagePolicy="File", **needing("1000m"),
                            ports=[{"containerPort": 80, "hostPort": 80, "protocol": "TCP"}],
                            readinessProbe={"httpGet": {"port": 80, "path": "/", "scheme": "HTTP"},
                                            "periodSeconds": 10})
        on_server["spec"]["template"]["spec"] |= {"dnsPolicy": "ClusterFirst", "securityContext": {}}
        on_server["spec"]["template"]["metadata"]["annotations"] |= {"kubectl.kubernetes.io/restartedAt": "then"}
        restarted = changed(web, name="main")
        restarted["spec"]["template"]["metadata"]["annotations"] |= {"kubectl.kubernetes.io/restartedAt": "now"}
        dump = [*nodes(1), *running(on_server, "n0")]
        self.usher("snapshot", "-f", self.cluster(*dump), "snapshot.json")
        self.assertNotIn('"env"', (self.folder / "snapshot.json").read_text())
        for source in "cluster.json", "snapshot.json":
            for manifest, status in (web, 0), (changed(web, env=[{"name": "A", "value": "2"}]), 1), (restarted, 1):
                self.usher("simulate", "-f", source, "--apply", self.file("web.json", manifest), status=status)

    def test_a_snapshot_with_no_digest_goes_by_what_it_has_and_says_so(self):
        web = workload("Deployment", pod=apart(), replicas=1)
        cluster = [annotated(nodes(1)[0], **{"usher/kubernetes-version": "1.34"}), *running(web, "n0")]
        result = self.check(cluster, [changed(web, env=[{"name": "A"}])], [], placed=0)
        self.assertIn("this snapshot is too old", result["warnings"])
        self.check(cluster, [changed(web)], ["StuckRollout"])

    def test_a_rollout_that_was_stuck_fails_no_release_and_a_rollback_ends_it(self):
        good = workload("Deployment", replicas=2)
        bad = changed(good, **needing("9"))
        sets = [owned(stored({**each, "kind": "ReplicaSet", "metadata": {"name": f"web-{name}"}}), "Deployment", "web")
                for each, name in ((good, "a"), (with_spec(bad, replicas=1), "b"))]
        cluster = [*nodes(1), *sets, *running(good, "n0", "n0", revision="a")[1:], *running(bad, None, revision="b")]
        self.assertTrue(self.check(cluster, [bad], [], web=(2, 1))["pending"][0]["pendingBefore"])
        self.check(cluster, [good], [], web=(2, 0), placed=0)
        self.check([*cluster, a_node("large", "18")], None, [], "--drain=n0", web=(2, 0), placed=2)

    def test_new_pods_request_what_a_webhook_has_added_to_the_old_ones(self):
        web = workload("Deployment", replicas=1)
        deployment, pod = running(web, "n0")
        pod["spec"]["containers"] = [*pod["spec"]["containers"], {"name": "proxy", **needing("1500m")}]
        self.check([*nodes(1), deployment, pod], [web], [], placed=0)
        result = self.check([*nodes(1), deployment, pod], [changed(web)], ["StuckRollout"])
        self.assertIn("a webhook has added containers", result["warnings"])

    def test_scaling_down_takes_the_pending_pod_and_then_the_crowded_node(self):
        web = workload("Deployment", cpu="2", replicas=4)
        cluster = [*nodes(2), *running(web, "n0", "n0", "n1", None), a_pod("other", "2", nodeName="n1")]
        result = self.check(cluster, [with_spec(web, replicas=2), a_pod("new", "2")], [], web=(2, 0))
        self.assertEqual(result["placements"], [{"pod": "default/new", "node": "n0"}])

    def test_the_steps_of_a_large_rollout_do_not_grow_with_it(self):
        web = workload("Deployment", cpu="10m", replicas=5000, **rolling(1, 0))
        self.check([*nodes(50), *running(web, *(f"n{i % 50}" for i in range(5000)))], [changed(web)], [], placed=5000)


class StatefulSets(ChangeTest):
    def test_pods_come_in_order_unless_they_are_parallel(self):
        self.check(nodes(2), [workload("StatefulSet", pod=apart(), replicas=5)], ["Pending"], web=(2, 1))
        self.check(nodes(2), [workload("StatefulSet", pod=apart(), replicas=5, podManagementPolicy="Parallel")],
                   ["Pending"], web=(2, 3))

    def test_an_update_goes_from_the_top_and_stops_at_a_pod_that_is_pending(self):
        web = workload("StatefulSet", replicas=3)
        cluster = [*nodes(2), *running(web, "n0", "n1", "n0")]
        result = self.check(cluster, [changed(web, **needing("9"))], ["StuckRollout"], web=(2, 1))
        self.assertEqual(result["pending"][0]["pod"], "default/web-2")
        for strategy, names in ({}, "210"), ({"rollingUpdate": {"partition": 1}}, "21"), ({"type": "OnDelete"}, ""):
            result = self.check(cluster, [with_spec(changed(web), updateStrategy=strategy)], [], web=(3, 0))
            self.assertEqual("".join(each["pod"][-1] for each in result["placements"]), names)

    def test_a_pod_that_is_not_ready_holds_up_a_change_and_nothing_else(self):
        web = workload("StatefulSet", replicas=2)
        stateful_set, first, second = running(web, "n0", "n0")
        cluster = [*nodes(1), stateful_set, unready(first), second]
        self.check(cluster, [web], [])
        for release in changed(web), with_spec(web, replicas=3):
            result = self.check(cluster, [release], ["StuckRollout"], web=(1, 0))
            self.assertIn("waits for default/web-0, which is not ready", result["problems"][0]["message"])

    def test_claims_take_the_free_volumes_that_suit_them(self):
        terms = {"storageClassName": "by-hand", "accessModes": ["ReadWriteOnce"]}
        claim = {"metadata": {"name": "data"}, "spec": {**terms, "resources": {"requests": {"storage": "2Gi"}}}}
        volumes = [an_object("v1", "PersistentVolume", f"v{i}", **terms, capacity={"storage": f"{1 + i % 3}Gi"})
                   for i in range(300)]
        web = workload("StatefulSet", cpu="0", replicas=201, volumeClaimTemplates=[claim])
        self.check([*nodes(2), *volumes], [web], ["Pending"], web=(200, 1))

    def test_a_deployment_of_the_same_name_leaves_the_numbers_to_it(self):
        result = self.check(nodes(2), [workload("Deployment", replicas=2), workload("StatefulSet", replicas=3)], [])
        self.assertEqual(len({each["pod"] for each in result["placements"]}), 5)


def a_disk(name="data", modes=("ReadWriteOnce",), **source):
    claim = an_object("v1", "PersistentVolumeClaim", name, accessModes=modes, volumeName=name)
    return [stored(annotated(claim, **{"pv.kubernetes.io/bind-completed": "yes"})),
            an_object("v1", "PersistentVolume", name, accessModes=modes,
                      **(source or {"csi": {"driver": "disks.example.com", "volumeHandle": name}}))]


def mounting(*claims):
    return {"volumes": [{"name": each, "persistentVolumeClaim": {"claimName": each}} for each in claims]}


class Attachments(ChangeTest):
    """e2e/test_attachments.py asks the real attach-detach controller."""

    def test_a_surge_pod_on_another_node_waits_for_a_volume_that_is_for_one_node(self):
        driver = an_object("storage.k8s.io/v1", "CSIDriver", "disks.example.com")
        web = workload("Deployment", pod=mounting("data"))
        for objects, hangs in [(a_disk(), True), ([*a_disk(), driver], True),
                               (a_disk(awsElasticBlockStore={"volumeID": "vol-1"}), True),
                               ([*a_disk(), with_spec(driver, attachRequired=False)], False),
                               (a_disk(modes=["ReadWriteOnce", "ReadWriteMany"]), False),
                               (a_disk(nfs={"server": "files", "path": "/"}), False)]:
            with self.subTest(objects):
                result = self.check([*nodes(2), *objects, *running(web, "n0")], [changed(web)],
                                    ["StuckRollout"] * hangs, web=(1, 0))
                self.assertEqual("cannot start on n1, as the volume of its claim data is attached to another node"
                                 in str(result["problems"]), hangs)
                self.check([*nodes(1), *objects, *running(web, "n0")], [changed(web)], [])

    def test_it_starts_once_the_old_pod_has_gone(self):
        for strategy in {"strategy": {"type": "Recreate"}}, rolling(1, 1):
            web = workload("Deployment", pod=mounting("data"), **strategy)
            self.check([*nodes(2), *a_disk(), *running(web, "n0")], [changed(web)], [], web=(1, 0))
        web = workload("Deployment", pod=mounting("data"))
        self.check([*nodes(2), *a_disk(), *running(web, "n0")], None, [], "--drain=n0", "--lose-each=zone",
                   "--add-nodes=2", "--like=n0", web=(1, 0))

    def test_only_the_replicas_on_one_node_start(self):
        web = workload("Deployment", cpu="10m", pod=mounting("data", "logs"), replicas=2000)
        self.check([*nodes(5), *a_disk(), *a_disk("logs")], [web], ["StuckRollout"], web=(400, 0))

    def test_each_of_many_workloads_is_judged_by_its_own_volume(self):
        cluster, release = nodes(2, "1000"), []
        cluster[0] = a_node("n0", "1000", unschedulable=True)
        for i in range(300):
            web = workload("Deployment", f"w{i}", pod=mounting(f"d{i}"), **rolling(1, i % 2))
            cluster += [*a_disk(f"d{i}"), *running(web, "n0")]
            release.append(changed(web))
        self.assertEqual([each["object"] for each in self.result(cluster, release)["problems"]],
                         [f"Deployment default/w{i}" for i in range(0, 300, 2)])


class DaemonSets(ChangeTest):
    def test_a_rollout_stops_once_its_share_of_pods_is_pending(self):
        for strategy, counts in [({}, (5, 1)), (rolling(0, "50%", "updateStrategy"), (3, 3)),
                                 (rolling(2, 0, "updateStrategy"), (6, 2))]:
            web = workload("DaemonSet", **strategy)
            cluster = [*nodes(6), *running(web, *(f"n{i}" for i in range(6)))]
            self.check(cluster, [changed(web, **needing("9"))], ["StuckRollout"], web=counts)
            self.check(cluster, [changed(web)], [], web=(6, 0), placed=6)

    def test_a_dead_node_uses_up_what_may_be_unavailable(self):
        web, (dead, alive) = workload("DaemonSet"), nodes(2)
        dead["status"]["conditions"] = [{"type": "Ready", "status": "Unknown"}]
        daemon_set, first, second = running(web, "n0", "n1")
        self.check([dead, alive, daemon_set, unready(first), second], [changed(web)], ["StuckRollout"], web=(1, 0))

    def test_a_surge_cannot_share_a_host_port(self):
        web = changed(workload("DaemonSet"), ports=[{"containerPort": 80, "hostPort": 80}])
        cluster = [*nodes(2), *running(web, "n0", "n1")]
        self.check(cluster, [changed(web)], [])
        self.check(cluster, [with_spec(changed(web), **rolling(1, 0, "updateStrategy"))], ["StuckRollout"])

    def test_it_leaves_the_nodes_that_it_no_longer_selects(self):
        web = workload("DaemonSet")
        self.check([*nodes(3), *running(web, "n0", "n1", "n2")],
                   [workload("DaemonSet", pod={"nodeSelector": {HOSTNAME: "n1"}})], [], web=(1, 0))


class Jobs(ChangeTest):
    def test_its_pods_have_the_labels_that_its_controller_gives(self):
        for key in "controller-uid", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name":
            own = {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
                {"topologyKey": HOSTNAME, "labelSelector": {}, "matchLabelKeys": [key]}]}}}
            self.check(nodes(2),
                       [workload("Job", "a", pod=own, parallelism=2), workload("Job", "b", pod=own, parallelism=3)],
                       ["Pending"], a=(2, 0), b=(2, 1))

    def test_applying_it_again_starts_only_what_is_left(self):
        job = workload("Job", parallelism=3, completions=5)
        for status, hosts, placed in [({"conditions": [{"type": "Complete", "status": "True"}]}, [], 0),
                                      ({"conditions": [{"type": "Failed", "status": "True"}]}, [], 0),
                                      ({"succeeded": 3}, ["n0"], 1), ({}, ["n0"] * 3, 0)]:
            cluster = [*nodes(1), *running({**job, "status": status}, *hosts), a_pod("other", nodeName="n0")]
            self.check(cluster, [job], [], placed=placed)

    def test_its_template_cannot_change_unless_it_is_a_hook(self):
        job = {**workload("Job"), "status": {"completionTime": "2026-01-01T00:00:00Z"}}
        cluster = [*nodes(1), stored(job), a_pod("other", nodeName="n0")]
        self.check(cluster, [changed(workload("Job"))], ["Refused"], placed=0)
        self.check(cluster, [annotated(changed(workload("Job")), **{"helm.sh/hook": "pre-upgrade"})], [], placed=1)
        self.check(cluster, [annotated(workload("Job", "probe", "99"), **{"helm.sh/hook": "test"})], [], placed=0)
        self.check(cluster, [workload("Job", completions=3)], ["Refused"])

    def test_one_that_is_refused_keeps_its_pods(self):
        job = workload("Job", parallelism=2)
        self.check([*nodes(1), *running(job, "n0", "n0")], [changed(job)], ["Refused"], web=(2, 0))

    def test_a_pod_that_is_applied_again_stays_as_it_is(self):
        pod = a_pod("once", "4")
        for phase in "Running", "Succeeded":
            there = {**with_spec(pod, nodeName="n0"), "status": {"phase": phase}}
            self.check([*nodes(1), there], [pod], [], placed=0)
            self.check([*nodes(1), there], [a_pod("once", "3")], [], placed=1)


class OtherKinds(ChangeTest):
    TEMPLATE = workload("Job")["spec"]["template"]

    def test_each_gets_its_pods(self):
        job = {"spec": {"parallelism": 3, "template": self.TEMPLATE}}
        roles = {"Master": {"template": self.TEMPLATE}, "Worker": {"replicas": 5, "template": self.TEMPLATE}}
        kinds = [("batch/v1", "CronJob", {"jobTemplate": job}, 3),
                 ("batch/v1", "CronJob", {"jobTemplate": job, "suspend": True}, 0),
                 ("argoproj.io/v1alpha1", "Rollout", workload("Deployment", replicas=7)["spec"], 7),
                 ("jobset.x-k8s.io/v1alpha2", "JobSet",
                  {"replicatedJobs": [{"name": "a", "replicas": 2, "template": job}, {"name": "b", "template": job}]},
                  9),
                 ("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
                  {"replicas": 2, "leaderWorkerTemplate": {"size": 4, "workerTemplate": self.TEMPLATE}}, 8),
                 *(("kubeflow.org/v1", f"{name}Job", {f"{key}ReplicaSpecs": roles}, 6) for name, key in (
                     ("PyTorch", "pytorch"), ("TF", "tf"), ("MPI", "mpi"), ("XGBoost", "xgb"), ("Paddle", "paddle"),
                     ("JAX", "jax")))]
        for api, kind, spec, count in kinds:
            with self.subTest(kind):
                manifest, other = an_object(api, kind, "web", **spec), a_pod("other", nodeName="n0")
                self.assertEqual(self.check(nodes(3), [manifest], [], placed=count)["warnings"], "")
                self.check([a_node("n0", "2")], [manifest], ["Pending"] * (count > 0))
                self.check([*nodes(3), stored(manifest), other], [manifest], [], placed=0)
                self.usher("snapshot", "-f", self.cluster(*nodes(3), manifest), "snapshot.json")
                self.assertEqual(len(self.simulate("-f", "snapshot.json")), count)

    def test_too_many_pods_are_refused_before_they_take_memory(self):
        manifest = an_object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "web", replicas=1000,
                             leaderWorkerTemplate={"size": 600_000, "workerTemplate": self.TEMPLATE})
        self.assertIn("LeaderWorkerSet default/web needs too many pods",
                      self.usher("simulate", "-f", self.cluster(*nodes(1), manifest), status=2).stderr)

    def test_a_blue_green_rollout_needs_room_for_both(self):
        web = workload("Deployment", replicas=4)
        pods = [owned(labelled(a_pod(f"web-a-{i}", "1", nodeName="n0"), app="web",
                               **{"rollouts-pod-template-hash": "a"}),
                      "ReplicaSet", "web-a") for i in range(4)]
        for strategy, problems in ({"canary": {}}, []), ({"blueGreen": {"activeService": "web"}}, ["StuckRollout"]):
            rollout = an_object("argoproj.io/v1alpha1", "Rollout", "web", **web["spec"], strategy=strategy)
            self.check([a_node("n0"), stored(rollout), *pods], [changed(rollout)], problems)

    def test_a_rollout_follows_the_deployment_that_it_refers_to(self):
        source = workload("Deployment", "source", replicas=0)
        rollout = an_object("argoproj.io/v1alpha1", "Rollout", "web", replicas=2, workloadRef={"name": "source"})
        self.check(nodes(1), [rollout, source], [], web=(2, 0))
        self.check([*nodes(1), stored(rollout), stored(source), a_pod("other", nodeName="n0")],
                   [changed(source, **needing("9"))], ["Pending"], web=(0, 2))

    def test_the_jobs_of_a_set_keep_a_domain_to_themselves(self):
        jobs = [{"name": "a", "replicas": 3, "template": {"spec": {"parallelism": 2, "template": self.TEMPLATE}}}]
        manifest = annotated(an_object("jobset.x-k8s.io/v1alpha2", "JobSet", "web", replicatedJobs=jobs),
                             **{"alpha.jobset.sigs.k8s.io/exclusive-topology": "topology.kubernetes.io/zone"})
        self.check(nodes(4), [manifest], ["Pending"], web=(4, 2))

    def test_any_other_object_with_a_pod_template_fails_unless_it_is_waived(self):
        others = [an_object("example.com/v1", "Fleet", "a", groups=[{"template": self.TEMPLATE}]),
                  an_object("example.com/v1", "Search", "b", podTemplate={"metadata": {}}),
                  an_object("example.com/v1", "Function", "c", runtime=self.TEMPLATE["spec"])]
        harmless = [an_object("kyverno.io/v1", "ClusterPolicy", "e", pattern=self.TEMPLATE),
                    an_object("example.com/v1", "Database", "f", instances=3),
                    an_object("v1", "ConfigMap", "containers", template="a"),
                    an_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "d",
                              podTemplate={"type": "object"})]
        result = self.check(nodes(1), others + harmless, ["NotModelled"] * 3)
        self.assertEqual(result["problems"][0]["object"], "Fleet default/a")
        self.assertIn("a Database has no pod template", result["warnings"])
        self.check([*nodes(1), *others], None, ["NotModelled"] * 3)
        self.check([*nodes(1), *map(stored, others)], [a_pod("p")], [])
        result = self.check(nodes(1), others, ["NotModelled"], "--waive=fleet.example.com,Search")
        self.assertIn("Fleet default/a is waived", result["notes"][0])
