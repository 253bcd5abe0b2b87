"""YAML means to usher what it means to the real kubectl and kube-scheduler. No cluster is used."""

import itertools
import json
import os
import subprocess

from control_plane import program
from program import ProgramTest
from yaml_texts import a_text

# A snapshot keeps the whole `spec` of this kind, and `kubectl --local` does not look into it.
HEAD = "apiVersion: resource.k8s.io/v1\nkind: ResourceSlice\nmetadata:\n  name: {}\nspec: "


def number_in(text):
    """usher writes 15 digits of a float, and Go writes a large one as a whole number."""
    is_exact = text.lstrip("-").isdigit() and -2**63 <= int(text) < 2**63
    return int(text) if is_exact else float(f"{float(text):.15g}")


def objects_in(text):
    decoder, at = json.JSONDecoder(parse_int=number_in, parse_float=number_in), 0
    while (at := text.find("{", at)) >= 0:
        found, at = decoder.raw_decode(text, at)
        yield from found.get("items", [found])


def specs_in(text):
    """As text, since True is 1 to Python."""
    return {each["metadata"]["name"]: json.dumps(each["spec"], sort_keys=True) for each in objects_in(text)}


class Manifests(ProgramTest):
    maxDiff = None

    def kubectl(self, path, output="json"):
        """It passes over a file that it refuses."""
        return subprocess.run([program("kubectl"), "label", "--local", "-f", path, "a=b", "-o", output],
                              cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=600).stdout

    def assert_same(self, got, wanted, texts):
        self.assertEqual(got.keys(), wanted.keys())
        for name in wanted:
            self.assertEqual(got[name], wanted[name], f"{name}:{texts[name]}")

    def compare(self, texts, most_refused):
        """`texts` are by name. Leaves in all/ those that kubectl takes, and returns what it has read."""
        (self.folder / "all").mkdir()
        for name, text in texts.items():
            (self.folder / f"all/{name}.yaml").write_text(HEAD.format(name) + text + "\n")
        wanted = specs_in(self.kubectl("all"))
        refused = texts.keys() - wanted.keys()
        self.assertTrue(0.01 < len(refused) / len(texts) < most_refused, len(refused))
        for name in sorted(refused):
            with self.subTest(name, text=texts[name]):
                self.assertIn(f"{name}.yaml: line ", self.usher("snapshot", "-f", f"all/{name}.yaml", status=2).stderr)
            (self.folder / f"all/{name}.yaml").unlink()
        self.assert_same(specs_in(self.usher("snapshot", "-f", "all").stdout), wanted, texts)
        return wanted

    def test_generated_documents(self):
        texts = {f"seed-{seed}": a_text(seed) for seed in range(25 * int(os.getenv("SEEDS", "60")))}
        wanted = self.compare(texts, most_refused=0.3)
        with self.subTest("what usher writes"):
            self.usher("snapshot", "-f", "all", "saved.yaml")
            self.assert_same(specs_in(self.kubectl("saved.yaml")), wanted, texts)
            self.assert_same(specs_in(self.usher("snapshot", "-f", "saved.yaml").stdout), wanted, texts)
        with self.subTest("what kubectl writes"):
            # With --local it leaves out the ---, and it never quotes the key <<.
            written = self.kubectl("all", "yaml").replace("\napiVersion:", "\n---\napiVersion:")
            (self.folder / "written.yaml").write_text(written.replace(" <<:", " '<<':"))
            self.assert_same(specs_in(self.usher("snapshot", "-f", "written.yaml").stdout),
                             specs_in(self.kubectl("written.yaml")), texts)

    def test_backslashes_and_quotes_in_every_style(self):
        styles = ['{{a: "{}"}}', "{{a: '{}'}}", "{{a: x{}}}", '\n  a: "{}"', "\n  a: '{}'", "\n  a: |\n    {}",
                  r"""{{a: "\'", b: '{0}'}} # {0}"""]
        words = ["".join(each) for size in range(1, 5) for each in itertools.product("\\'n", repeat=size)]
        texts = {f"text-{i}": style.format(word) for i, (style, word) in enumerate(itertools.product(styles, words))}
        self.compare(texts, most_refused=0.5)

    def test_the_character_that_hides_a_backslash_is_never_lost(self):
        for spelling in ["\ufdd0", r"\uFDD0", r"\ufdd0", r"\U0000fdd0"]:
            with self.subTest(spelling):
                (self.folder / "one.yaml").write_text(HEAD.format("one") + f'{{a: "{spelling}"}}\n')
                self.assertEqual(specs_in(self.usher("snapshot", "-f", "one.yaml").stdout), {"one": r'{"a": "\ufdd0"}'})
                (self.folder / "one.yaml").write_text(HEAD.format("one") + f'{{a: "{spelling}\\\'"}}\n')
                self.assertRegex(self.usher("snapshot", "-f", "one.yaml", status=2).stderr, "line 5, .*unknown escape")

    def test_the_form_that_only_kubectl_takes_gets_an_error(self):
        (self.folder / "one.yaml").write_text(HEAD.format("one") + "{a: [b:]}\n")
        self.assertIn("one", specs_in(self.kubectl("one.yaml")))
        self.assertRegex(self.usher("snapshot", "-f", "one.yaml", status=2).stderr, "line 5, .*found unexpected ':'")


class Configuration(ProgramTest):
    def burst_for(self, scheduler, text):
        """None if the file is refused."""
        (self.folder / "kube").write_text(json.dumps({
            "current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
            "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"}}]}))
        (self.folder / "config").write_text(
            "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
            f"clientConnection: {{kubeconfig: kube, {text}}}\n")
        run = subprocess.run([scheduler, "--config=config", "--secure-port=0", "--write-config-to=written"],
                             cwd=self.folder, env=self.environment, capture_output=True, timeout=60)
        return None if run.returncode else int((self.folder / "written").read_text().split("burst: ")[1].split()[0])

    def test_it_means_what_it_does_to_kube_scheduler(self):
        for text, burst in [("burst: 0o10", 8), ("burst: 1_0.0", 10), ("burst: 1e2", 100), ("burst: !!int '7'", 7),
                            ("<<: {burst: 7}, <<: {qps: 1}", 7), ("<<: [{qps: 1}, {burst: 7}]", 7),
                            ("burst: 1, burst: 2", None), ("burst: 1, <<: {burst: 2}", None), ("burst: 1:30", None),
                            ("contentType: y", None)]:
            for scheduler in program("kube-scheduler"), os.environ["USHER"]:
                with self.subTest(text, scheduler=scheduler):
                    self.assertEqual(self.burst_for(scheduler, text), burst)

    def test_a_key_may_replace_a_merged_one_although_kube_scheduler_refuses_that(self):
        text = "<<: {burst: 1}, burst: 2"
        self.assertEqual([self.burst_for(each, text) for each in (program("kube-scheduler"), os.environ["USHER"])],
                         [None, 2])
