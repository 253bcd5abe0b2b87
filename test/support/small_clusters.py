"""Generated clusters that are small enough to search whole, and a judge of plans that shares no code with usher."""

import itertools
from collections import Counter, deque, namedtuple
from functools import cache

from objects import a_node, a_pod, a_workload, in_zone, labelled, offering, owned
from running import HOSTNAME, ZONE, stored

Node = namedtuple("Node", "cpu memory zone")
# `skews` has a topology key and a maxSkew for each constraint. `needs` is an app that has to be in the same zone.
App = namedtuple("App", "cpu memory skews is_hard is_apart zone needs is_pinned",
                 defaults=((), True, False, None, None, False))


class SmallCluster:
    """A placement is a sorted tuple with a pair of an app's number and a node's for each pod."""

    def __init__(self, nodes, apps, placement):
        self.nodes, self.apps, self.placement = nodes, apps, tuple(sorted(placement))

    # As Kubernetes has it.

    def spec_of(self, number):
        app = self.apps[number]

        def term(other, key):
            return {"requiredDuringSchedulingIgnoredDuringExecution": [
                {"topologyKey": key, "labelSelector": {"matchLabels": {"app": f"a{other}"}}}]}
        pod = a_pod("", topologySpreadConstraints=[
            {"topologyKey": key, "maxSkew": skew, "labelSelector": {"matchLabels": {"app": f"a{number}"}},
             "whenUnsatisfiable": "DoNotSchedule" if app.is_hard else "ScheduleAnyway"} for key, skew in app.skews],
            nodeSelector={ZONE: app.zone} if app.zone else {},
            affinity={**({"podAntiAffinity": term(number, HOSTNAME)} if app.is_apart else {}),
                      **({"podAffinity": term(app.needs, ZONE)} if app.needs is not None else {})})
        pod["spec"]["containers"][0]["resources"]["requests"] = {"cpu": app.cpu, "memory": f"{app.memory}Gi"}
        return pod

    def objects(self):
        found = [offering(in_zone(a_node(f"n{i}", node.cpu), node.zone), {"memory": f"{node.memory}Gi"})
                 for i, node in enumerate(self.nodes)]
        for number, replicas in Counter(app for app, _ in self.placement).items():
            found.append(stored(a_workload("ReplicaSet", f"a{number}", self.spec_of(number), replicas=replicas)))
        for i, (number, node) in enumerate(self.placement):
            pod = labelled(a_pod(f"p{i}", **self.spec_of(number)["spec"], nodeName=f"n{node}"), app=f"a{number}")
            found.append(stored(pod if self.apps[number].is_pinned else owned(pod, "ReplicaSet", f"a{number}")))
        return found

    # The rules.

    def domain(self, node, key):
        return node if key == HOSTNAME else self.nodes[node].zone

    def counts(self, placement, number, key):
        zone = self.apps[number].zone
        found = Counter({self.domain(i, key): 0 for i, node in enumerate(self.nodes) if zone in (None, node.zone)})
        found.update(self.domain(node, key) for app, node in placement
                     if app == number and zone in (None, self.nodes[node].zone))
        return found

    def excesses(self, placement, only_hard=False):
        """By how much each constraint's skew is too high."""
        return [max(0, max(counts.values(), default=0) - min(counts.values(), default=0) - skew)
                for number, app in enumerate(self.apps) if app.is_hard or not only_hard
                for key, skew in app.skews for counts in [self.counts(placement, number, key)]]

    def has_company(self, placement, number, node):
        needed, zone = self.apps[number].needs, self.nodes[node].zone
        return needed is None or any(app == needed and self.nodes[other].zone == zone for app, other in placement)

    def has_room(self, placement, number, node):
        here = [self.apps[app] for app, other in placement if other == node] + [self.apps[number]]
        return sum(app.cpu for app in here) <= self.nodes[node].cpu and sum(
            app.memory for app in here) <= self.nodes[node].memory

    def passes_filters(self, placement, number, node):
        app = self.apps[number]
        return (self.has_room(placement, number, node) and app.zone in (None, self.nodes[node].zone)
                and not (app.is_apart and (number, node) in placement) and self.has_company(placement, number, node)
                and all(counts[self.domain(node, key)] + 1 - min(counts.values()) <= skew for key, skew in app.skews
                        if app.is_hard for counts in [self.counts(placement, number, key)]))

    def after_move(self, placement, number, source, target):
        """None unless the move may be made."""
        rest = list(placement)
        rest.remove((number, source))
        if source == target or self.apps[number].is_pinned or not self.passes_filters(rest, number, target):
            return None
        after = tuple(sorted([*rest, (number, target)]))
        is_worse = any(new > old for new, old in zip(self.excesses(after, True), self.excesses(placement, True)))
        strands = any(self.has_company(placement, *pod) and not self.has_company(after, *pod) for pod in rest)
        return None if is_worse or strands else after

    def after_plan(self, plan):
        """The cluster that the plan leaves. It fails on a wrong move."""
        placement, moved = self.placement, set()
        for move in plan["moves"]:
            number, source = self.placement[int(move["pod"].removeprefix("default/p"))]
            assert move["pod"] not in moved and move["from"] == f"n{source}", move
            moved.add(move["pod"])
            placement = self.after_move(placement, number, source, int(move["to"][1:]))
            assert placement, f"{move} breaks a rule"
        return SmallCluster(self.nodes, self.apps, placement)

    def nodes_in_use(self):
        return {node for _, node in self.placement}

    # The best that can be done.

    def most_emptied(self):
        """By any new placement on the nodes in use, whether or not moves can reach it. It knows no spread."""
        fixed = tuple(pod for pod in self.placement if self.apps[pod[0]].is_pinned)
        loose = sorted((app for app, _ in self.placement if not self.apps[app].is_pinned),
                       key=lambda app: (-self.apps[app].cpu - self.apps[app].memory, app))

        def packs(kept):
            @cache
            def go_on(placed, first):
                if len(placed) == len(self.placement):
                    return True
                app, is_repeated = loose[len(placed) - len(fixed)], len(placed) + 1 < len(self.placement)
                is_repeated = is_repeated and loose[len(placed) - len(fixed) + 1] == app
                return any(go_on(tuple(sorted([*placed, (app, node)])), node if is_repeated else 0) for node in kept
                           if node >= first and self.passes_filters(placed, app, node))
            return {node for _, node in fixed} <= set(kept) and all(
                sum(self.apps[app][i] for app, _ in self.placement) <= sum(self.nodes[node][i] for node in kept)
                for i in (0, 1)) and go_on(fixed, 0)
        in_use = sorted(self.nodes_in_use())
        return next(len(in_use) - size for size in range(len(in_use) + 1)
                    if size == len(in_use) or any(map(packs, itertools.combinations(in_use, size))))

    def fewest_spreading_moves(self):
        """None if no moves make all constraints hold. Any pod may be moved, and more than once."""
        steps, waiting = {self.placement: 0}, deque([self.placement])
        while waiting:
            placement = waiting.popleft()
            if not any(self.excesses(placement)):
                return steps[placement]
            for (app, source), target in itertools.product(set(placement), range(len(self.nodes))):
                after = self.after_move(placement, app, source, target)
                if after and after not in steps:
                    steps[after] = steps[placement] + 1
                    waiting.append(after)
        return None


