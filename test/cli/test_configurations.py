"""The Policy file, `usher config`, the ready profiles and the shells' completions."""

import collections
import subprocess

from objects import a_configuration, a_node, a_pod, labelled, limited, offering
from program import BUILD, EXAMPLES, ProgramTest

POLICY = EXAMPLES / "policy.json"
ZONE = "topology.kubernetes.io/zone"


class Policy(ProgramTest):
    def test_it_decides_as_its_conversion_does(self):
        cluster = self.cluster(a_node("bare"), *(labelled(a_node(name), **{ZONE: "a"}) for name in ("n1", "n2")),
                               *(a_pod(f"p{i}", "1") for i in range(5)))
        (self.folder / "modern.yaml").write_text(converted := self.usher("config", "convert", POLICY).stdout)
        self.assertIn("# Only usher has these plugins", converted)
        for flags in ["--policy-config-file", POLICY], ["--config=modern.yaml"]:
            self.assertEqual(list(self.simulate("-f", cluster, *flags).values()), ["n1"] * 4 + ["n2"])
        listed = self.usher("config", "check", POLICY).stdout
        self.assertIn("  score:      NodeResourcesFit (weight 2), SelectorSpread (weight 1)\n", listed)
        for arguments in ["modern.yaml"], ["--config=modern.yaml"], ["--policy-config-file", POLICY]:
            self.assertEqual(self.usher("config", "check", *arguments).stdout, listed)
        self.assertEqual(self.usher("config", "check", "-", stdin=POLICY.read_text()).stdout, listed)

    def test_a_configuration_may_give_the_rest(self):
        named = self.file("named.json", a_configuration(profiles=[{"schedulerName": "old"}]))
        self.assertRegex(self.usher("config", "check", "--config", named, POLICY).stdout,
                         "(?s)^profile old\n.*NodeLabel")
        self.assertIn("bin-packing.yaml: has several profiles, or plugins or extenders of its own",
                      self.usher("--config", EXAMPLES / "bin-packing.yaml", "--policy-config-file", POLICY,
                                 status=2).stderr)

    def test_what_has_no_equivalent_is_named(self):
        done = self.usher("config", "convert",
                          self.file("all.json", {"kind": "Policy", "alwaysCheckAllPredicates": True}),
                          status=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("all.json: alwaysCheckAllPredicates: has no equivalent", done.stderr)

    def test_a_mistake_gets_its_remedy(self):
        modern = self.file("modern.json", a_configuration())
        ftp = {"urlPrefix": "ftp://127.0.0.1", "filterVerb": "filter"}
        for arguments, message in [
            (["--config", POLICY], "this is a Policy; give it with --policy-config-file"),
            (["--policy-config-file", modern], "this is not a Policy; give it with --config"),
            (["config", "convert", modern], "modern.json: is not a Policy"),
            (["config", "convert", self.file("ftp.json", {"kind": "Policy", "extenders": [ftp]})],
             "is not a plain URL"),
            (["config", "check"], "no file is given"),
            (["config", "chek"], 'did you mean "check"?'),
            (["config", "check", "absent.json"], "absent.json: "),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.usher(*arguments, status=2).stderr)


class ReadyProfiles(ProgramTest):
    def effect(self, profile, objects, *flags):
        """Returns how many pods each node gets by default, and with the profile."""
        cluster = self.cluster(*objects)
        return [dict(collections.Counter(self.simulate("-f", cluster, *more).values()))
                for more in ([], ["--config", EXAMPLES / f"{profile}.yaml", *flags])]

    def test_load_balancing_outweighs_a_preference(self):
        term = {"matchExpressions": [{"key": "fast", "operator": "Exists"}]}
        terms = [{"weight": 1, "preference": term}]
        liking = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": terms}}
        objects = [labelled(a_node("n1"), fast="yes"), a_node("n2"),
                   *(a_pod(f"p{i}", "2", affinity=liking) for i in range(2))]
        self.assertEqual(self.effect("load-balancing", objects), [{"n1": 2}, {"n1": 1, "n2": 1}])

    def test_bin_packing_leaves_a_node_empty(self):
        objects = [a_node("n1"), a_node("n2"), *(a_pod(f"p{i}", "1") for i in range(4))]
        self.assertEqual(self.effect("bin-packing", objects), [{"n1": 2, "n2": 2}, {"n1": 4}])

    def test_gpu_packing_goes_by_gpus_before_cpu(self):
        objects = [*(offering(a_node(name, "32"), {"nvidia.com/gpu": "8"}) for name in ("busy", "empty", "started")),
                   a_pod("batch", "20", nodeName="busy"),
                   limited(a_pod("old", "1", nodeName="started"), {"nvidia.com/gpu": "2"}),
                   *(limited(a_pod(f"p{i}", "1"), {"nvidia.com/gpu": "1"}) for i in range(4))]
        usual, packed = self.effect("gpu-packing", objects)
        self.assertIn("empty", usual)
        self.assertEqual(packed, {"started": 4})

    def test_highest_availability_uses_every_zone_and_no_sick_node(self):
        def node(name, cpu):
            return labelled(a_node(name, cpu), **{ZONE: name[0], "kubernetes.io/hostname": name})
        sick = node("c1", "64")
        sick["status"]["conditions"] = [{"type": "Ready", "status": "Unknown"}]
        service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"},
                   "spec": {"selector": {"app": "web"}}}
        objects = [node("a1", "64"), node("a2", "64"), node("b1", "2"), sick, service,
                   *(labelled(a_pod(f"p{i}", "1"), app="web") for i in range(4))]
        usual, careful = self.effect("highest-availability", objects)
        self.assertIn("c1", usual)
        self.assertLess(usual.get("b1", 0), 2)
        self.assertEqual(careful, {"a1": 1, "a2": 1, "b1": 2})

    def test_recently_used_stays_with_a_node_until_it_is_full(self):
        objects = [a_node("n1"), a_node("n2"), a_node("n3"), *(a_pod(f"p{i}", "1") for i in range(6))]
        self.assertEqual(self.effect("recently-used", objects, "--plugin", BUILD / "test/examples/recently_used.so"),
                         [{"n1": 2, "n2": 2, "n3": 2}, {"n1": 4, "n2": 2}])


