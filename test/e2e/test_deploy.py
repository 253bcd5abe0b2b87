"""All of deploy/ that can be tested without a container engine."""

import base64
import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from container import Container
from control_plane import collection_path, free_port
from harness import USHER, ClusterTest
from manifests import (CHART, DEPLOY, TOP, chart, isolate_helm, kustomized, monitoring_definition, parse, pod_of, run,
                       static_pod)
from objects import a_node, a_pod, a_workload, scoring_by
from replica import https_get, sum_of_metric
from watched_kubelets import WatchedKubelets

MONITORED = {"enabled": True}


def setUpModule():
    isolate_helm()


class Image(unittest.TestCase):
    dockerfile = (DEPLOY / "Dockerfile").read_text()

    def test_every_tag_is_the_version_of_the_project(self):
        image = "usher:" + re.search(r"project\(usher VERSION (\S+)", (TOP / "CMakeLists.txt").read_text())[1]
        for pod in static_pod(), pod_of(chart()["Deployment/usher"]):
            self.assertEqual(pod["spec"]["containers"][0]["image"], image)
        for text in self.dockerfile, (DEPLOY / "README.md").read_text():
            self.assertEqual(set(re.findall(r"usher:\d[\d.]*\d", text)), {image})


class Chart(unittest.TestCase):
    maxDiff = None

    def test_lint(self):
        for enabled in "false", "true":
            run("helm", "lint", "--strict", CHART,
                *(f"--set={part}.enabled={enabled}" for part in ("monitoring", "workers", "explainApi")))

    def test_kustomize_gives_what_the_chart_gives(self):
        self.assertEqual(kustomized("base"), chart(), "run deploy/kustomize/generate")
        self.assertEqual(kustomized("monitored"), chart(monitoring=MONITORED), "run deploy/kustomize/generate")

    def test_the_explain_api_leads_to_the_scheduler_and_changes_nothing_else(self):
        added = parse((DEPLOY / "explain-api.yaml").read_text())
        objects = chart(explainApi={"enabled": True})
        self.assertEqual(objects, {**chart(explainApi=None), **added}, "run deploy/kustomize/generate")
        wanted, pod = added["APIService/v1.explain.usher"]["spec"]["service"], pod_of(objects["Deployment/usher"])
        service = added[f"Service/{wanted['name']}"]["spec"]
        self.assertEqual(service["selector"], pod["metadata"]["labels"])
        self.assertEqual([(each["port"], each["targetPort"]) for each in service["ports"]],
                         [(wanted["port"], pod["spec"]["containers"][0]["ports"][0]["name"])])
        strict = chart(explainApi={"enabled": True, "caBundle": "PEM", "groups": ["developers"]})
        spec = strict["APIService/v1.explain.usher"]["spec"]
        self.assertEqual((base64.b64decode(spec["caBundle"]), "insecureSkipTLSVerify" in spec), (b"PEM", False))
        self.assertEqual([each["name"] for each in strict["ClusterRoleBinding/usher-explain"]["subjects"]],
                         ["developers"])

    def test_values_that_are_reused_from_before_gangs_still_render(self):
        self.assertEqual(chart(podGroups=None), chart())

    def test_only_what_cannot_be_reloaded_replaces_the_pods(self):
        before = chart()
        for config, replaces in [
            ({"profiles": [{"schedulerName": "packer"}]}, False),
            ({"podMaxBackoffSeconds": 30, "clientConnection": {"qps": 500}}, False),
            ({"leaderElection": {"leaseDuration": "30s"}}, True),
            ({"delayCacheUntilActive": True}, True),
            ({"clientConnection": {"kubeconfig": "/etc/other/kubeconfig"}}, True),
        ]:
            with self.subTest(config):
                after = chart(config=config)
                self.assertNotEqual(after["ConfigMap/usher"], before["ConfigMap/usher"])
                self.assertEqual(after["Deployment/usher"] != before["Deployment/usher"], replaces)

    def test_values_that_would_make_schedulers_race_are_refused(self):
        for config, complaint in [
            ({"profiles": []}, "give each profile a schedulerName"),
            ({"profiles": [{"percentageOfNodesToScore": 50}]}, "give each profile a schedulerName"),
            ({"leaderElection": {"leaderElect": False}}, "leave it on"),
        ]:
            with self.subTest(config), self.assertRaisesRegex(AssertionError, complaint):
                chart(config=config)

    def test_only_the_scheduler_finds_the_workers_and_reaches_their_shards(self):
        objects = chart(workers={"enabled": True, "secretName": "mine", "replicas": None}, monitoring=MONITORED)
        scheduler, worker = (pod_of(objects[f"Deployment/{name}"]) for name in ("usher", "usher-workers"))

        def selected(labels):
            return [pod for pod in (scheduler, worker) if labels.items() <= pod["metadata"]["labels"].items()]
        service, policy = objects["Service/usher-workers"]["spec"], objects["NetworkPolicy/usher-workers"]["spec"]
        self.assertEqual((service["clusterIP"], selected(service["selector"])), ("None", [worker]))
        self.assertEqual(selected(objects["Service/usher"]["spec"]["selector"]), [scheduler])
        self.assertEqual(selected(policy["podSelector"]["matchLabels"]), [worker])
        (callers,) = (rule["from"] for rule in policy["ingress"] if rule["ports"] == [{"port": 10260}])
        self.assertEqual([selected(each["podSelector"]["matchLabels"]) for each in callers], [[scheduler]])
        self.assertIn("--workers=usher-workers:10260", scheduler["spec"]["containers"][0]["args"])
        self.assertIn("--listen=:10260", worker["spec"]["containers"][0]["args"])
        for pod in scheduler, worker:
            self.assertIn({"name": "shard-tls", "secret": {"secretName": "mine"}}, pod["spec"]["volumes"])
        self.assertNotIn("Secret/usher-workers", objects)
        self.assertNotIn("replicas", objects["Deployment/usher-workers"]["spec"])

    def test_it_has_the_rights_to_taint_rules_and_gangs_by_default(self):
        rights = {(group, resource, verb) for rule in chart()["ClusterRole/usher"]["rules"]
                  for group in rule["apiGroups"] for resource in rule["resources"] for verb in rule["verbs"]}
        self.assertLessEqual({("resource.k8s.io", "devicetaintrules", "list"),
                              ("scheduling.k8s.io", "podgroups", "list"),
                              ("scheduling.k8s.io", "podgroups/status", "patch")}, rights)

    def test_it_may_list_samples_only_if_a_profile_reads_them(self):
        def rules(**values):
            return [each for each in chart(**values)["ClusterRole/usher"]["rules"]
                    if each["apiGroups"] == ["metrics.k8s.io"]]
        self.assertEqual(rules(), [])
        self.assertEqual(rules(config={"profiles": [{"schedulerName": "usher", **scoring_by("MeasuredLoad")[0]}]}),
                         parse((DEPLOY / "metrics-role.yaml").read_text())["ClusterRole/usher-metrics"]["rules"])

    def test_it_may_evict_only_if_it_rebalances(self):
        def more_rules(**values):
            usual = chart()["ClusterRole/usher"]["rules"]
            return [each for each in chart(**values)["ClusterRole/usher"]["rules"] if each not in usual]

        def in_profile(**args):
            return {"profiles": [{"schedulerName": "usher", "pluginConfig": [{"name": "Rebalancing", "args": args}],
                                  "plugins": {"multiPoint": {"enabled": [{"name": "Rebalancing"}]}}}]}
        granted = parse((DEPLOY / "rebalance-role.yaml").read_text())["ClusterRole/usher-rebalance"]["rules"]
        self.assertNotRegex(str(chart()), "eviction|-moves")
        self.assertEqual(more_rules(rebalance={"goals": [], "moveJobs": True}), [])
        self.assertEqual(more_rules(config=in_profile(goals=[])), [])
        self.assertEqual(more_rules(rebalance={"goals": ["spread"]}), granted[:1])
        self.assertEqual(more_rules(config=in_profile(goals=["consolidate"], moveJobs=True)), granted)
        self.assertEqual([each["apiGroups"] for each in more_rules(rebalance={"goals": ["load"]})],
                         [["metrics.k8s.io"], [""]])

    def test_turning_rebalancing_on_restarts_it_and_other_goals_do_not(self):
        def rendered(*goals):
            found = chart(rebalance={"goals": goals, "movesPerMinute": 3})
            return found["Deployment/usher"], found["ConfigMap/usher"]["data"]["config.yaml"]
        self.assertNotEqual(rendered()[0], rendered("spread")[0])
        self.assertEqual(rendered("load")[0], rendered("spread")[0])
        checked = subprocess.run([USHER, "config", "check", "-"], input=rendered("consolidate")[1],
                                 capture_output=True, text=True)
        self.assertIn("Rebalancing (weight 100)", checked.stdout, checked.stderr)

    def test_it_may_watch_what_usher_watches_and_no_more(self):
        watched = re.findall(r'{"(?:(.+)/)?v\w+", "\w+", "(\w+)"[,}]', (TOP / "model/api_resource.hpp").read_text())
        allowed = [(group, resource) for rule in chart()["ClusterRole/usher"]["rules"] if "watch" in rule["verbs"]
                   for group in rule["apiGroups"] for resource in rule["resources"]]
        self.assertCountEqual(allowed, set(watched))