def _filled(roll, nodes, apps, replicas, is_allowed):
    """The pods go where they have room, and `is_allowed(cluster, placement, app, node)`."""
    cluster, placement = SmallCluster(nodes, apps, ()), []
    for number, count in enumerate(replicas):
        for _ in range(count):
            if fitting := [node for node in range(len(nodes)) if cluster.has_room(placement, number, node)
                           and is_allowed(cluster, placement, number, node)]:
                placement.append((number, roll.choice(fitting)))
    return SmallCluster(nodes, apps, placement)


def _nodes(roll, count):
    sizes = roll.choice([[(8, 16)], [(8, 16), (16, 16), (6, 24)], [(4, 8), (8, 16), (12, 24)]])
    return [Node(*roll.choice(sizes), "abc"[i % 3]) for i in range(count)]


def to_consolidate(roll):
    apps = [App(roll.randint(1, 5), roll.randint(1, 9), is_apart=roll.random() < 0.25,
                zone=roll.choice([None] * 6 + ["a", "b"]), is_pinned=roll.random() < 0.1) for _ in range(6)]
    return _filled(roll, _nodes(roll, roll.randint(4, 7)), apps, [roll.randint(1, 3) for _ in apps],
                   SmallCluster.passes_filters)


def to_spread(roll):
    """The pods have come while one zone was away."""
    skews = [((ZONE, 1),), ((ZONE, 1),), ((ZONE, 2),), ((HOSTNAME, 1),), ((ZONE, 1), (HOSTNAME, 1)),
             ((ZONE, 2), (HOSTNAME, 2))]
    apps = [App(roll.randint(2, 5), 1, is_pinned=True),
            *(App(roll.randint(1, 2), 1, roll.choice(skews), roll.random() < 0.5) for _ in range(2))]
    nodes = _nodes(roll, roll.randint(4, 6))
    return _filled(roll, nodes, apps, [roll.randint(0, 3), roll.randint(3, 6), roll.randint(2, 4)],
                   lambda _, __, app, node: app == 0 or nodes[node].zone != "c")


def with_every_rule(roll):
    """The pods are anywhere that has room, so any rule may be broken."""
    skews = [(), (), ((ZONE, 1),), ((ZONE, 2),), ((HOSTNAME, 1),), ((ZONE, 1), (HOSTNAME, 2))]
    apps = [App(roll.randint(1, 3), roll.randint(1, 4), roll.choice(skews), roll.random() < 0.7, roll.random() < 0.2,
                roll.choice([None] * 6 + ["a", "b"]), roll.randrange(i) if i and roll.random() < 0.25 else None,
                roll.random() < 0.1) for i in range(roll.randint(3, 10))]
    return _filled(roll, _nodes(roll, roll.randint(4, 16)), apps, [roll.randint(1, 6) for _ in apps], lambda *_: True)
