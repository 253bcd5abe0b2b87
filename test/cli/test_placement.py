"""The profiles that place by measured load and by fragmentation, on files."""

import json
import random
import re
from collections import Counter

import gpu_jobs
import placing
import state
from metrics_api import a_node_sample, a_pod_sample, timestamp
from objects import a_configuration, a_node, a_pod, a_workload, owned, scoring_by
from program import BUILD, EXAMPLES, ProgramTest

NOON = 1_600_000_000
LOAD_AWARE = ["--config", EXAMPLES / "load-aware.yaml"]


def running(pod, node):
    return {**pod, "spec": {**pod["spec"], "nodeName": node},
            "status": {"phase": "Running", "startTime": timestamp(NOON - 3600)}}


class MeasuredLoad(ProgramTest):
    def setUp(self):
        super().setUp()
        # By requests `busy` is the emptier one.
        self.items = [a_node("busy", "10"), a_node("idle", "10"),
                      running(owned(a_pod("web-old", "100m"), "ReplicaSet", "web"), "busy"),
                      running(a_pod("reserve", "6"), "idle"), a_pod_sample("web-old", 2, NOON),
                      a_node_sample("busy", 7, NOON - 20), a_node_sample("idle", 0.5, NOON)]
        self.replica = owned(a_pod("web", "100m"), "ReplicaSet", "web")

    def test_use_decides_and_not_requests(self):
        file = self.cluster(*self.items, self.replica)
        self.assertEqual(self.simulate("-f", file), {"web": "busy"})
        self.assertEqual(self.simulate("-f", file, *LOAD_AWARE), {"web": "idle"})

    def test_a_new_node_is_not_shunned(self):
        self.assertEqual(self.simulate("-f", self.cluster(*self.items, a_node("new", "10"), self.replica), *LOAD_AWARE),
                         {"web": "new"})

    def test_explain_shows_the_sample_its_age_and_the_estimates(self):
        young = {**running(a_pod("young", "1"), "idle"), "status": {"startTime": timestamp(NOON - 5)}}
        question = ["explain", "web", *LOAD_AWARE, "-f", self.cluster(
            *self.items, young, self.replica, a_node("stale"), a_node_sample("stale", 0, NOON - 600))]
        text = self.usher(*question).stdout
        for line in ("estimated at 2 CPU and 0 memory, from 1 pod of its owner", r"busy +7 CPU, 0 +20s +- +70%, 0%",
                     r"idle +0.5 CPU, 0 +0s +1 pod: 1 CPU, 200Mi +15%", r"stale .* 10m0s, expired"):
            self.assertRegex(text, line)
        answer = json.loads(self.usher(*question, "-o", "json").stdout)
        self.assertEqual(answer["estimate"], {"cpuMillicores": 2000, "memoryBytes": 0, "from": "owner", "samples": 1})
        busy = next(each["load"] for each in answer["nodes"] if each["name"] == "busy")
        self.assertEqual((busy["cpuMillicores"], busy["sample"]["ageSeconds"]), (7000, 20))

    def test_a_bound_pod_is_judged_without_its_own_use(self):
        text = self.usher("explain", "web-old", *LOAD_AWARE, "-f", self.cluster(*self.items)).stdout
        self.assertRegex(text, r"busy +7 CPU, 0 +20s +- +1 pod: 2 CPU, 0 +50%")

    def test_a_snapshot_keeps_the_samples_with_or_without_the_profile(self):
        file = self.cluster(*self.items, self.replica)
        for flags in [], LOAD_AWARE:
            self.usher("snapshot", "saved.json", "-f", file, *flags)
            before, after = (self.usher("explain", "web", *LOAD_AWARE, "-f", each) for each in (file, "saved.json"))
            self.assertEqual((after.stdout, after.stderr), (before.stdout, ""))

    def test_the_report_shows_use_beside_requests(self):
        self.usher("simulate", *LOAD_AWARE, "-f", self.cluster(*self.items, self.replica), "--report", "report.html")
        self.assertRegex((self.folder / "report.html").read_text(), "(?s)CPU requested.*48%.*CPU used.*busiest nodes")

    def test_a_bad_sample_is_named(self):
        for sample, complaint in (({"timestamp": None}, "timestamp: is missing"),
                                  ({"usage": {"cpu": "x"}}, "usage.cpu"),
                                  ({"usage": {}}, "has no cpu or memory"), ({"window": 15}, "window")):
            file = self.cluster(a_node("n"), {**a_node_sample("n", 1, NOON), **sample})
            self.assertIn(complaint, self.usher("simulate", *LOAD_AWARE, "-f", file, status=2).stderr)

    def test_a_profile_of_trimaran_is_refused_with_one_that_works(self):
        for name, args, node in (("TargetLoadPacking", {"targetUtilization": 95, "watcherAddress": "http://w"}, "busy"),
                                 ("TargetLoadPacking", {"defaultRequests": {"cpu": "2"}}, "idle"),
                                 ("LoadVariationRiskBalancing", {"safeVarianceMargin": 1}, "idle")):
            config = self.file("theirs.json", a_configuration(profiles=scoring_by(name, **args)))
            profile = re.search(r"instead: ({.*})", self.usher("config", "check", config, status=2).stderr)[1]
            (self.folder / "ours.yaml").write_text(
                f"apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nprofiles:\n- {profile}")
            self.assertEqual(self.simulate("--config", "ours.yaml", "-f", self.cluster(*self.items, self.replica)),
                             {"web": node})

    def test_a_burst_is_even_and_the_same_for_any_number_of_shards(self):
        roll = random.Random(1)
        cores = {f"n{i}": roll.uniform(0, 9) for i in range(200)}
        file = self.cluster(*(a_node(name, "10") for name in cores),
                            a_workload("Job", "job", a_pod("", "500m"), parallelism=1000),
                            *(a_node_sample(name, used, NOON) for name, used in cores.items()))
        one, five = (self.simulate("-f", file, *LOAD_AWARE, f"--shards={count}") for count in (1, 5))
        self.assertEqual(one, five)
        loads = [cores[name] + pods / 2 for name, pods in Counter(one.values()).items()]
        self.assertLess(max(loads) - min(loads), 1.5)


