#include "usher/plugins/fragmentation/fragmentation.hpp"

#include "usher/plugins/fragmentation/demand_forecast.hpp"
#include "usher/plugins/fragmentation/node_rooms.hpp"

#include <cmath>

namespace usher::plugins {
namespace {

/// It leaves the table's `node_rooms` with the pod's mix.
placement_loss loss_for(const subject& who, node_rooms& rooms) {
  const auto& note = who.note.as<packing_note>();
  const auto& mix = rooms.use_mix(note.mix);
  return {who.pod, note, mix, rooms.use_supply(note.supply)};
}

std::uint64_t digest_of(const model::pod& pod, const packing_note& note) {
  const auto& request = pod.spec.uses.request;
  const auto editions = model::mix(note.mix.digest, note.supply.digest);
  return model::hash_of(note.asks, model::mix(model::mix(editions, request.cpu), request.memory));
}

class loss_scanner final : public scanner {
public:
  explicit loss_scanner(const subject& who)
    : rooms_(who.nodes.index<node_rooms>()), loss_(loss_for(who, rooms_)),
      signature_(digest_of(who.pod, who.note.as<packing_note>())) {
    rooms_.refresh(who.nodes);
  }

  score_range bounds(block /*rows*/) const override {
    return {placement_loss::lowest_score, -placement_loss::lowest_score};
  }

  void read(leaf_id leaf, row_mask wanted, leaf_values& scores) const override {
    for_each_bit(wanted, [&](std::uint32_t i) {
      const auto row = leaf * leaf_rows + i;
      const auto& [cpu, memory, digest] = rooms_.summary_of(row);
      scores[i] = loss_.may_fit(cpu, memory)
                    ? rooms_.remembered(digest ^ signature_, [&] { return loss_.score(rooms_[row]); })
                    : placement_loss::lowest_score;
    });
  }

private:
  node_rooms& rooms_;
  placement_loss loss_;
  std::uint64_t signature_;
};

} // namespace

fragmentation::fragmentation(const model::field& args, const features& enabled)
  : enabled_(enabled.devices), learns_from_pending_(args["learnFromPending"].boolean(true)) {
  args.allow_only({"learnFromPending"});
}

void fragmentation::prepare_table(const node_table& cluster) const {
  cluster.index<demand_forecast>().configure(enabled_, learns_from_pending_);
}

pre_score_result fragmentation::pre_score(const model::pod& pod, const node_table& cluster) const {
  auto note = cluster.index<demand_forecast>().note(cluster);
  if (may_want_devices(pod))
    for (const auto& each : devices_wanted_by(pod, cluster.objects(), enabled_).wanted)
      if (!each.is_allocated)
        note.asks.push_back({each.kind_key(), each.count, each.capacity(), each.is_fallback});
  return {.note = state::of(std::move(note))};
}

points fragmentation::score(const subject& who, const node_info& node) const {
  auto& rooms = who.nodes.index<node_rooms>();
  const auto loss = loss_for(who, rooms);
  return loss.score(rooms.room_on(node));
}

std::optional<signature> fragmentation::score_signature(const model::pod& pod, const state& note) const {
  return signature::with_pods(digest_of(pod, note.as<packing_note>()));
}

scanner_ptr fragmentation::score_scanner(const subject& who, instruction_set /*set*/) const {
  return std::make_unique<loss_scanner>(who);
}

points fragmentation::normalize(points raw, score_range range) const {
  const auto behind =
    static_cast<std::uint64_t>(std::max<std::int64_t>(std::int64_t{range.highest} - raw, 0));
  return std::max(max_points - 4 * static_cast<points>(std::bit_width(behind)), 0);
}

std::vector<const model::device*> fragmentation::rank_devices(const subject& who,
                                                              const node_info& node) const {
  if (!node.local_objects || who.note.as<packing_note>().asks.empty())
    return {};
  auto& rooms = who.nodes.index<node_rooms>();
  const auto loss = loss_for(who, rooms);
  const auto room = rooms.room_on(node);
  const auto devices = rooms.devices_on(node);
  std::vector<std::tuple<double, int, const own_device*>> order;
  for (const auto& each : devices) {
    const auto& among = *std::ranges::find(room.devices, each.type, &free_devices::type);
    if (const auto lost = loss.of_taking(room, among, each.free))
      order.emplace_back(std::round(*lost * 1e9), each.free, &each);
  }
  std::ranges::sort(order);
  std::vector<const model::device*> ranked;
  for (const auto& [lost, free, each] : order)
    std::ranges::copy(each->offered_as, std::back_inserter(ranked));
  return ranked;
}

} // namespace usher::plugins
