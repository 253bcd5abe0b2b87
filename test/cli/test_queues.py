"""Queues and reservations in `explain`, `simulate` and snapshots."""

import json

from objects import GPU, a_gang, a_gpu_node, a_job, a_member, a_node, a_pod, a_queue, a_task, annotated
from program import EXAMPLES, ProgramTest

EXAMPLE = EXAMPLES / "queues.yaml"


class Queues(ProgramTest):
    def json(self, command, *arguments, status=1):
        return json.loads(self.usher(command, "-o", "json", *arguments, status=status).stdout)

    def test_the_manual_shows_what_is_printed(self):
        manual = (EXAMPLES.parent / "docs/queues.md").read_text()
        table = self.usher("simulate", "-f", EXAMPLE, status=1).stdout.split("\n\n")
        explained = self.usher("explain", "-f", EXAMPLE, "retrain-0", status=1).stdout.split("\n\n")
        for printed in next(each for each in table if each.startswith("QUEUE")), explained[0]:
            self.assertIn("".join(f"    {line}\n" for line in printed.splitlines()), manual)

    def test_simulate_reclaims_and_gives_each_queue(self):
        result = self.json("simulate", "-f", EXAMPLE)
        self.assertEqual([each["pod"] for each in result["preempted"]], ["default/sweep-0"])
        self.assertEqual(result["queues"][0], {
            "name": "production", "parent": "root", "waitingJobs": 1,
            "resources": {GPU: {"allocated": 8, "demand": 8, "share": 8, "capability": 8}}})

    def test_a_snapshot_gives_the_same_answers(self):
        file = self.cluster(a_gpu_node("n1"), a_queue("top", capability={GPU: 6}),
                            a_queue("a", parent="top", weight=2), a_queue("b", parent="top", reclaimable=False),
                            a_job("a", 2, "a", minTaskMember={"worker": 2}), a_job("b", 1, "b"),
                            *(annotated(a_task("a", i), **{"scheduling.k8s.io/group-name": "a",
                                                           "volcano.sh/task-spec": "worker"}) for i in range(8)),
                            *(a_task("b", i) for i in range(8)))
        saved = "saved.json"
        self.usher("snapshot", "-f", file, saved)
        for each in file, saved:
            queues = self.json("simulate", "-f", each)["queues"]
            self.assertEqual({queue["name"]: queue["resources"][GPU]["allocated"] for queue in queues},
                             {"a": 4, "b": 2, "top": 6})

    def test_the_report_has_the_queues(self):
        report = self.folder / "report.html"
        self.usher("simulate", "-f", EXAMPLE, "--report", report, status=1)
        self.assertRegex(report.read_text(), r"(?s)Queues.*>production<.*>research<")

    def test_a_field_that_is_wrong_is_named(self):
        for wrong, place in ((a_queue("q", weight=70000), "spec.weight"),
                             (a_queue("q", deserved={GPU: "many"}), "spec.deserved"),
                             (a_job("g", 1, minTaskMember={"ps": -1}), "spec.minTaskMember")):
            self.assertIn(place, self.usher("simulate", "-f", self.cluster(a_node("n1"), wrong), status=2).stderr)

    def test_explain_says_that_a_job_is_beyond_its_share(self):
        file = self.cluster(a_gpu_node("n1"), a_queue("a"), a_queue("b"), a_job("a", 1, "a"), a_job("b", 6, "b"),
                            *({**each, "spec": {**each["spec"], "nodeName": "n1"}}
                              for each in (a_task("a", i) for i in range(8))),
                            *(a_task("b", i) for i in range(6)))
        text = " ".join(self.usher("explain", "-f", file, "b-0", status=1).stdout.split())
        self.assertIn(f"which uses 0 {GPU} (share 4). The job is beyond that share", text)

    def test_explain_gives_no_share_to_a_gang_that_has_no_domain(self):
        file = self.cluster(a_gpu_node("n1"), a_queue("a"), a_queue("b"), a_job("b", 8, "b"),
                            annotated(a_job("a", 8, "a"), **{"usher/topology-key": "none"}),
                            *(a_task(job, i) for job in "ab" for i in range(8)))
        self.assertEqual(self.json("explain", "-f", file, "b-0", status=0)["queue"]["resources"][GPU]["share"], 8)

    def test_a_misspelt_annotation_of_a_group_gets_a_warning(self):
        for key, warns in ("usher/topology-keys", True), ("usher/topology-key", False):
            file = self.cluster(a_node("n1"), annotated(a_job("g", 1), **{key: "rack"}))
            self.assertEqual("has no effect" in self.usher("simulate", "-f", file).stderr, warns)

    def test_explain_names_the_reservation_and_the_place_in_line(self):
        file = self.cluster(a_node("n1"), a_node("n2"), a_pod("old", "1", nodeName="n1"),
                            *(each for gang in ("first", "second")
                              for each in (a_gang(gang, 2), a_member(gang, 0, "4"), a_member(gang, 1, "4"))),
                            a_pod("late", "1"))
        self.assertIn("reserved for the gang default/first",
                      self.json("explain", "-f", file, "late")["causes"][0]["rules"][0]["detail"])
        self.assertEqual(self.json("explain", "-f", file, "first-0")["gang"]["reservedNodes"], ["n1", "n2"])
        self.assertEqual(self.json("explain", "-f", file, "second-0")["gang"]["placeInLine"], 2)
        self.assertIn("2 node(s) had their free room reserved for a pod group",
                      self.simulate("-f", file, status=1)["late"])
