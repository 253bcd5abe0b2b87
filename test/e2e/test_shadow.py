"""Shadow mode beside the real kube-scheduler."""

import json

import state
from audited import AuditedTest
from browser import Browser
from mixed import mixed
from objects import a_node, a_pod, labelled

OPEN = "--authorization-always-allow-paths=/readyz,/metrics,/shadow,/status,/explain"


class Shadow(AuditedTest):
    def shadow(self, *flags):
        return self.replica("--shadow", *flags, OPEN, kubeconfig=self.reader, reviews=False)

    def tally_of(self, shadow, bindings):
        def settled():
            tally = json.loads(shadow.get("/shadow").text)
            return tally["feasible"] + tally["races"] + tally["disagreements"] == bindings and tally
        return self.wait_until(f"{bindings} bindings are judged", settled)

    def test_on_mixed_it_finds_every_binding_feasible_and_writes_nothing(self):
        workload = mixed(150, 1000)
        for part in workload.support, workload.nodes, workload.residents, workload.pending:
            state.create_all(self.cluster, part)
        self.addCleanup(self.cluster.api.request, "DELETE", "/apis/apps/v1/namespaces/default/replicasets")
        shadow = self.shadow()
        self.addCleanup(self.cluster.run_scheduler(["kube-scheduler"]).kill)
        tally = self.tally_of(shadow, 1000)
        print(*tally["summary"], sep="\n")
        self.assertEqual((tally["latestDisagreements"], tally["ranked"]), ([], tally["feasible"]))
        self.assertEqual(shadow.metric("usher_shadow_bindings_total", result="feasible"), tally["feasible"])
        self.assertEqual(shadow.metric("usher_shadow_rank_bucket", le="1"), tally["best"])
        self.assertEqual(shadow.stop(), 0)
        self.assertIn("\n1000 bindings seen: 1000 feasible", shadow.log())
        self.assertEqual(self.verbs_of_reader(), {"get", "list", "watch"})

    def test_a_filter_that_is_off_in_the_peer_is_reported(self):
        self.create(labelled(a_node("plain", "1"), a="b"),
                    a_node("tainted", "9", taints=[{"key": "a", "effect": "NoSchedule"}]))
        shadow = self.shadow("--shadow-window=1s")
        without_taints = {"profiles": [{"plugins": {"filter": {"disabled": [{"name": "TaintToleration"}]}}}]}
        self.addCleanup(self.cluster.run_scheduler(["kube-scheduler"], without_taints).kill)
        self.create(a_pod("small", "1", nodeSelector={"a": "b"}), *(a_pod(f"big-{i}", "2") for i in range(3)))
        tally = self.tally_of(shadow, 4)
        self.assertEqual((tally["feasible"], tally["races"], tally["disagreementsByPlugin"]),
                         (1, 0, {"TaintToleration": 3}))
        self.assertEqual(shadow.metric("usher_shadow_disagreements_total", plugin="TaintToleration"), 3)
        self.assertIn("disagreement: default/big-0 was bound to tainted, which TaintToleration rejects", shadow.log())
        self.assertIn("that node would not fit", shadow.get("/explain?pod=big-0&output=text").text)
        with Browser() as browser:
            browser.open(f"https://127.0.0.1:{shadow.port}/status")
            browser.screenshot("shadow")
            self.assertEqual((browser.texts("#shadow li"), browser.faults()), (tally["summary"], []))
