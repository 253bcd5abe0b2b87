"""The chart's values: what its schema refuses, and where each value goes."""

import json
import re
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

from manifests import CHART, TOP, chart, isolate_helm, parse, pod_of, read_yaml, run

SCHEMA = json.loads((CHART / "values.schema.json").read_text())
POLICIES = "--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy"
DIGEST = "sha256:" + "0123456789abcdef" * 4
ALL_PARTS = {"workers": {"enabled": True, "secretName": "mine"}, "monitoring": {"enabled": True},
             "explainApi": {"enabled": True}, "podGroups": {"installCRD": True}, "volcano": {"installCRDs": True},
             "admissionPolicy": {"enabled": True}, "fence": {"enabled": True}}
# All that the chart's first release had, which is what `helm upgrade --reuse-values` passes on from it.
FIRST_KEYS = {"image", "imagePullSecrets", "replicas", "config", "extraArgs", "env", "volumes", "volumeMounts",
              "resources", "priorityClassName", "nodeSelector", "tolerations", "affinity", "podAnnotations",
              "monitoring"}


def setUpModule():
    isolate_helm()


def defaults():
    return read_yaml((CHART / "values.yaml").read_text())


def own_keys(schema=SCHEMA, path=()):
    """Yields the path of every key at the levels that are closed."""
    if schema.get("additionalProperties") is False:
        for key, below in schema["properties"].items():
            yield (*path, key)
            yield from own_keys(below, (*path, key))


def places_in(refusal):
    """Helm writes `at '/a/b': …`, and its older releases `a.b: …`."""
    return {each.replace(".", "/") for each in re.findall(r"- (?:at '/)?([\w./]+)'?: (?!validation failed)", refusal)}


def pods(objects):
    return [pod_of(each) for each in objects.values() if each["kind"] == "Deployment"]


class Schema(unittest.TestCase):
    OPEN = {"config", "resources", "nodeSelector"}  # Those with defaults, whose keys are not the chart's.

    def keys_of(self, values, path=()):
        for key, value in values.items():
            yield (*path, key), value
            if isinstance(value, dict) and key not in self.OPEN:
                yield from self.keys_of(value, (*path, key))

    def refusal(self, values):
        with self.assertRaisesRegex(AssertionError, "values don't meet the specifications") as caught:
            chart(**values)
        return str(caught.exception)

    def test_it_has_the_keys_of_the_values_file_and_those_of_a_subchart(self):
        self.assertEqual(set(own_keys()), {*dict(self.keys_of(defaults())), ("global",), ("enabled",)})

    def test_an_unknown_key_is_named_at_every_level(self):
        values = defaults()
        levels = [values, *(value for path, value in self.keys_of(values)
                            if isinstance(value, dict) and value and path[-1] not in self.OPEN)]
        for number, level in enumerate(levels):
            level[f"typo{number}x"] = 1
        self.assertGreater(len(levels), 10)
        self.assertEqual(len(set(re.findall(r"typo\d+x", self.refusal(values)))), len(levels))

    def test_a_wrong_type_is_named_for_every_key(self):
        wrong = {type(None): [1], bool: "false", int: "2", str: True, list: {"a": "b"}, dict: ["a"]}
        keys = dict(self.keys_of(defaults()))
        leaves = [path for path in keys if not any(other[:-1] == path for other in keys)]
        values = {}
        for path in leaves:
            level = values
            for key in path[:-1]:
                level = level.setdefault(key, {})
            level[path[-1]] = wrong[type(keys[path])]
        self.assertEqual(places_in(self.refusal(values)), {"/".join(each) for each in leaves})

    def test_values_of_the_right_type_that_cannot_work_are_named(self):
        said = self.refusal({
            "replicas": -1, "workers": {"shards": 0}, "extraArgs": [2], "sidecars": ["app"], "podLabels": {"a": 1},
            "image": {"digest": DIGEST[7:], "pullPolicy": "always", "tag": 1.10}, "fullnameOverride": "Usher",
            "fence": {"key": "a'b", "value": "a b"}, "admissionPolicy": {"namespaceLabel": "a/b/c", "replaces": []}})
        self.assertEqual(places_in(said), {
            "replicas", "workers/shards", "extraArgs/0", "sidecars/0", "podLabels/a", "image/digest", "image/tag",
            "image/pullPolicy", "fullnameOverride", "fence/key", "fence/value", "admissionPolicy/namespaceLabel",
            "admissionPolicy/replaces"})

    def test_every_command_in_the_docs_passes(self):
        pages = [TOP / "README.md", TOP / "deploy/README.md", *TOP.glob("docs/*.md")]
        text = "".join(page.read_text() for page in pages).replace("\\\n", " ")
        commands = set(re.findall(r"helm (?:install|upgrade) usher \S+ (.*--set.*)", text))
        self.assertGreater(len(commands), 4)
        for command in commands:
            with self.subTest(command):
                words = [each for each in shlex.split(command, comments=True) if each != "--reuse-values"]
                self.assertIn("kind: Deployment", run("helm", "template", "usher", CHART, POLICIES, *words))

    def test_it_works_as_a_subchart(self):
        parent = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(CHART, parent / "charts/usher")
        (parent / "Chart.yaml").write_text(json.dumps({
            "apiVersion": "v2", "name": "platform", "version": "1.0.0",
            "dependencies": [{"name": "usher", "version": "*", "condition": "usher.enabled"}]}))
        own = {"fullnameOverride": "usher", "workers": {**ALL_PARTS["workers"], "replicas": 3}}
        (parent / "values.yaml").write_text(json.dumps({"global": {"team": "a"}, "usher": {"enabled": True, **own}}))
        self.assertEqual(parse(run("helm", "template", "platform", parent, "--namespace=kube-system")), chart(**own))
        with self.assertRaisesRegex(AssertionError, "replicaCount"):
            run("helm", "template", "platform", parent, "--set=usher.replicaCount=3")

    def test_the_values_of_an_older_release_get_the_defaults(self):
        older = Path(self.enterContext(tempfile.TemporaryDirectory())) / "chart"
        shutil.copytree(CHART, older)
        (older / "values.yaml").write_text(json.dumps({key: defaults()[key] for key in FIRST_KEYS}))
        for values in {}, {key: ALL_PARTS[key] for key in ("admissionPolicy", "fence")}:
            rendered = run("helm", "template", "usher", older, "--namespace=kube-system", POLICIES, "--values=-",
                           stdin=json.dumps(values))
            self.assertEqual(parse(rendered), chart("usher", POLICIES, **values))


