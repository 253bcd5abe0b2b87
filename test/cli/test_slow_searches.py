"""`simulate` with searches for devices that outlast an attempt."""

from objects import a_gang, a_member, a_node, a_pod
from program import ProgramTest


def an_object(kind, name, **spec):
    return {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def a_node_with(name, kinds):
    devices = [{"name": f"d{i}", "attributes": {"kind": {"int": kind}}} for i, kind in enumerate(kinds)]
    return a_node(name), an_object("ResourceSlice", name, driver="gpu.io", nodeName=name, devices=devices,
                                   pool={"name": name, "generation": 1, "resourceSliceCount": 1})


def a_claim(name, count, **more):
    request = {"name": "r", "exactly": {"deviceClassName": "gpu", "count": count}}
    return an_object("ResourceClaim", name, devices={"requests": [request], **more})


class SlowSearches(ProgramTest):
    # Turns are measured by the clock. On a busy machine `z` needs a long one, which each other node has first.
    time_limit = 5 * ProgramTest.time_limit

    def place(self, *objects):
        """Only `z` has three devices of one kind. On each other node every six are tried in vain."""
        hopeless = [each for i in range(16) for each in a_node_with(f"n{i}", [n // 2 for n in range(60)])]
        return self.simulate("--shards=1", "--emulated-version=1.34", "-f", self.cluster(
            *hopeless, *a_node_with("z", [-1] * 3 + [n // 2 for n in range(13)]), an_object("DeviceClass", "gpu"),
            a_claim("any", 6), a_claim("trio", 3, constraints=[{"matchAttribute": "gpu.io/kind"}]), *objects))

    claims = [{"name": name, "resourceClaimName": name} for name in ("any", "trio")]

    def test_a_pod_gets_the_node_that_hopeless_ones_have_left_no_time_for(self):
        self.assertEqual(self.place(a_pod("p", resourceClaims=self.claims)), {"p": "z"})

    def test_so_does_a_member_of_a_gang(self):
        placed = self.place(a_gang("g", 2), a_member("g", 0, resourceClaims=self.claims), a_member("g", 1))
        self.assertEqual(placed["g-0"], "z")
