#include "usher/plugins/fragmentation/demand_forecast.hpp"

#include "usher/plugins/fragmentation/node_rooms.hpp"

#include <cmath>

namespace usher::plugins {
namespace {

constexpr double most_urgency = 256;

/// What is free to a mix, by type. The sums are whole numbers, so the order of the rows does not matter.
class device_supply {
public:
  explicit device_supply(const workload_mix& mix)
    : mix_(mix), whole_for_large_(mix.large_shapes.size()), fitting_large_(mix.large_shapes.size()) {}

  void add(const node_room& room) {
    nodes_ += room.devices.empty() ? 0 : 1;
    for (const auto& each : room.devices) {
      auto& own = by_type_[each.type->digest()];
      own.type = each.type;
      own.free += each.amount();
      if (each.whole == 0)
        continue;
      for (const auto& shape : each.type->large_shapes()) {
        whole_for_large_[shape.position] += each.whole;
        fitting_large_[shape.position] +=
          shape.fits(each.whole, each.all, room.cpu, room.memory) ? each.whole : 0;
      }
    }
  }

  std::int64_t nodes() const { return nodes_; }

  /// In devices.
  double free_to(mix_members groups) const {
    double sum = 0;
    for (const auto& [digest, each] : by_type_)
      if ((each.type->traits().groups & groups) != 0)
        sum += static_cast<double>(each.free) / whole_device * each.type->unit();
    return sum;
  }

  std::vector<float> pressures() const {
    std::vector<double> demand(mix_.groups.size());
    double total = 0;
    for (const auto& shape : mix_.shapes) {
      const auto own = static_cast<double>(shape.pods) * shape.count * size_of(shape);
      demand[shape.group] += own;
      total += own;
    }
    const double free = free_to(~mix_members{0});
    std::vector<float> result(demand.size());
    for (std::size_t group = 0; total > 0 && group < result.size(); ++group)
      result[group] =
        static_cast<float>(demand[group] / total * (free + 1) / (free_to(mix_members{1} << group) + 1));
    return result;
  }

  std::vector<float> urgencies() const {
    std::vector<float> result(fitting_large_.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
      const auto ratio =
        static_cast<double>(whole_for_large_[i] + 1) / static_cast<double>(fitting_large_[i] + 1);
      result[i] = static_cast<float>(std::min(ratio * ratio * ratio * ratio, most_urgency));
    }
    return result;
  }

private:
  struct of_type {
    const device_type* type = nullptr;
    model::int128 free = 0;
  };

  /// The least that each of its devices takes, or 0 if no node has any.
  double size_of(const demand_shape& shape) const {
    double least = 0;
    for (const auto& [digest, each] : by_type_) {
      if ((each.type->traits().groups >> shape.group & 1) == 0)
        continue;
      const auto own = each.type->unit() *
                       each.type->share_for(mix_.groups[shape.group].kind, shape.capacity) / whole_device;
      least = least == 0 || (own > 0 && own < least) ? own : least;
    }
    return least;
  }

  const workload_mix& mix_;
  std::map<std::uint64_t, of_type> by_type_;
  std::vector<std::int64_t> whole_for_large_;
  std::vector<std::int64_t> fitting_large_;
  std::int64_t nodes_ = 0;
};

} // namespace

void demand_forecast::configure(const device_features& enabled, bool counts_pending) {
  counts_.enabled = enabled;
  counts_.counts_pending &= counts_pending;
}

packing_note demand_forecast::note(const node_table& cluster) {
  const bool is_outdated = counts_.update(cluster.objects()) || mix_.value.empty();
  if (is_outdated)
    mix_ = edition::of(counts_.take_mix());
  if (is_outdated || drift_ > most_drift_)
    renew_supply(cluster);
  return {mix_, supply_};
}

void demand_forecast::renew_supply(const node_table& cluster) {
  auto& rooms = cluster.index<node_rooms>();
  const auto& mix = rooms.use_mix(mix_);
  device_supply supply{mix};
  if (!mix.shapes.empty()) {
    rooms.refresh(cluster);
    cluster.present().for_each([&](row_id row) { supply.add(rooms[row]); });
  }
  supply_ = edition::of(scarcity{supply.pressures(), supply.urgencies()});
  std::ranges::fill(arrivals_, 0);
  drift_ = 0;
  // A sixteenth of what is free. Renewing reads every node, which sets the lower end.
  const auto nodes = static_cast<double>(supply.nodes());
  most_drift_ =
    static_cast<std::int64_t>(std::clamp(supply.free_to(~mix_members{0}) / 16, nodes / 64, nodes / 4));
}

void demand_forecast::node_changed(const node_info& /*row*/, const model::node* /*before*/) {
  ++drift_;
}

void demand_forecast::note_placement(row_id row, const model::pod_ptr& pod, bool is_added) {
  if (!may_want_devices(*pod))
    return;
  counts_.set_placed(pod, is_added);
  arrivals_.resize(std::max<std::size_t>(arrivals_.size(), row + 1));
  drift_ -= std::abs(arrivals_[row]);
  arrivals_[row] += is_added ? 1 : -1;
  drift_ += std::abs(arrivals_[row]);
}

void demand_forecast::pod_added(const node_info& row, const placed_pod& placed) {
  note_placement(row.row, placed.pod, true);
}

void demand_forecast::pod_removed(const node_info& row, const placed_pod& placed) {
  note_placement(row.row, placed.pod, false);
}

void demand_forecast::pending_changed(const pending_change& what) {
  if (what.after && may_want_devices(*what.after))
    counts_.set_pending(what.after, true);
  else if (what.before && may_want_devices(*what.before))
    counts_.set_pending(what.before, false);
}

void demand_forecast::object_changed(const object_change& what) {
  counts_.object_changed(what);
  drift_ += what.key().kind == model::resource::resource_slices ? 1 : 0;
}

} // namespace usher::plugins
