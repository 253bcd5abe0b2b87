#include "usher/plugins/node_resources/fit.hpp"

#include "usher/plugins/devices/device_counts.hpp"
#include "usher/plugins/devices/extended_resources.hpp"
#include "usher/plugins/node_resources/device_amounts.hpp"

#include <boost/container/small_vector.hpp>

namespace usher::plugins {
namespace {

using strategy = node_resources_fit::strategy;

// The formulas take 128-bit integers from the per-node rule, and doubles from the scanners. The two agree:
// below 2^53 a double holds every integer, and the quotient of two of them truncates to the right one.

template <class Number>
bool lacks_room(Number wanted, Number free) {
  return wanted > free;
}

/// `note` is from PreFilter.
bool is_backed(const state& note, std::string_view resource) {
  return !note.empty() && std::ranges::count(note.as<std::vector<std::string>>(), resource) > 0;
}

/// Σ weight·points and Σ weight, over the resources of one node.
struct weighted_sum {
  points sum = 0;
  points weights = 0;

  void operator+=(weighted_sum more) { *this = {sum + more.sum, weights + more.weights}; }
};

template <strategy Strategy, class Number>
weighted_sum rate(Number used, Number allocatable, points weight, const usage_shape& shape) {
  const Number taken = used < allocatable ? used : allocatable;
  const Number share = Strategy == strategy::least_allocated ? allocatable - taken : taken;
  auto rating = static_cast<points>(share * max_points / (allocatable > 1 ? allocatable : 1));
  weight = allocatable > 0 ? weight : 0;
  if constexpr (Strategy == strategy::requested_to_capacity_ratio) {
    rating = shape[rating];
    weight = rating > 0 ? weight : 0;
  }
  return {weight * rating, weight};
}

template <strategy Strategy>
points mean(weighted_sum total) {
  const double exact = static_cast<double>(total.sum) / (total.weights > 1 ? total.weights : 1);
  return static_cast<points>(Strategy == strategy::requested_to_capacity_ratio ? exact + 0.5 : exact);
}

/// Those of the domain's nodes, with the members' among those in use.
device_count devices_with(const proposal& what, const node_table& cluster) {
  device_count sum;
  for (const auto* node : what.domain.nodes) {
    const auto own = count_devices_on(*node);
    sum = {sum.all + own.all, sum.in_use + own.in_use};
  }
  for (const auto& pod : what.pods)
    sum.in_use = model::saturating_add(sum.in_use, devices_requested_by(*pod, cluster));
  return sum;
}

/// Calls `use` with the strategy as a template argument.
template <class Use>
auto with_strategy(strategy chosen, Use use) {
  if (chosen == strategy::least_allocated)
    return use.template operator()<strategy::least_allocated>();
  if (chosen == strategy::most_allocated)
    return use.template operator()<strategy::most_allocated>();
  return use.template operator()<strategy::requested_to_capacity_ratio>();
}

/// A cell has a bit for "unresolvable", and one for each resource that is short.
class room_scanner final : public scanner {
public:
  explicit room_scanner(instruction_set set) : set_(set) {}

  /// False if the cell has no bit left. `column` is null if no node offers the resource.
  bool add(const resource_column* column, std::int64_t amount, bool is_count) {
    const points short_bit = std::exchange(next_bit_, 2 * next_bit_);
    if (column == nullptr)
      everywhere_ |= short_bit | never_bit;
    else
      requests_.push_back({column, static_cast<double>(amount), short_bit, is_count ? 0 : never_bit});
    return short_bit <= filter_cell::last_kind;
  }

  /// The same for a resource that the nodes without it do not have to offer.
  bool add_where_offered(const resource_column* column, std::int64_t amount) {
    const points short_bit = std::exchange(next_bit_, 2 * next_bit_);
    if (column != nullptr)
      where_offered_.push_back({column, static_cast<double>(amount), short_bit, never_bit});
    return short_bit <= filter_cell::last_kind;
  }

  score_range bounds(block rows) const override {
    auto cells = score_range::only(everywhere_);
    for (const auto& each : requests_) {
      const auto& has = each.column->summaries[rows];
      cells.lowest |= each.bits(has.free.highest, has.allocatable.highest);
      cells.highest |= each.bits(has.free.lowest, has.allocatable.lowest);
    }
    for (const auto& each : where_offered_) {
      const auto& has = each.column->summaries[rows];
      cells.lowest |= has.allocatable.lowest > 0 ? each.bits(has.free.highest, has.allocatable.highest) : 0;
      cells.highest |= has.allocatable.highest > 0 ? each.bits(has.free.lowest, has.allocatable.lowest) : 0;
    }
    return cells;
  }

