"""Plans on generated clusters, against a judge and an exhaustive search. $SEEDS tries more."""

import json
import os
import random

import small_clusters
from program import ProgramTest

SEEDS = range(int(os.environ.get("SEEDS", 120)))


class BestPlans(ProgramTest):
    def plan(self, cluster, goals):
        return json.loads(self.usher("rebalance", "-ojson", f"--goal={goals}", "-f",
                                     self.cluster(*cluster.objects())).stdout)

    def carry_out(self, cluster, goals):
        """Checks each move, and that a second plan has none."""
        plan = self.plan(cluster, goals)
        after = cluster.after_plan(plan)
        if "consolidate" in goals:
            self.assertCountEqual(plan["emptied"], [f"n{i}" for i in cluster.nodes_in_use() - after.nodes_in_use()])
            self.assertCountEqual([each["node"] for each in plan["kept"]], [f"n{i}" for i in after.nodes_in_use()])
            self.assertTrue(all(each["reason"] for each in plan["kept"]))
        self.assertEqual(self.plan(after, goals)["moves"], [])
        return plan, after

    def test_they_empty_nearly_all_nodes_that_can_be(self):
        emptied = possible = 0
        for seed in SEEDS:
            with self.subTest(seed=seed):
                cluster = small_clusters.to_consolidate(random.Random(seed))
                emptied += len(self.carry_out(cluster, "consolidate")[0]["emptied"])
                possible += cluster.most_emptied()
        print(f"{emptied} nodes emptied, of {possible}")
        self.assertGreater(possible, len(SEEDS) / 2)
        self.assertTrue(0.95 * possible <= emptied <= possible, f"{emptied} of {possible}")

    def test_spreading_takes_the_fewest_moves(self):
        """A few clusters can be mended only by first moving a pod that is in the way."""
        total = mended = unmended = 0
        for seed in SEEDS:
            with self.subTest(seed=seed):
                cluster = small_clusters.to_spread(random.Random(seed))
                plan, after = self.carry_out(cluster, "spread")
                if (fewest := cluster.fewest_spreading_moves()) is None:
                    continue
                if any(after.excesses(after.placement)):
                    self.assertTrue(plan["unmet"])
                    unmended += 1
                else:
                    self.assertEqual(len(plan["moves"]), fewest)
                    total, mended = total + fewest, mended + 1
        print(f"{mended} clusters mended in {total} moves, each in the fewest; {unmended} more could be")
        self.assertGreater(total, len(SEEDS))
        self.assertLessEqual(unmended, mended // 200)

    def test_each_move_is_right_at_its_turn_whatever_the_goals(self):
        moves = 0
        for seed in SEEDS:
            with self.subTest(seed=seed):
                roll = random.Random(seed)
                cluster = small_clusters.with_every_rule(roll)
                moves += len(self.carry_out(cluster, roll.choice(
                    ["spread", "consolidate", "spread,consolidate", "spread,load,consolidate,defragment"]))[0]["moves"])
        self.assertGreater(moves, 5 * len(SEEDS))
