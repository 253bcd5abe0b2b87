"""Pods with volumes. Kubernetes' own controllers bind the claims, and the tests act as the provisioner."""

import time

from claims import (DISK, FOREIGN, HOSTNAME, SELECTED_NODE, STORAGE, ClaimTest, a_class, a_host, a_volume_claim,
                    a_workload, an_object, with_metadata, content_of, mounting)
from objects import a_pod

AVAILABLE = {"phase": "Available"}
NO_VOLUME = "didn't find available persistent volumes to bind"
OVER_LIMIT = "exceed max volume count"


def a_volume(name, storage_class, node=None, size="1Gi", **spec):
    if node:
        term = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [node]}]}
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
    return an_object("v1", "PersistentVolume", name, spec={
        "storageClassName": storage_class, "capacity": {"storage": size}, "accessModes": ["ReadWriteOnce"], **spec})


def a_local_volume(name, node, **spec):
    return a_volume(name, "local", node, local={"path": f"/mnt/{name}"}, **spec)


def a_disk(claim, node=None, **reference):
    """A CSI volume that is meant for the claim of that name."""
    return a_volume(claim, "disk", node, csi={"driver": DISK, "volumeHandle": claim},
                    claimRef={"namespace": "default", "name": claim, **reference})


def a_bound_disk(name):
    """A volume and its claim."""
    bound = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    return a_disk(name), with_metadata(a_volume_claim(name, "disk", volumeName=name), bound)


def an_attach_limit(node, count):
    return an_object(STORAGE, "CSINode", node,
                     spec={"drivers": [{"name": DISK, "nodeID": node, "allocatable": {"count": count}}]})