class WhatIf(ProgramTest):
    """Six pods of one core each are on `a`. Their requests say far less."""

    def setUp(self):
        super().setUp()
        pods = [running(owned(a_pod(f"web-{i}", "10m"), "StatefulSet", "web"), "a") for i in range(6)]
        self.items = [a_node("a", "10"), a_node("b", "10"), a_node("c", "10"), *pods, a_node_sample("a", 6, NOON),
                      a_node_sample("b", 0, NOON), a_node_sample("c", 0, NOON),
                      *(a_pod_sample(f"web-{i}", 1, NOON) for i in range(6))]

    def loads(self, *flags):
        file = self.cluster(*self.items, a_pod("probe", "11"))
        answer = self.usher("explain", "probe", "-o", "json", "-f", file, *LOAD_AWARE, *flags, status=1).stdout
        return {each["name"]: each["load"]["cpuMillicores"] for each in json.loads(answer)["nodes"]}

    def test_pods_that_are_scheduled_afresh_take_their_use_along(self):
        placed = self.simulate("-f", self.cluster(*self.items), *LOAD_AWARE, "--reschedule")
        self.assertEqual(Counter(placed.values()), {"a": 2, "b": 2, "c": 2})
        self.assertEqual(self.loads("--reschedule"), {"a": 2000, "b": 2000, "c": 2000})

    def test_so_do_those_of_a_drain(self):
        self.assertEqual(self.loads("--drain=a"), {"a": 0, "b": 3000, "c": 3000})

    def test_a_comparison_has_the_use_under_both_profiles(self):
        self.items += [running(owned(a_pod("big", "9"), "DaemonSet", "big"), "b"), a_pod_sample("big", 0, NOON)]
        done = self.usher("simulate", "-f", self.cluster(*self.items), "--reschedule", "--compare", LOAD_AWARE[1])
        self.assertRegex(done.stdout, r"most CPU used on a node +30% +20%")

    def test_without_samples_there_is_a_note(self):
        text = self.usher("simulate", "-f", self.cluster(a_node("a"), a_pod("p")), *LOAD_AWARE)
        self.assertIn("no NodeMetrics", text.stdout + text.stderr)


class Fragmentation(ProgramTest):
    def test_it_strands_fewer_gpus_than_most_allocated_with_any_number_of_shards(self):
        file = self.folder / "jobs.json"
        for mix in gpu_jobs.MIXES:
            for shares in True, False:
                with self.subTest(mix, shares=shares):
                    source = gpu_jobs.generated(mix, 300, roll := random.Random(7))
                    jobs = gpu_jobs.arrivals(source, shares, roll)
                    state.dump(gpu_jobs.workload(source[0], jobs, shares), file)
                    one, three, rival = (
                        placing.simulate(BUILD / "usher", file, placing.PACKERS[name], f"--shards={count}")
                        for name, count in (("Fragmentation", 1), ("Fragmentation", 3), ("MostAllocated", 1)))
                    self.assertEqual(one["placements"], three["placements"])
                    self.assertGreaterEqual(*(placing.allocated(each, source[0], jobs) for each in (one, rival)))

    def test_a_comparison_counts_the_gpus_and_the_nodes_that_stay_whole(self):
        machines, jobs = [gpu_jobs.Machine(64_000, 1 << 18, 8, "a100")] * 4, [gpu_jobs.Job(4000, 1024, 1)] * 8
        state.dump(gpu_jobs.workload(machines, jobs, False), file := self.folder / "jobs.json")
        self.assertRegex(self.usher("simulate", "-f", file, "--compare", EXAMPLES / "gpu-packing.yaml").stdout,
                         r"nvidia.com/gpu taken +8 +8\n.*all of those free +0 +3")