  void read(leaf_id leaf, row_mask wanted, leaf_values& cells) const override {
    cells.fill(everywhere_);
    for (const auto& each : requests_)
      for_rows(set_, wanted, [each, &cells, &has = each.column->leaves[leaf]](std::size_t i) {
        cells[i] |= each.bits(has.allocatable[i] - has.requested[i], has.allocatable[i]);
      });
    for (const auto& each : where_offered_)
      for_rows(set_, wanted, [each, &cells, &has = each.column->leaves[leaf]](std::size_t i) {
        const auto bits = each.bits(has.allocatable[i] - has.requested[i], has.allocatable[i]);
        cells[i] |= has.allocatable[i] > 0 ? bits : 0;
      });
  }

private:
  static constexpr points never_bit = filter_cell::first_kind;

  struct request {
    const resource_column* column;
    double amount;
    points if_short;
    points if_never;

    points bits(double free, double allocatable) const {
      return (-static_cast<points>(lacks_room(amount, free)) & if_short) |
             (-static_cast<points>(lacks_room(amount, allocatable)) & if_never);
    }
  };

  instruction_set set_;
  boost::container::small_vector<request, 5> requests_;
  std::vector<request> where_offered_;
  points everywhere_ = filter_cell::passed;
  points next_bit_ = 2 * never_bit;
};

struct scanned_resource {
  const resource_column* column;
  double amount;
  points weight;
};

using scanned_resources = boost::container::small_vector<scanned_resource, 4>;

template <strategy Strategy>
class fullness_scanner final : public scanner {
public:
  fullness_scanner(const scanned_resources& resources, const usage_shape& shape, instruction_set set)
    : resources_(resources.begin(), resources.end()), shape_(shape), set_(set) {}

  score_range bounds(block rows) const override {
    weighted_sum emptiest;
    weighted_sum fullest;
    bool has_one_answer = true;
    for (const auto [column, amount, weight] : resources_) {
      const auto& [allocatable, requested, padded, free] = column->summaries[rows];
      if (allocatable.lowest == 0 && allocatable.highest > 0) // The nodes differ in their weights.
        return {0, max_points};
      emptiest += rate<Strategy>(padded.lowest + amount, allocatable.highest, weight, shape_);
      fullest += rate<Strategy>(padded.highest + amount, allocatable.lowest, weight, shape_);
      has_one_answer &= padded.is_single() && allocatable.is_single();
    }
    if (Strategy == strategy::requested_to_capacity_ratio && !has_one_answer) // A shape may go up and down.
      return {0, max_points};
    auto scores = score_range::only(mean<Strategy>(emptiest));
    scores.cover(score_range::only(mean<Strategy>(fullest)));
    return scores;
  }