class LocalVolumes(ClaimTest):
    def setUp(self):
        super().setUp()
        self.create(a_class("local", "kubernetes.io/no-provisioner"), *(a_host(f"n{i}") for i in range(4)))

    def offer(self, *volumes):
        return [self.create_with_status(each, AVAILABLE) for each in volumes]

    def create_pods(self, *names):
        self.create(*(each for name in names for each in (a_volume_claim(name, "local"), mounting(name))))

    def create_burst(self):
        self.offer(*(a_local_volume(f"v{i}", f"n{i % 4}") for i in range(20)))
        self.create_pods(*(f"p{i}" for i in range(30)))

    def volume_of(self, claim):
        return self.current(a_volume_claim(claim, "local"))["spec"].get("volumeName")

    def test_a_stateful_set_finds_its_volumes_and_returns_to_them(self):
        self.start_controllers()
        self.start()
        self.create(a_local_volume("small", "n0", size="1Mi"), *(a_local_volume(f"v{i}", f"n{i}") for i in (1, 2, 3)))
        self.create(a_workload("StatefulSet", "db", 3, a_pod("db"), podManagementPolicy="Parallel",
                               volumeClaimTemplates=[a_volume_claim("data", "local")]))
        self.wait_for_bindings(3)
        homes = self.nodes_of_pods()
        self.assertCountEqual(homes, ["n1", "n2", "n3"])

        self.create(a_local_volume("spare", "n0"))
        self.cluster.api.delete(a_pod("db-1"))
        self.wait_for_bindings(3)
        self.assertEqual(self.nodes_of_pods(), homes)

    def test_a_generic_ephemeral_volume(self):
        self.offer(a_local_volume("v", "n2"))
        template = {"spec": a_volume_claim("any", "local")["spec"]}
        self.create(a_pod("job", volumes=[{"name": "scratch", "ephemeral": {"volumeClaimTemplate": template}}]))
        self.start()
        self.wait_for_refusal("job", "waiting for ephemeral volume controller")
        self.start_controllers()
        self.assertEqual(self.node_of("job"), "n2")
        self.assertEqual(self.volume_of("job-scratch"), "v")

    def test_a_burst_takes_each_volume_once_and_again_when_it_is_free(self):
        self.create_burst()
        self.start_controllers()
        self.start()
        for name in self.settle(20, NO_VOLUME)[:4]:
            claim, volume = a_volume_claim(name, "local"), a_volume(self.volume_of(name), "local")
            self.cluster.api.delete(a_pod(name))
            self.cluster.api.delete(claim)
            self.wait_until("the volume is released", lambda: self.current(volume)["status"]["phase"] == "Released")
            self.patch(volume, {"spec": {"claimRef": None}})
        self.settle(20, NO_VOLUME)

    def test_a_crash_between_prebind_and_bind_gives_no_volume_twice(self):
        self.create_burst()
        self.start_controllers()
        self.crash_before_binding()
        served = {f"p{i}" for i in range(30) if self.volume_of(f"p{i}")}
        self.assertGreater(len(served), 1)
        self.start()
        self.assertLessEqual(served, set(self.settle(20, NO_VOLUME)))

    def test_a_volume_held_for_a_pod_that_is_deleted_goes_to_the_next(self):
        gate = self.a_gate()

        def fail_for_first(exchange):
            if "/persistentvolumes/" not in exchange.path or b"first" not in exchange.body:
                return exchange.relay()
            gate(exchange) if not gate.held else exchange.reply(500)
        volume, = self.offer(a_local_volume("v", "n1"))
        self.create_pods("first")
        self.start_controllers()
        self.start_behind_proxy(on_write=fail_for_first)
        self.wait_until("the write is held", lambda: gate.held)
        self.create_pods("second")
        self.wait_for_refusal("second", NO_VOLUME)
        self.cluster.api.delete(a_pod("first"))
        # Until the volume has another version, or for 70 s, the unanswered write may still commit.
        self.patch(volume, {"metadata": {"labels": {"moved": "on"}}})
        gate.drop()
        self.assertEqual(self.node_of("second"), "n1")

    def test_a_write_to_a_volume_keeps_its_other_fields(self):
        volume, = self.offer(with_metadata(a_local_volume("v", "n1", mountOptions=["noatime", "ro"]), FOREIGN))
        self.create_pods("web")
        self.start()
        self.wait_until("the volume is claimed", lambda: "claimRef" in self.current(volume)["spec"])
        written, claim = self.current(volume), self.current(a_volume_claim("web", "local"))
        reference = written["spec"].pop("claimRef")
        self.assertEqual([reference[key] for key in ("kind", "namespace", "name", "uid")],
                         ["PersistentVolumeClaim", "default", "web", claim["metadata"]["uid"]])
        self.assertEqual(written["metadata"]["annotations"].pop("pv.kubernetes.io/bound-by-controller"), "yes")
        self.assertEqual(content_of(written), content_of(volume))

    def test_a_volume_that_is_taken_during_the_write_is_left_to_its_taker(self):
        best, _ = self.offer(a_local_volume("best", "n1"), a_local_volume("larger", "n1", size="2Gi"))
        self.create_pods("web")
        with self.first_write_held("/persistentvolumes/best"):
            self.patch(best, {"spec": {"claimRef": {"namespace": "elsewhere", "name": "rival"}}})
        self.start_controllers()
        self.assertEqual(self.node_of("web"), "n1")
        self.assertEqual(self.volume_of("web"), "larger")
        self.assertEqual(self.current(best)["spec"]["claimRef"], {"namespace": "elsewhere", "name": "rival"})