class Values(unittest.TestCase):
    def test_the_image_is_named_by_a_tag_or_a_digest(self):
        for image, name in [({"digest": DIGEST}, f"usher@{DIGEST}"),
                            ({"digest": DIGEST, "tag": "next"}, f"usher:next@{DIGEST}"),
                            ({"repository": "team:5000/usher", "tag": 20260101}, "team:5000/usher:20260101")]:
            objects = chart(image=image, workers=ALL_PARTS["workers"])
            self.assertEqual([each["spec"]["containers"][0]["image"] for each in pods(objects)], [name] * 2)

    def test_common_labels_and_annotations_are_everywhere_and_change_nothing_else(self):
        objects = chart("usher", POLICIES, **ALL_PARTS, commonLabels={"team": "1"}, commonAnnotations={"owner": "a: b"})
        templates = [each["spec"]["template"] for each in objects.values() if each["kind"] == "Deployment"]
        for each in *objects.values(), *templates:
            metadata = each["metadata"]
            self.assertEqual((metadata["labels"].pop("team"), metadata["annotations"].pop("owner")), ("1", "a: b"))
            if not metadata["annotations"]:
                del metadata["annotations"]
        self.assertEqual(objects, chart("usher", POLICIES, **ALL_PARTS))

    def test_no_label_can_break_a_selector(self):
        for label in *chart()["Deployment/usher"]["spec"]["selector"]["matchLabels"], "pod-template-hash":
            for place, values in [("podLabels", {"podLabels": {label: "a"}}),
                                  ("commonLabels", {"commonLabels": {label: "a"}}),
                                  ("workers.podLabels", {"workers": {"enabled": True, "podLabels": {label: "a"}}})]:
                with self.assertRaisesRegex(AssertionError, f" {place}: the pods are selected by {label}"):
                    chart(**values)

    def test_each_value_reaches_its_own_pods_and_no_others(self):
        of_pod = {"initContainers": [{"name": "fetch", "image": "app"}], "dnsPolicy": "Default",
                  "dnsConfig": {"searches": ["team"]}, "hostAliases": [{"ip": "127.0.0.1", "hostnames": ["extender"]}]}
        of_container = {"env": [{"name": "TZ", "value": "UTC"}], "envFrom": [{"secretRef": {"name": "proxy"}}]}
        sidecar, volume = {"name": "extender", "image": "app"}, {"name": "plugins", "emptyDir": {}}
        mount = {"name": "plugins", "mountPath": "/plugins"}
        spread = {"topologyKey": "rack", "maxSkew": 2, "whenUnsatisfiable": "ScheduleAnyway"}
        values = {**of_pod, **of_container, "sidecars": [sidecar], "volumes": [volume], "volumeMounts": [mount],
                  "podLabels": {"team": "a"}, "deploymentAnnotations": {"owner": "a"},
                  "podSecurityContext": {"runAsUser": None, "fsGroup": 7},
                  "securityContext": {"readOnlyRootFilesystem": False},
                  "topologySpreadConstraints": [spread, {**spread, "labelSelector": {"matchExpressions": []}}]}
        workers = ALL_PARTS["workers"]
        for name, given in [("usher", {**values, "workers": workers}),
                            ("usher-workers", {"workers": {**workers, **values}})]:
            wanted = chart(workers=workers)
            deployment = wanted[f"Deployment/{name}"]
            deployment["metadata"]["annotations"] = {"owner": "a"}
            deployment["spec"]["template"]["metadata"]["labels"]["team"] = "a"
            spec = deployment["spec"]["template"]["spec"]
            spec.update(of_pod, topologySpreadConstraints=[{**spread, "labelSelector": deployment["spec"]["selector"]},
                                                           values["topologySpreadConstraints"][1]])
            spec["securityContext"]["fsGroup"] = 7
            del spec["securityContext"]["runAsUser"]
            spec["volumes"].append(volume)
            spec["containers"].append(sidecar)
            spec["containers"][0].update(of_container)
            spec["containers"][0]["volumeMounts"].append(mount)
            spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"] = False
            objects = chart(**given)
            self.assertEqual(objects[f"Deployment/{name}"], deployment)
            self.assertEqual(objects, wanted)

    def test_workers_have_the_priority_of_the_scheduler_or_their_own(self):
        for own, wanted in ("", "high"), ("low", "low"):
            objects = chart(priorityClassName="high", workers={**ALL_PARTS["workers"], "priorityClassName": own})
            self.assertCountEqual([each["spec"]["priorityClassName"] for each in pods(objects)], ["high", wanted])

    def test_another_name_is_as_good_as_another_release(self):
        self.assertEqual(chart("platform", POLICIES, **ALL_PARTS, fullnameOverride="packer"),
                         chart("packer", POLICIES, **ALL_PARTS))

    def test_the_account_and_its_rights_can_be_the_users_own(self):
        objects = chart(serviceAccount={"name": "mine", "annotations": {"role": "a"}})
        self.assertEqual(objects["ServiceAccount/mine"]["metadata"]["annotations"], {"role": "a"})
        self.assertEqual([subject["name"] for each in objects.values() for subject in each.get("subjects", [])],
                         ["mine"] * 3)
        objects = chart(serviceAccount={"create": False, "name": "mine"}, rbac={"create": False},
                        podDisruptionBudget={"enabled": False})
        self.assertEqual(set(objects), {"ConfigMap/usher", "Deployment/usher"})
        self.assertEqual(pods(objects)[0]["spec"]["serviceAccountName"], "mine")

    def test_the_policy_has_the_newest_version_that_is_served(self):
        for served, wanted in (["v1beta1"], "v1beta1"), (["v1"], "v1"), (["v1", "v1beta1"], "v1"):
            objects = chart("usher", *(POLICIES.replace("/v1/", f"/{each}/") for each in served), **ALL_PARTS)
            self.assertEqual([each["apiVersion"] for name, each in objects.items() if name.startswith("Mutating")],
                             [f"admissionregistration.k8s.io/{wanted}"] * 4)
        with self.assertRaisesRegex(AssertionError, "has no MutatingAdmissionPolicy.*--api-versions"):
            chart(**ALL_PARTS)

    def test_profiles_that_the_policy_or_the_fence_cannot_work_with_are_refused(self):
        named, every = [{"name": "NodeAffinity"}], [{"name": "*"}]
        for profile, complaint in [
            ({"schedulerName": "default-scheduler"}, "is one of usher's own profiles"),
            ({"schedulerName": "example.com/batch"}, "can be the value of a label"),
            ({"plugins": {"multiPoint": {"disabled": every}}}, "disables the filter NodeAffinity"),
            ({"plugins": {"multiPoint": {"disabled": named}, "score": {"enabled": named}}}, "disables the filter"),
            ({"plugins": {"multiPoint": {"enabled": named}, "filter": {"disabled": every}}}, "disables the filter"),
        ]:
            with self.subTest(profile), self.assertRaisesRegex(AssertionError, complaint):
                chart("usher", POLICIES, **ALL_PARTS, config={"profiles": [{"schedulerName": "usher", **profile}]})