  void read(leaf_id leaf, row_mask wanted, leaf_values& scores) const override {
    leaf_values weights;
    for_rows(set_, wanted, [&](std::size_t i) { scores[i] = weights[i] = 0; });
    for (const auto each : resources_)
      for_rows(set_, wanted,
               [each, &shape = shape_, &scores, &weights, &has = each.column->leaves[leaf]](std::size_t i) {
                 const auto part =
                   rate<Strategy>(has.padded[i] + each.amount, has.allocatable[i], each.weight, shape);
                 scores[i] += part.sum;
                 weights[i] += part.weights;
               });
    for_rows(set_, wanted, [&](std::size_t i) { scores[i] = mean<Strategy>({scores[i], weights[i]}); });
  }

private:
  scanned_resources resources_;
  const usage_shape& shape_;
  instruction_set set_;
};

} // namespace

bool node_resources_fit::ignores(std::string_view resource) const {
  const auto listed = std::ranges::count(ignored_resources_, resource) +
                      std::ranges::count(ignored_groups_, resource.substr(0, resource.find('/')));
  return listed > 0 && model::is_extended_resource(resource);
}

template <class Visitor>
void node_resources_fit::for_each_request(const model::pod& pod, Visitor visit) const {
  pod.spec.uses.request.for_each([&](std::string_view resource, std::int64_t amount) {
    if (!ignores(resource))
      visit(resource, amount);
  });
}

pre_filter_result node_resources_fit::pre_filter(const model::pod& pod, const node_table& cluster) const {
  std::vector<std::string> names;
  if (devices_.extended_resources)
    for (auto& each : backed_resources_of(pod, cluster.objects()))
      names.push_back(std::move(each.name));
  return {.note = names.empty() ? state{} : state::of(std::move(names))};
}

verdict node_resources_fit::filter(const subject& who, const node_info& node) const {
  verdict result;
  for_each_request(who.pod, [&](std::string_view resource, std::int64_t amount) {
    const auto allocatable = node.node->allocatable[resource];
    if (!lacks_room(amount, allocatable - node.used.request[resource]) ||
        (allocatable == 0 && is_backed(who.note, resource)))
      return;
    const bool is_count = resource == "pods";
    result.reasons.push_back(is_count ? "Too many pods" : "Insufficient " + std::string{resource});
    result.code =
      std::max(result.code, amount > allocatable && !is_count ? code::unresolvable : code::unschedulable);
  });
  return result;
}

scanner_ptr node_resources_fit::filter_scanner(const subject& who, instruction_set set) const {
  auto room = std::make_unique<room_scanner>(set);
  std::set<row_id> oversized;
  bool has_bits = true;
  for_each_request(who.pod, [&](std::string_view resource, std::int64_t amount) {
    const auto* column = resource_columns::of(who.nodes, resource);
    has_bits = has_bits && (is_backed(who.note, resource) ? room->add_where_offered(column, amount)
                                                          : room->add(column, amount, resource == "pods"));
    if (column != nullptr)
      oversized.insert(column->oversized.begin(), column->oversized.end());
  });
  if (!has_bits)
    return nullptr;
  return except_for(std::move(oversized), std::move(room), [this, &who](row_id row) {
    return filter(who, who.nodes.rows()[row]).passed() ? filter_cell::passed : filter_cell::rejected;
  });
}

pre_score_result node_resources_fit::pre_score(const model::pod& pod, const node_table& cluster) const {
  return {.note = note_device_amounts(pod, scored_, cluster, devices_)};
}

points node_resources_fit::score(const subject& who, const node_info& node) const {
  return with_strategy(strategy_, [&]<strategy Strategy>() {
    weighted_sum total;
    scored_.for_each(who.pod.spec.scored_request, [&](const scored_resources::demand& wanted) {
      const auto amounts = device_amount_of(
        who, node, wanted.name, {node.node->allocatable[wanted.name], padded_use(node, wanted.name)});
      total += rate<Strategy, model::int128>(model::int128{amounts.used} + wanted.amount, amounts.allocatable,
                                             wanted.weight, shape_);
    });
    return mean<Strategy>(total);
  });
}

scanner_ptr node_resources_fit::score_scanner(const subject& who, instruction_set set) const {
  if (!who.note.empty()) // No column has the devices.
    return nullptr;
  scanned_resources resources;
  std::set<row_id> oversized;
  scored_.for_each(who.pod.spec.scored_request, [&](const scored_resources::demand& wanted) {
    if (const auto* column = resource_columns::of(who.nodes, wanted.name)) {
      resources.push_back({column, static_cast<double>(wanted.amount), wanted.weight});
      oversized.insert(column->oversized.begin(), column->oversized.end());
    }
  });
  auto fullness = with_strategy(strategy_, [&]<strategy Strategy>() -> scanner_ptr {
    return std::make_unique<fullness_scanner<Strategy>>(resources, shape_, set);
  });
  return except_for(std::move(oversized), std::move(fullness),
                    [this, &who](row_id row) { return score(who, who.nodes.rows()[row]); });
}

std::optional<signature> node_resources_fit::filter_signature(const model::pod& pod,
                                                              const state& note) const {
  return note.empty() ? signature::with_pods(pod.spec.uses.request)
                      : signature::with_pods(pod.spec.uses.request, note);
}

std::optional<signature> node_resources_fit::score_signature(const model::pod& pod, const state& note) const {
  return amounts_signature(scored_.amounts_in(pod.spec.scored_request), note);
}

points node_resources_fit::score_proposal(const proposal& what, const node_table& cluster) const {
  model::resource_list of_all; // So that a member that does not fit takes no resource out of the mean.
  bool has_claims = false;
  for (const auto& pod : what.gang.pending) {
    of_all += pod->spec.scored_request;
    has_claims |= !pod->spec.resource_claims.empty();
  }
  of_all += what.gang.terms().least_resources;
  weighted_sum total;
  const auto add = [&](const scored_resources::demand& wanted) {
    model::int128 used = 0;
    model::int128 allocatable = 0;
    for (const auto& pod : what.pods)
      used += pod->spec.scored_request[wanted.name];
    for (const auto* node : what.domain.nodes) {
      used += padded_use(*node, wanted.name);
      allocatable += node->node->allocatable[wanted.name];
    }
    total += rate<strategy::most_allocated>(used, allocatable, wanted.weight, shape_);
  };
  model::int128 backed = 0; // The devices that the members get for extended resources.
  for (const auto& each : of_all.scalars) {
    const auto advertises = [&](const node_info* node) { return node->node->allocatable[each.name] > 0; };
    if (std::ranges::none_of(what.domain.nodes, advertises) && class_behind(each.name, cluster.objects())) {
      for (const auto& pod : what.pods)
        backed += pod->spec.uses.request[each.name];
    } else if (model::is_extended_resource(each.name)) {
      add({each.name});
    }
  }
  if (has_claims || backed > 0) {
    const auto [all, in_use] = devices_with(what, cluster);
    total += rate<strategy::most_allocated>(backed + in_use, model::int128{all}, 1, shape_);
  }
  if (total.weights == 0)
    scored_.for_each(of_all, add);
  return mean<strategy::most_allocated>(total);
}

std::int64_t node_resources_fit::most_that_fit(const model::resource_list& request, const model::node& node,
                                               const model::resource_list& used, const state& note) const {
  auto most = model::boundless;
  request.for_each([&](std::string_view resource, std::int64_t amount) {
    const bool may_be_waived = node.allocatable[resource] == 0 && is_backed(note, resource);
    if (!ignores(resource) && !may_be_waived)
      most = std::min(most, (node.allocatable[resource] - used[resource]) / amount);
  });
  return std::max<std::int64_t>(most, 0);
}

std::int64_t node_resources_fit::fewest_to_leave(const subject& who, const node_info& node,
                                                 const model::resource_list& largest) const {
  std::int64_t fewest = 0;
  for_each_request(who.pod, [&](std::string_view resource, std::int64_t amount) {
    const auto allocatable = node.node->allocatable[resource];
    const auto missing = model::saturating_add(amount, node.used.request[resource]) - allocatable;
    if (missing > 0 && largest[resource] > 0 && !(allocatable == 0 && is_backed(who.note, resource)))
      fewest = std::max(fewest, (missing - 1) / largest[resource] + 1);
  });
  return fewest;
}

void node_resources_fit::list_interests(const rejection& earlier, interest_list& into) const {
  into.push_back({event::node_added | event::node_updated});
  if (earlier.is_curable)
    into.push_back({event::placed_pod_updated | event::placed_pod_removed});
  if (devices_.extended_resources && !earlier.pod.spec.uses.request.scalars.empty())
    into.push_back({event::object_changed, keys::of_kind(model::resource::device_classes)});
}

bool node_resources_fit::may_help(const rejection& earlier, const change& what) const {
  const auto& pod = earlier.pod;
  if (const auto* object = std::get_if<object_change>(&what))
    return !pod.spec.uses.request.scalars.empty() && changes_backing(pod, *object);
  bool gained = false;
  bool fits_alone = true;
  if (const auto* node = std::get_if<node_change>(&what)) {
    for_each_request(pod, [&](std::string_view resource, std::int64_t amount) {
      const auto offered = node->after->allocatable[resource];
      const bool may_be_waived = offered == 0 && is_backed(earlier.note, resource);
      gained |= !node->before || offered > node->before->allocatable[resource] ||
                (may_be_waived && node->before->allocatable[resource] > 0);
      fits_alone &= amount <= offered || may_be_waived;
    });
  } else if (earlier.is_curable) {
    const auto& placed = std::get<placement_change>(what);
    for_each_request(pod, [&](std::string_view resource, std::int64_t /*amount*/) {
      gained |= !placed.after ||
                placed.after->spec.uses.request[resource] < placed.before->spec.uses.request[resource];
    });
  }
  return gained && fits_alone;
}

} // namespace usher::plugins
