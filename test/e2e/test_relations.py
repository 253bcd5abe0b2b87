"""Spread, affinity and preemption on a real control plane, with kube-scheduler's rights."""

import collections
import json
from concurrent.futures import ThreadPoolExecutor

from control_plane import ApiError, object_path, program
from harness import ClusterTest, without
from objects import a_node, a_pod, labelled

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def about(app, key, **more):
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key, **more}


class Relations(ClusterTest):
    def test_a_burst_over_eight_shards_breaks_no_constraint(self):
        # Each app has to fill the smallest zone to the last node.
        zone_of = {f"{zone}{i}": zone for zone, size in {"a": 100, "b": 110, "c": 130}.items() for i in range(size)}
        apps = [f"app{i}" for i in range(10)]
        pods = [labelled(a_pod(
            f"{app}-{i}", affinity={"podAntiAffinity": {REQUIRED: [about(app, "host")]}},
            topologySpreadConstraints=[about(app, "zone", maxSkew=1, whenUnsatisfiable="DoNotSchedule")]), app=app)
            for i in range(300) for app in apps]
        self.create(*(labelled(a_node(name), host=name, zone=zone) for name, zone in zone_of.items()))
        self.create(*pods[:2000])
        self.start("--shards=8")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.create, pods[2000:]))
        unbound = "/api/v1/pods?fieldSelector=spec.nodeName%3D&limit=1"
        self.wait_until("every pod is bound", lambda: not self.cluster.api.get(unbound)["items"])

        placed = [(pod["metadata"]["labels"]["app"], pod["spec"]["nodeName"])
                  for pod in self.cluster.api.get("/api/v1/pods")["items"]]
        self.assertEqual(len(set(placed)), 3000)
        self.assertEqual(collections.Counter((app, zone_of[node]) for app, node in placed),
                         {(app, zone): 100 for app in apps for zone in "abc"})

    def test_company_in_a_namespace_that_is_selected_by_label(self):
        team = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team"}}
        term = about("db", "host", namespaceSelector={"matchLabels": {"env": "prod"}})
        db = labelled(a_pod("db", nodeName="n2"), app="db")
        db["metadata"]["namespace"] = "team"
        self.create(*(labelled(a_node(name), host=name) for name in ("n1", "n2")),
                    a_pod("web", affinity={"podAffinity": {REQUIRED: [term]}}))
        self.start()
        self.assertIn("2 node(s) didn't match pod affinity rules", self.refusal_of("web")["message"])
        self.create(labelled(team, env="prod"), db)
        self.addCleanup(self.cluster.api.delete, db)
        self.assertEqual(self.node_of("web"), "n2")


class Preemption(ClusterTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster.api.create({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
                                "metadata": {"name": "high"}, "value": 9})

    def half_fill(self, node):
        self.create(labelled(a_node(node), host=node), a_pod(f"{node}-low", "2", nodeName=node))

    def preempt(self, node, **spec):
        """Waits until a pod that needs all of the node has evicted the one that is there."""
        urgent = a_pod(f"{node}-high", "4", priorityClassName="high", nodeSelector={"host": node}, **spec)
        self.wait_until("admission knows the class", lambda: self.try_to_create(urgent))
        self.wait_until("the victim is terminating", lambda: "deletionTimestamp" in self.pod(f"{node}-low")["metadata"])
        self.wait_until("the pod is nominated", lambda: self.pod(f"{node}-high")["status"].get("nominatedNodeName"))

    def try_to_create(self, pod):
        try:
            return self.cluster.api.create(pod)
        except ApiError as error:
            if error.status != 403:
                raise

    def test_the_writes_are_those_of_kube_scheduler(self):
        def story(name, already_terminating, **how):
            self.empty_cluster()
            self.half_fill(name)
            if already_terminating:
                self.cluster.api.request("DELETE", object_path(a_pod(f"{name}-low")), {"gracePeriodSeconds": 600})
            scheduler = self.start(profiles=[{"schedulerName": name}], **how)
            self.preempt(name, schedulerName=name)
            event = self.events_of(f"{name}-low")[0]
            scheduler.terminate()
            scheduler.wait()
            victim, preemptor = self.pod(f"{name}-low"), self.pod(f"{name}-high")
            for side in "regarding", "related":
                del event[side]["resourceVersion"]
            text = json.dumps([without(event, "metadata", "eventTime"), preemptor["status"]["nominatedNodeName"],
                               [without(each, "lastTransitionTime") for each in victim["status"]["conditions"]],
                               victim["metadata"]["deletionGracePeriodSeconds"]])
            return json.loads(text.replace(victim["metadata"]["uid"], "VICTIM")
                              .replace(preemptor["metadata"]["uid"], "PREEMPTOR").replace(name, "NAME"))
        for terminating in False, True:
            with self.subTest(terminating=terminating):
                self.assertEqual(story("ours", terminating),
                                 story("peer", terminating, program=program("kube-scheduler")))

    def test_the_room_is_held_across_a_restart(self):
        self.half_fill("n1")
        usher = self.start()
        self.preempt("n1")
        self.stop(usher)
        self.create(a_pod("a-rival", "1", priorityClassName="high"), a_pod("small", "1"))
        self.start()
        for name in "a-rival", "small":
            self.assertIn("1 Insufficient cpu", self.refusal_of(name)["message"])
        self.cluster.api.delete(a_pod("n1-low"))
        self.assertEqual(self.node_of("n1-high"), "n1")
        self.assertEqual(self.nodes_of_pods(), [None, "n1", None])

    def test_a_nomination_ends_with_its_node(self):
        self.half_fill("n1")
        self.start()
        self.preempt("n1")
        self.create(a_node("n2"))
        self.cluster.api.delete(a_node("n1"))
        self.wait_until("it is cleared", lambda: "nominatedNodeName" not in self.pod("n1-high")["status"])
        self.cluster.api.patch(object_path(a_node("n2")), {"metadata": {"labels": {"host": "n1"}}})
        self.assertEqual(self.node_of("n1-high"), "n2")