class Manuals(ProgramTest):
    def run_in(self, shell, script):
        (self.folder / shell).write_text(self.usher("completion", shell).stdout)
        return subprocess.check_output([shell, "-c", script], cwd=self.folder, text=True).split()

    def test_each_shell_completes_commands_and_their_flags(self):
        scripts = {
            "bash": 'source ./bash; COMP_WORDS=({line}); COMP_CWORD={last}; _usher; echo "${{COMPREPLY[@]}}"',
            "zsh": 'compdef() {{ }}; compadd() {{ print -l -- ${{(M)@:#$words[-1]*}} }}; source ./zsh; '
                   "words=({line}); CURRENT=$#words; _usher",
            "fish": "source ./fish; complete -C '{line}' | cut -f1",
        }
        for shell, script in scripts.items():
            for line, offers in [("usher sim", ["simulate"]), ("usher config ch", ["check"]),
                                 ("usher worker --lis", ["--listen"]), ("usher --pol", ["--policy-config-file"])]:
                with self.subTest(shell=shell, line=line):
                    self.assertEqual(self.run_in(shell, script.format(line=line, last=line.count(" "))), offers)

    def test_the_man_page_has_every_flag(self):
        page = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"],
                              input=self.usher("man").stdout,
                              capture_output=True, text=True, check=True)
        self.assertEqual(page.stderr, "")
        for command in [], ["worker"], ["config", "check"], ["explain"], ["simulate"], ["snapshot"]:
            for word in self.usher(*command, "--help").stdout.replace(",", " ").split():
                if word.startswith("--"):
                    self.assertIn(word, page.stdout)