class Monitoring(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        objects = chart(monitoring=MONITORED)
        self.alerts = objects["PrometheusRule/usher"]["spec"]["groups"][0]["rules"]
        dashboard = json.loads(objects["ConfigMap/usher-dashboard"]["data"]["usher.json"])
        self.queries = [target["expr"].replace("$__rate_interval", "2m")
                        for panel in dashboard["panels"] for target in panel["targets"]]
        self.queries.append(re.search(r"label_values\((\w+)", json.dumps(dashboard["templating"]))[1])

    def check(self, rules):
        (self.folder / "rules.json").write_text(json.dumps({"groups": [{"name": "usher", "rules": rules}]}))
        self.assertIn(f"{len(rules)} rules found", run("promtool", "check", "rules", self.folder / "rules.json"))

    def test_each_alert_fires_when_it_should(self):
        self.check(self.alerts)
        cases = Path(shutil.copy(DEPLOY / "alerts.test.yaml", self.folder))
        run("promtool", "test", "rules", cases)
        self.assertEqual(set(re.findall(r'alertname="(\w+)"', cases.read_text())),
                         {each["alert"] for each in self.alerts})

    def test_the_manual_lists_each_alert(self):
        self.assertEqual(set(re.findall(r"`(Usher\w+)`", (TOP / "docs/monitoring.md").read_text())),
                         {each["alert"] for each in self.alerts})

    def test_the_queries_of_the_dashboard_parse(self):
        self.check([{"record": f"query:{i}", "expr": query} for i, query in enumerate(self.queries)])

    def test_every_metric_exists(self):
        known = {"up", *re.findall(r'metric \w+{"(\w+)"', (TOP / "model/base/metrics.hpp").read_text())}
        known |= {name + part for name in known for part in ("_bucket", "_sum", "_count")}
        for query in self.queries + [each["expr"] for each in self.alerts]:
            rest = re.sub(r"{.*?}|\[.*?]|\b(by|on) \(.*?\)|\w+\(|\b(sum|max|and|or|unless|offset \w+)\b", " ", query)
            names = set(re.findall(r"[a-z]\w+", rest))
            self.assertTrue(names, query)
            self.assertEqual(names - known, set(), query)

    def test_alerts_follow_the_name_of_the_release_and_can_be_left_out(self):
        objects = chart("packer", monitoring={**MONITORED, "disabledAlerts": ["UsherNoStandby"]})
        rules = objects["PrometheusRule/packer"]["spec"]["groups"][0]["rules"]
        left_out = {each["alert"] for each in self.alerts} - {each["alert"] for each in rules}
        self.assertEqual(left_out, {"UsherNoStandby"})
        self.assertEqual({job for each in rules for job in re.findall(r'job="(.*?)"', each["expr"])}, {"packer"})
        (relabeling,) = objects["ServiceMonitor/packer"]["spec"]["endpoints"][0]["relabelings"]
        self.assertEqual(relabeling["replacement"], "packer")


class Installed(ClusterTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for kind in "ServiceMonitor", "PrometheusRule":
            cls.cluster.api.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                                    monitoring_definition(kind))
        cls.cluster.kubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all")

    def setUp(self):
        super().setUp()
        (self.cluster.dir / "usher.log").write_text("")

    def a_container(self):
        return Container(Path(tempfile.mkdtemp(dir=self.cluster.dir)), USHER)

    def start_pod(self, container, pod, *flags, **environment):
        """Waits until the pod's probes pass, and returns its port."""
        port = free_port()
        process = self.cluster.spawn(
            "usher", [*container.command(pod["spec"], **environment), *flags, f"--secure-port={port}"])
        self.addCleanup(self.stop, process)
        spec = pod["spec"]["containers"][0]
        for probe in "startupProbe", "readinessProbe", "livenessProbe":
            request = spec[probe]["httpGet"]
            self.assertEqual(request["scheme"], "HTTPS")
            self.assertIn({"name": request["port"], "containerPort": 10259}, spec["ports"])
            self.wait_until(f"the {probe} passes",
                            lambda: process.poll() is not None or https_get(port, request["path"])[0] == 200)
            self.assertIsNone(process.poll(), self.log())
        return port

    def token_of(self, account):
        return self.cluster.kubectl("create", "token", account, "--namespace=kube-system").strip()

    def holder_of(self, lease):
        path = f"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases?fieldSelector=metadata.name={lease}"
        return next((each["spec"].get("holderIdentity") for each in self.cluster.api.get(path)["items"]), None)

    def admit(self, pod):
        return self.cluster.api.request("POST", collection_path(pod) + "?dryRun=All&fieldValidation=Strict", pod)

    def test_helm_installs_pods_that_the_restricted_level_admits(self):
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {
            "name": "strict", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}})
        place = [f"--kubeconfig={self.cluster.kubeconfig}", "--namespace=strict"]
        further = {"image": "app", "securityContext": {"allowPrivilegeEscalation": False,
                                                       "capabilities": {"drop": ["ALL"]}}}
        of_both = {"sidecars": [{"name": "extender", **further}], "initContainers": [{"name": "fetch", **further}],
                   "podLabels": {"tier": "1"}, "envFrom": [{"secretRef": {"name": "proxy"}}],
                   "topologySpreadConstraints": [
                       {"topologyKey": "rack", "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}]}
        every_value = {
            "image": {"repository": "team/usher", "tag": "next"}, "imagePullSecrets": [{"name": "team"}],
            "extraArgs": ["-v=2"], "env": [{"name": "TZ", "value": "UTC"}], "podAnnotations": {"team": "batch"},
            "volumes": [{"name": "tls", "secret": {"secretName": "tls"}}],
            "volumeMounts": [{"name": "tls", "mountPath": "/etc/tls"}],
            "tolerations": [{"operator": "Exists"}], "affinity": {"nodeAffinity": {}},
            "config": {"leaderElection": {"resourceName": "packer", "resourceNamespace": "default"}},
            "monitoring": {**MONITORED, "labels": {"release": "prometheus"}}, "podGroups": {"installCRD": True},
            "volcano": {"installCRDs": True},
            "commonLabels": {"team": "batch"}, "commonAnnotations": {"team": "batch"}, "fence": {"enabled": True},
            "workers": {"enabled": True, "extraArgs": ["-v=2"], "podAnnotations": {"team": "batch"},
                        "tolerations": [{"operator": "Exists"}], "affinity": {"nodeAffinity": {}}, **of_both},
            **of_both,
        }
        secrets = []
        for values in {}, every_value, every_value:
            run("helm", "upgrade", "--install", "packer", CHART, *place, "--values=-", stdin=json.dumps(values))
            installed = parse(run("helm", "get", "manifest", "packer", *place))
            admitted = self.admit(pod_of(installed["Deployment/packer"]))["spec"]
            secrets.append(installed.get("Secret/packer-workers"))
        self.assertEqual(secrets[1], secrets[2])
        for spec in admitted, self.admit(pod_of(installed["Deployment/packer-workers"]))["spec"]:
            self.assertEqual(spec["containers"][0]["args"][-1], "-v=2")
        self.assertIn({"operator": "Exists"}, admitted["tolerations"])
        for lease, allowed in ("packer", True), ("kube-scheduler", False):
            review = self.cluster.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": {
                "user": "system:serviceaccount:strict:packer", "resourceAttributes": {
                    "verb": "update", "group": "coordination.k8s.io", "resource": "leases", "namespace": "default",
                    "name": lease}}})
            self.assertEqual(review["status"]["allowed"], allowed, lease)
        run("helm", "uninstall", "packer", *place)
        self.assertEqual(self.cluster.api.get("/apis/scheduling.x-k8s.io/v1alpha1/podgroups")["items"], [])

    def test_the_admission_policy_is_refused_where_the_server_has_none(self):
        with self.assertRaisesRegex(AssertionError, "has no MutatingAdmissionPolicy.*Set schedulerName"):
            run("helm", "install", "labelled", CHART, f"--kubeconfig={self.cluster.kubeconfig}",
                "--set=admissionPolicy.enabled=true")

    def test_it_has_the_stock_rights_to_volumes_and_devices(self):
        def rights(*roles):
            every = {(group, resource, verb) for role in roles for rule in role["rules"] for group in rule["apiGroups"]
                     for resource in rule["resources"] for verb in rule["verbs"]}
            return {(group, resource, verb) for group, resource, verb in every
                    if re.search(r"^(storage|resource)\.|persistentvolume|finalizers", f"{group} {resource}")
                    and not ("/" in resource and verb in ("list", "watch"))}  # Which a subresource does not serve.
        stock = rights(*(self.cluster.api.get(f"/apis/rbac.authorization.k8s.io/v1/clusterroles/system:{name}")
                         for name in ("kube-scheduler", "volume-scheduler")))
        self.assertIn(("resource.k8s.io", "resourceclaims/status", "patch"), stock)
        from_1_36 = {("resource.k8s.io", "resourceclaims/binding", verb) for verb in ("patch", "update")}
        with_gates = {*(("resource.k8s.io", "resourceclaims", verb) for verb in ("create", "delete")),
                      *(("resource.k8s.io", "devicetaintrules", verb) for verb in ("get", "list", "watch"))}
        self.assertEqual(rights(chart()["ClusterRole/usher"]), stock | from_1_36 | with_gates)

    def container_for(self, pod, objects):
        """With the pod's volumes."""
        container = self.a_container()
        self.assertNotEqual(pod["spec"]["securityContext"]["runAsUser"], 0)
        volumes = {each["name"]: each for each in pod["spec"]["volumes"]}
        for mount in pod["spec"]["containers"][0]["volumeMounts"]:
            self.assertNotIn("subPath", mount)
            volume = volumes[mount["name"]]
            is_secret = "secret" in volume
            source = ("Secret/{secret[secretName]}" if is_secret else "ConfigMap/{configMap[name]}").format(**volume)
            for name, text in objects[source]["data"].items():
                container.write(f"{mount['mountPath']}/{name}", base64.b64decode(text).decode() if is_secret else text)
        return container

    def start_deployment(self, objects, hosts=""):
        """Does the kubelet's part, and returns the ports of the replicas."""
        pod = pod_of(objects["Deployment/usher"])
        container = self.container_for(pod, objects)
        container.write("/etc/hosts", hosts)
        container.write("/etc/nsswitch.conf", "hosts: files\n")
        for name, text in [("token", self.token_of(pod["spec"]["serviceAccountName"])),
                           ("ca.crt", self.cluster.ca_file.read_text()), ("namespace", pod["metadata"]["namespace"])]:
            container.write(f"/var/run/secrets/kubernetes.io/serviceaccount/{name}", text)
        return [self.start_pod(container, pod, "--bind-address=127.0.0.1",
                               KUBERNETES_SERVICE_HOST="127.0.0.1", KUBERNETES_SERVICE_PORT=self.cluster.port)
                for _ in range(objects["Deployment/usher"]["spec"]["replicas"])]

    def test_the_deployment_works_with_its_own_rights(self):
        for folder in "base", "monitored":
            self.cluster.kubectl("apply", "--validate=strict", "--warnings-as-errors",
                                 f"--kustomize={DEPLOY}/kustomize/{folder}")
        objects = kustomized("monitored")
        ports = self.start_deployment(objects)

        self.create(a_node("n1", cpu="1"), a_pod("batch", cpu="1", schedulerName="usher",
                                                 terminationGracePeriodSeconds=0))
        self.assertEqual(self.node_of("batch"), "n1")
        self.events_of("batch")
        self.create(a_pod("urgent", cpu="1", schedulerName="usher", priorityClassName="system-cluster-critical"))
        self.assertEqual(self.node_of("urgent"), "n1")
        self.assertEqual(self.nodes_of_pods(), ["n1"])

        self.assertTrue(self.holder_of("usher"))
        elections = "/api/v1/events?fieldSelector=reason=LeaderElection,involvedObject.name=usher"
        self.wait_until("the election has an Event", lambda: self.cluster.api.get(elections)["items"])

        stranger = self.token_of("usher")
        for endpoint in objects["ServiceMonitor/usher"]["spec"]["endpoints"]:
            secret = objects["Secret/" + endpoint["authorization"]["credentials"]["name"]]
            scraper = self.token_of(secret["metadata"]["annotations"]["kubernetes.io/service-account.name"])
            for port in ports:
                self.assertEqual(https_get(port, endpoint["path"], scraper)[0], 200, endpoint["path"])
                self.assertEqual(https_get(port, endpoint["path"], stranger)[0], 403, endpoint["path"])
        self.assertEqual(https_get(ports[0], "/configz", scraper)[0], 403)

        def leading():
            return sorted(status for port in ports for status in re.findall(
                r'^leader_election_master_status{name=".+"} (\d)', https_get(port, "/metrics", scraper)[1], re.M))
        self.wait_until("one replica leads and one stands by", lambda: leading() == ["0", "1"])
        self.assertNotIn("forbidden", self.log().lower())

    def test_it_moves_pods_with_its_own_rights(self):
        objects = chart(replicas=1, rebalance={"goals": ["consolidate"], "interval": "1s", "movesPerMinute": 600},
                        config={"leaderElection": {"resourceName": "mover"}})
        run("kubectl", "apply", f"--kubeconfig={self.cluster.kubeconfig}", "--namespace=kube-system", "--filename=-",
            stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects.values())}))
        self.addCleanup(self.cluster.run_controllers(["statefulset"]).kill)
        self.addCleanup(self.cluster.kubectl, "delete", "statefulset", "web")
        kubelets = self.enterContext(WatchedKubelets(self.cluster.api, "mover-moves"))
        self.start_deployment(objects)
        self.create(a_node("n1"), a_workload("StatefulSet", "web", a_pod("", "1", schedulerName="usher"), replicas=2))
        self.wait_until("both pods serve", lambda: kubelets.count_serving() == 2)
        self.create(a_node("n2"), a_pod("db", "1", nodeName="n2"))
        self.wait_until("both have moved", lambda: kubelets.landed["web"] == ["n1", "n1", "n2", "n2"])
        self.assertEqual(kubelets.planned, {"web": ["n2", "n2"]})
        self.assertNotIn("forbidden", self.log().lower())

    def test_the_workers_serve_the_deployment_with_the_certificates_of_the_chart(self):
        place = [f"--kubeconfig={self.cluster.kubeconfig}", "--namespace=kube-system"]
        objects = chart(workers={"enabled": True}, replicas=1, config={"leaderElection": {"resourceName": "scaled"}})
        run("kubectl", "apply", *place, "--validate=strict", "--warnings-as-errors", "--filename=-",
            stdin="\n".join(map(json.dumps, objects.values())))
        pod = pod_of(objects["Deployment/usher-workers"])
        address = "127.0.{}.{}".format(*divmod(free_port(), 256))  # The port is the chart's, so the host has to vary.
        worker = self.start_pod(self.container_for(pod, objects), pod, "--bind-address=127.0.0.1",
                                f"--listen={address}:10260")
        self.start_deployment(objects, hosts=f"{address} usher-workers\n")
        self.create(a_node("n1"))
        self.wait_until("the worker has the node",
                        lambda: sum_of_metric(https_get(worker, "/metrics").text, "usher_shard_nodes", {}))
        self.create(a_pod("web", schedulerName="usher"))
        self.assertEqual(self.node_of("web"), "n1")

    def test_the_static_pod_works_with_the_stock_rights(self):
        pod, container = static_pod(), self.a_container()
        self.admit(pod)
        authority = base64.b64encode(self.cluster.ca_file.read_bytes()).decode()
        inline = {"certificate-authority": "", "certificate-authority-data": authority}
        kubeconfig = self.cluster.write_kubeconfig("kubeadm", {"token": self.cluster.scheduler_token}, inline)
        (mount,) = pod["spec"]["containers"][0]["volumeMounts"]
        container.write(mount["mountPath"], kubeconfig.read_text(), mode=0o600)
        port = self.start_pod(container, pod)

        self.create(a_node("n1"), a_pod("web"))
        self.assertEqual(self.node_of("web"), "n1")
        self.assertTrue(self.holder_of("kube-scheduler"))
        self.assertEqual(https_get(port, "/metrics", self.cluster.admin_token)[0], 200)
        self.assertNotIn("forbidden", self.log().lower())
