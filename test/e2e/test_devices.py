"""Pods with ResourceClaims. Kubernetes' own controllers make claims from templates and free them."""

from claims import (DEVICES, DISK, FOREIGN, ClaimTest, a_class, a_host, a_volume_claim, a_workload, an_object,
                    with_metadata, content_of, mounting)
from control_plane import object_path
from objects import a_pod, scoring_by

GPU = "gpu.example.com"
PROTECTION = "resource.kubernetes.io/delete-protection"
NO_DEVICE = "cannot allocate all claims"
OTHER_CONSUMER = {"apiGroup": "example.com", "resource": "jobs", "name": "other", "uid": "1234"}


def selecting(expression):
    return {"selectors": [{"cel": {"expression": expression}}]}


def a_slice(node, *models):
    return an_object(DEVICES, "ResourceSlice", node, spec={
        "driver": GPU, "nodeName": node, "pool": {"name": node, "generation": 1, "resourceSliceCount": 1},
        "devices": [{"name": f"gpu-{i}", "attributes": {"model": {"string": model}}}
                    for i, model in enumerate(models)]})


def a_claim(name, **devices):
    wanted = {"deviceClassName": "gpu", **selecting(f'device.attributes["{GPU}"].model == "large"')}
    return an_object(DEVICES, "ResourceClaim", name,
                     spec={"devices": {"requests": [{"name": "gpu", "exactly": wanted}], **devices}})


def using(claim):
    return {"resourceClaims": [{"name": "gpu", "resourceClaimName": claim}]}


def an_allocation(node, config=None):
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    devices = {"results": [{"request": "gpu", "driver": GPU, "pool": node, "device": "gpu-0"}]}
    if config:
        devices["config"] = [{"source": "FromClaim", **config}]
    return {"devices": devices, "nodeSelector": {"nodeSelectorTerms": [term]}}