class Provisioning(ClaimTest):
    def setUp(self):
        super().setUp()
        self.claim = self.cluster.api.create(with_metadata(a_volume_claim("web", "disk"), FOREIGN))
        self.create(a_class("disk", DISK), a_host("n1"), a_host("n2"), mounting("web"))

    def provision(self):
        """Makes the volume where the scheduler asks for it, and checks that the pod goes there, and not before."""
        node = self.selected_node(self.claim)
        self.assertEqual(self.count_bindings(), 0)
        self.create(a_disk("web", node, uid=self.claim["metadata"]["uid"]))
        self.assertEqual(self.node_of("web"), node)
        return node

    def test_a_pod_waits_for_its_volume_where_there_is_capacity(self):
        self.create(an_object(STORAGE, "CSIDriver", DISK, spec={"storageCapacity": True}))
        self.start_controllers()
        self.start()
        self.wait_for_refusal("web", "2 node(s) did not have enough free storage")
        self.create(an_object(STORAGE, "CSIStorageCapacity", "n2", storageClassName="disk", capacity="5Gi",
                              nodeTopology={"matchLabels": {HOSTNAME: "n2"}}))
        self.assertEqual(self.provision(), "n2")

    def test_a_provisioner_that_gives_up_makes_it_choose_again(self):
        self.start_controllers()
        self.start()
        first = self.selected_node(self.claim)
        self.patch(a_host(first), {"spec": {"unschedulable": True}})
        self.patch(self.claim, {"metadata": {"annotations": {SELECTED_NODE: None}}})
        self.assertNotEqual(self.provision(), first)

    def test_the_wait_ends_after_bind_timeout_seconds_and_begins_again(self):
        started = time.monotonic()
        self.start(profiles=[{"pluginConfig": [{"name": "VolumeBinding", "args": {"bindTimeoutSeconds": 2}}]}])
        refusal = self.refusal_of("web")
        self.assertGreaterEqual(time.monotonic() - started, 2)
        self.assertEqual((refusal["reason"], refusal["message"]), (
            "SchedulerError", 'running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded'))
        self.start_controllers()
        self.provision()

    def test_hundreds_of_waiting_pods_do_not_hold_up_a_plain_one(self):
        self.create(*(each for i in range(300) for each in (a_volume_claim(f"p{i}", "disk"), mounting(f"p{i}"))))
        self.start()
        self.wait_until("every pod waits for its volume", lambda: all(
            SELECTED_NODE in claim["metadata"].get("annotations", {})
            for claim in self.cluster.api.get("/api/v1/persistentvolumeclaims")["items"]))
        self.create(a_pod("plain"))
        self.node_of("plain")
        self.assertEqual(self.count_bindings(), 1)

    def test_a_write_to_a_claim_keeps_its_other_fields(self):
        self.start()
        self.selected_node(self.claim)
        written = self.current(self.claim)
        del written["metadata"]["annotations"][SELECTED_NODE]
        self.assertEqual(content_of(written), content_of(self.claim))

    def test_a_conflict_on_the_claim_is_retried(self):
        with self.first_write_held("/persistentvolumeclaims/"):
            self.patch(self.claim, {"metadata": {"labels": {"touched": "yes"}}})
        self.selected_node(self.claim)
        self.start_controllers()
        self.provision()
        self.assertEqual(self.current(self.claim)["metadata"]["labels"], {**FOREIGN["labels"], "touched": "yes"})


class AttachLimits(ClaimTest):
    def setUp(self):
        super().setUp()
        self.create(a_class("disk", DISK), a_host("n1"), an_attach_limit("n1", 1))

    def test_a_burst_fills_the_limits_and_fills_them_again(self):
        self.create(a_host("n2"), an_attach_limit("n2", 4), a_host("n3"), an_attach_limit("n3", 10))
        self.create(*(each for i in range(25) for each in (*a_bound_disk(f"p{i}"), mounting(f"p{i}"))))
        self.start()
        for name in self.settle(15, OVER_LIMIT)[:5]:
            self.cluster.api.delete(a_pod(name))
        self.settle(15, OVER_LIMIT)

    def test_an_attachment_that_outlives_its_pod_counts(self):
        old = mounting("old", nodeName="n1")
        attachment = an_object(STORAGE, "VolumeAttachment", "old",
                               spec={"attacher": DISK, "nodeName": "n1", "source": {"persistentVolumeName": "old"}})
        self.create(*a_bound_disk("old"), old, attachment, *a_bound_disk("early"), mounting("early"))
        self.start()
        self.wait_for_refusal("early", OVER_LIMIT)
        self.cluster.api.delete(old)
        # Pods come through one watch, so this one is judged after the deletion is known.
        self.create(*a_bound_disk("late"), mounting("late"))
        self.wait_for_refusal("late", OVER_LIMIT)
        self.assertEqual(self.count_bindings(), 0)
        self.cluster.api.delete(attachment)
        self.settle(1, OVER_LIMIT)

    def test_a_claim_that_two_pods_share_counts_once(self):
        self.create(*a_bound_disk("shared"), mounting("one", "shared"), mounting("two", "shared"))
        self.start()
        self.assertEqual([self.node_of("one"), self.node_of("two")], ["n1", "n1"])

    def test_a_pod_that_is_deleted_while_it_waits_gives_up_its_place(self):
        claim = a_volume_claim("first", "disk")
        self.create(claim, mounting("first"), *a_bound_disk("second"))
        self.start()
        self.selected_node(claim)
        self.create(mounting("second"))
        self.wait_for_refusal("second", OVER_LIMIT)
        self.cluster.api.delete(a_pod("first"))
        self.assertEqual(self.node_of("second"), "n1")