class Devices(ClaimTest):
    def setUp(self):
        super().setUp()
        self.create(an_object(DEVICES, "DeviceClass", "gpu", spec=selecting(f'device.driver == "{GPU}"')),
                    a_host("n1", cpu="1"), a_host("n2"), a_host("n3"))

    def create_pods(self, *names, **spec):
        self.create(*(each for name in names for each in (a_claim(name), a_pod(name, **using(name), **spec))))

    def create_burst(self):
        """40 pods for 24 devices."""
        self.create(*(a_slice(node, "small", *["large"] * 8) for node in ("n1", "n2", "n3")))
        self.create_pods(*(f"p{i}" for i in range(40)))

    def create_allocated(self, name, node, **status):
        return self.create_with_status(with_metadata(a_claim(name), {"finalizers": [PROTECTION]}),
                                       {"allocation": an_allocation(node), **status})

    def allocations(self):
        claims = self.cluster.api.get(f"/apis/{DEVICES}/resourceclaims")["items"]
        return {claim["metadata"]["name"]: claim["status"]["allocation"]
                for claim in claims if "allocation" in claim["status"]}

    def consumer(self, name):
        return {"resource": "pods", "name": name, "uid": self.pod(name)["metadata"]["uid"]}

    def test_fragmentation_leaves_the_scarce_model_and_a_whole_node(self):
        def job(name, count, **selectors):
            wanted = {"deviceClassName": "gpu", "count": count, **selectors}
            claim = an_object(DEVICES, "ResourceClaim", name,
                              spec={"devices": {"requests": [{"name": "gpu", "exactly": wanted}]}})
            return claim, a_pod(name, **using(name))

        large = selecting(f'device.attributes["{GPU}"].model == "large"')
        # In the order of the nodes and of their devices, the first jobs would take what the last two need.
        self.create(a_slice("n2", *["small"] * 8), a_slice("n3", "large", *["small"] * 6),
                    *(each for i in range(6) for each in job(f"any-{i}", 1)), *job("picky", 1, **large),
                    *job("whole", 8))
        self.start(profiles=scoring_by("Fragmentation"))
        self.wait_for_bindings(8)
        self.assertEqual((self.node_of("whole"), self.allocations()["picky"]["devices"]["results"][0]["device"]),
                         ("n2", "gpu-0"))

    def test_a_deployment_with_a_template_takes_devices_as_they_appear(self):
        template = an_object(DEVICES, "ResourceClaimTemplate", "gpu", spec={"spec": a_claim("any")["spec"]})
        pod = a_pod("train", resourceClaims=[{"name": "gpu", "resourceClaimTemplateName": "gpu"}])
        self.start_controllers()
        self.start()
        self.create(a_slice("n1", "small"), a_slice("n2", "large", "large"), template,
                    a_workload("Deployment", "train", 3, pod))
        self.wait_until("there are three pods", lambda: len(self.nodes_of_pods()) == 3)
        self.settle(2, NO_DEVICE)
        self.create(a_slice("n3", "large"))
        self.wait_for_bindings(3)
        self.assertCountEqual(self.nodes_of_pods(), ["n2", "n2", "n3"])

    def test_a_selector_picks_a_device_by_its_network(self):
        claim = a_claim("p")
        claim["spec"]["devices"]["requests"][0]["exactly"].update(
            selecting(f"cidr('10.0.0.0/8').containsIP(device.attributes['{GPU}'].model)"))
        self.create(a_slice("n2", "192.168.0.1"), a_slice("n3", "11.0.0.1", "10.1.2.3"),
                    claim, a_pod("p", **using("p")))
        self.start()
        self.wait_for_bindings(1)
        [given] = self.allocations()["p"]["devices"]["results"]
        self.assertEqual((given["pool"], given["device"]), ("n3", "gpu-1"))

    def test_a_burst_takes_each_device_once_and_again_when_it_is_free(self):
        self.create_burst()
        self.start_controllers()
        self.start()
        bound = self.settle(24, NO_DEVICE)
        self.assertCountEqual(self.allocations(), bound)
        for name in bound[:6]:
            self.cluster.api.delete(a_pod(name))
        bound = self.settle(24, NO_DEVICE)
        self.assertCountEqual(self.allocations(), bound)

    def test_a_crash_between_prebind_and_bind_gives_no_device_twice(self):
        self.create_burst()
        self.crash_before_binding()
        before = self.allocations()
        self.assertGreater(len(before), 1)
        self.start()
        bound, after = self.settle(24, NO_DEVICE), self.allocations()
        self.assertCountEqual(after, bound)
        self.assertEqual({name: after.get(name) for name in before}, before)

    def test_a_pod_that_is_deleted_while_it_waits_for_a_volume_gives_up_its_device(self):
        volume_claim = a_volume_claim("first", "disk")
        self.create(a_slice("n2", "large"), a_class("disk", DISK), volume_claim, a_claim("first"),
                    mounting("first", **using("first")))
        self.start_controllers()
        self.start()
        self.selected_node(volume_claim)
        self.create_pods("second")
        self.wait_for_refusal("second", NO_DEVICE)
        self.cluster.api.delete(a_pod("first"))
        self.assertEqual(self.node_of("second"), "n2")

    def test_pods_that_share_a_claim_are_all_reserved(self):
        names = [f"p{i}" for i in range(12)]
        self.create(a_slice("n2", "large"), a_slice("n3", "large"), a_claim("shared"),
                    *(a_pod(name, **using("shared")) for name in names))
        self.start()
        self.wait_for_bindings(len(names))
        self.assertEqual(len(set(self.nodes_of_pods())), 1)
        self.assertCountEqual(self.current(a_claim("shared"))["status"]["reservedFor"], map(self.consumer, names))

    def test_an_allocation_that_keeps_its_pod_out_is_undone_unless_another_uses_it(self):
        self.create(a_slice("n1", "large"), a_slice("n2", "large"))
        claim = self.create_allocated("big", "n1", reservedFor=[OTHER_CONSUMER])
        self.create(a_pod("big", "2", **using("big")))
        self.start()
        self.wait_for_refusal("big", "resourceclaim not available on the node")
        self.assertEqual(self.current(claim), claim)
        self.cluster.api.patch(object_path(claim) + "/status", {"status": {"reservedFor": None}})
        self.assertEqual(self.node_of("big"), "n2")
        self.assertEqual(self.allocations(), {"big": an_allocation("n2")})

    def test_allocating_keeps_the_other_fields(self):
        config = {"opaque": {"driver": GPU, "parameters": {}}}
        claim = self.cluster.api.create(with_metadata(a_claim("web", config=[config]), FOREIGN))
        self.create(a_slice("n2", "large"), a_pod("web", **using("web")))
        self.start()
        self.node_of("web")
        claim["status"] = {"allocation": an_allocation("n2", config), "reservedFor": [self.consumer("web")]}
        claim["metadata"]["finalizers"].append(PROTECTION)
        self.assertEqual(content_of(self.current(claim)), content_of(claim))

    def test_opaque_parameters_that_json_would_reformat(self):
        """The API server keeps their bytes, spaces and all, and refuses a write in which they differ."""
        config = {"opaque": {"driver": GPU, "parameters": {"sharing": {"slices": 4, "mode": ["time"]}}}}
        self.create(a_slice("n2", "large"), a_claim("new", config=[config]), a_pod("new", **using("new")))
        old = self.cluster.api.create(with_metadata(a_claim("old", config=[config]), {"finalizers": [PROTECTION]}))
        old["status"] = {"allocation": an_allocation("n3", config)}
        self.cluster.api.request("PUT", object_path(old) + "/status", old)
        self.create(a_slice("n3", "large"), a_pod("old", **using("old")))
        self.start()
        self.assertEqual([self.node_of("new"), self.node_of("old")], ["n2", "n3"])
        self.assertEqual(self.allocations(), {"new": an_allocation("n2", config), "old": an_allocation("n3", config)})

    def test_reserving_keeps_the_other_consumers_and_what_the_driver_reports(self):
        report = {"driver": GPU, "pool": "n2", "device": "gpu-0", "data": {"temperature": 41},
                  "networkData": {"interfaceName": "ib0"}}
        claim = self.create_allocated("web", "n2", reservedFor=[OTHER_CONSUMER], devices=[report])
        self.assertEqual(claim["status"]["devices"][0]["data"], report["data"])
        self.create(a_slice("n2", "large"), a_pod("web", **using("web")))
        self.start()
        self.assertEqual(self.node_of("web"), "n2")
        claim["status"]["reservedFor"].append(self.consumer("web"))
        self.assertEqual(content_of(self.current(claim)), content_of(claim))

    def test_a_conflict_on_the_finalizer_is_retried(self):
        self.create(a_slice("n2", "large"))
        self.create_pods("web")
        with self.first_write_held("/resourceclaims/web"):
            self.patch(a_claim("web"), {"metadata": {"finalizers": FOREIGN["finalizers"]}})
        self.assertEqual(self.node_of("web"), "n2")
        self.assertCountEqual(self.current(a_claim("web"))["metadata"]["finalizers"],
                              [*FOREIGN["finalizers"], PROTECTION])

    def test_a_conflict_on_the_reservation_is_retried(self):
        claim = self.create_allocated("web", "n2")
        self.create(a_slice("n2", "large"), a_pod("web", **using("web")))
        with self.first_write_held("/resourceclaims/web/status"):
            self.cluster.api.patch(object_path(claim) + "/status", {"status": {"reservedFor": [OTHER_CONSUMER]}})
        self.assertEqual(self.node_of("web"), "n2")
        self.assertCountEqual(self.current(claim)["status"]["reservedFor"], [OTHER_CONSUMER, self.consumer("web")])

    def test_a_claim_that_another_allocates_during_the_write_is_followed(self):
        self.create(a_slice("n2", "large"))
        self.create_pods("web")
        with self.first_write_held("/resourceclaims/web/status"):
            self.create(a_slice("n3", "large"))
            self.cluster.api.patch(object_path(a_claim("web")) + "/status", {
                "status": {"allocation": an_allocation("n3"), "reservedFor": [OTHER_CONSUMER]}})
        self.assertEqual(self.node_of("web"), "n3")
        self.create_pods("next")
        self.assertEqual(self.node_of("next"), "n2")
