#include "usher/plugins/volumes/volume_binding.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/indexes/pods/selector_scanner.hpp"
#include "usher/plugins/volumes/claim_obstacles.hpp"
#include "usher/plugins/volumes/claims.hpp"
#include "usher/plugins/volumes/volume_plan.hpp"
#include "usher/plugins/volumes/volume_scanner.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

namespace usher::plugins {
namespace {

using model::amend_object;
using model::persistent_volume;
using model::resource;

struct chosen_volume {
  std::string claim;
  std::string volume; ///< Empty if one is to be provisioned.
};

using chosen_volumes = std::vector<chosen_volume>;

/// Leaves out the names of the claims, and those of the volumes unless the answer can depend on which it is.
signature signature_of(const volume_plan& plan, bool is_for_score) {
  auto result = signature::of(plan.bound);
  result.reads_local_objects = !plan.waiting.empty() || std::ranges::any_of(plan.bound, [](const auto& each) {
    return each.migrated != nullptr;
  });
  for (const auto& claim : plan.waiting) {
    result.bytes += model::wire::encode(claim.wanted, claim.is_set_aside, claim.provisioning,
                                        claim.follows_another, claim.volumes.size());
    for (const auto& each : claim.volumes) {
      const auto& volume = each->as<persistent_volume>();
      model::wire::put(result.bytes, volume.nodes);
      if (is_for_score || plan.waiting.size() > 1)
        result.bytes += model::wire::encode(volume.bytes, each->key.name);
    }
  }
  return result;
}

usage_shape emptiest_first() {
  usage_shape shape{};
  for (points use = 0; use <= max_points; ++use)
    shape[use] = max_points - use;
  return shape;
}

/// How far the controller has come with one claim that the pod waits for.
class binding_check {
public:
  binding_check(const node_table& cluster, const node_info& node, review_result& result)
    : cluster_(cluster), node_(node), result_(result) {}

  /// Returns what has gone wrong, if anything. It adds to `waits_on` unless the claim is ready.
  std::string run(const amend_object& asked) {
    const auto* assigned = std::get_if<model::assign_volume>(&asked.change);
    const auto key =
      assigned != nullptr
        ? model::object_key{resource::volume_claims, assigned->claim.namespace_name, assigned->claim.name}
        : asked.base->key;
    const auto* claim = cluster_.find(key);
    if (claim == nullptr || claim->uid != (assigned != nullptr ? assigned->claim.uid : asked.base->uid))
      return key.text() + " has been deleted";
    const auto& wanted = claim->as<model::volume_claim>();
    if (wanted.volume_name.empty()) {
      result_.waits_on.insert(result_.waits_on.end(), {key, asked.base->key});
      if (assigned != nullptr)
        return check_assignment(asked.base->key, assigned->claim);
      return wanted.selected_node == std::get<model::select_node>(asked.change).node
               ? ""
               : fmt::format(R"(provisioning failed for PVC "{}")", key.name);
    }

    const model::object_key volume_key{resource::volumes, "", wanted.volume_name};
    const auto* volume = content_of<persistent_volume>(cluster_.objects()[volume_key]);
    if (volume == nullptr || !wanted.is_bound)
      result_.waits_on.insert(result_.waits_on.end(), {key, volume_key});
    if (volume == nullptr && assigned != nullptr && volume_key == asked.base->key)
      return volume_key.text() + " has been deleted";
    if (volume != nullptr && !reaches(node_, volume->nodes, volume->migrated.get()))
      return fmt::format(R"(pv "{}" node affinity doesn't match node "{}")", volume_key.name,
                         node_.node->name);
    return {};
  }

private:
  std::string check_assignment(const model::object_key& key, const model::claim_reference& claim) const {
    const auto* volume = content_of<persistent_volume>(cluster_.objects()[key]);
    if (volume == nullptr)
      return key.text() + " has been deleted";
    return volume->claim == claim ? "" : fmt::format(R"(ClaimRef got reset for pv "{}")", key.name);
  }

  const node_table& cluster_;
  const node_info& node_;
  review_result& result_;
};

bool volume_may_help(const model::pod& pod, const volume_plan& plan, const object_change& what) {
  const auto is_for_pod = [&](const persistent_volume* volume) {
    return volume != nullptr && volume->claim &&
           is_claim_of(pod, {resource::volume_claims, volume->claim->namespace_name, volume->claim->name});
  };
  const auto* after = content_of<persistent_volume>(what.after);
  const auto could_have_it = [&](const waiting_claim& claim) { return suits(*after, claim.wanted); };
  return std::ranges::count(plan.bound_volumes, what.key().name) > 0 ||
         is_for_pod(content_of<persistent_volume>(what.before)) || is_for_pod(after) ||
         (after != nullptr && !after->claim && std::ranges::any_of(plan.waiting, could_have_it));
}

} // namespace

volume_binding::volume_binding(const model::field& args, const features& enabled)
  : timeout_(std::chrono::seconds{args["bindTimeoutSeconds"].integer_in(0, INT32_MAX)}) {
  args.allow_only({"bindTimeoutSeconds", "shape"});
  for (const auto& point : args["shape"].items())
    point.allow_only({"utilization", "score"});
  if (enabled.score_storage_capacity)
    shape_ = args["shape"].items().empty() ? emptiest_first() : read_shape(args["shape"]);
}

pre_filter_result volume_binding::pre_filter(const model::pod& pod, const node_table& cluster) const {
  if (pod.spec.volume_claims.empty())
    return {verdict::skip()};
  volume_plan plan;
  if (auto answer = plan_volumes(pod, cluster, plan); !answer.passed())
    return {std::move(answer)};
  return {.note = state::of(std::move(plan))};
}

verdict volume_binding::filter(const subject& who, const node_info& node) const {
  return match_volumes(who.note.as<volume_plan>(), node).verdict;
}

std::optional<signature> volume_binding::filter_signature(const model::pod& /*pod*/,
                                                          const state& note) const {
  return signature_of(note.as<volume_plan>(), false);
}

/// Each replica with a local volume has a selector of its own, so no column serves it.
scanner_ptr volume_binding::filter_scanner(const subject& who, instruction_set /*set*/) const {
  const auto& plan = who.note.as<volume_plan>();
  if (!plan.waiting.empty())
    return scan_by_labels(
      plan, who.nodes, {filter_cell::passed, filter_cell::last_kind}, [&plan](const node_info& node) {
        const auto reasons = match_volumes(plan, node).reason_bits;
        return reasons == 0 ? points{filter_cell::passed} : filter_cell::first_kind + reasons;
      });
  auto reached = std::make_unique<selector_scanner>(who.nodes);
  for (const auto& each : plan.bound)
    if (!each.volume_exists || each.migrated || !reached->require(each.nodes, filter_cell::first_kind))
      return nullptr;
  return reached;
}

state volume_binding::choose(const subject& who, const node_info& node) const {
  chosen_volumes chosen;
  for (const auto& each : match_volumes(who.note.as<volume_plan>(), node).pairings)
    chosen.push_back({each.claim->name, each.volume != nullptr ? each.volume->key.name : ""});
  return chosen.empty() ? state{} : state::of(std::move(chosen));
}

pre_score_result volume_binding::pre_score(const model::pod& pod, const node_table& cluster) const {
  if (!shape_ || pod.spec.volume_claims.empty())
    return {verdict::skip()};
  volume_plan plan;
  if (!plan_volumes(pod, cluster, plan).passed() || plan.waiting.empty())
    return {verdict::skip()};
  return {.note = state::of(std::move(plan))};
}

points volume_binding::score(const subject& who, const node_info& node) const {
  struct usage {
    model::int128 requested = 0;
    model::int128 capacity = 0;
  };
  const auto pairings = match_volumes(who.note.as<volume_plan>(), node).pairings;
  const bool has_static =
    std::ranges::any_of(pairings, [](const auto& each) { return each.volume != nullptr; });
  std::map<std::string_view, usage> by_class;
  for (const auto& [claim, volume, room] : pairings) {
    if (has_static ? volume == nullptr : room == nullptr)
      continue;
    auto& [requested, capacity] = by_class[claim->wanted.type.storage_class];
    requested += claim->wanted.bytes.value_or(0);
    capacity = has_static ? capacity + volume->as<persistent_volume>().bytes : room->bytes;
  }
  double sum = 0;
  for (const auto& [name_of_class, use] : by_class)
    sum += (*shape_)[use.requested >= use.capacity ? max_points : use.requested * max_points / use.capacity];
  return by_class.empty() ? 0 : static_cast<points>(std::lround(sum / static_cast<double>(by_class.size())));
}

std::optional<signature> volume_binding::score_signature(const model::pod& /*pod*/, const state& note) const {
  return signature_of(note.as<volume_plan>(), true);
}

scanner_ptr volume_binding::score_scanner(const subject& who, instruction_set /*set*/) const {
  return scan_by_labels(who.note.as<volume_plan>(), who.nodes, {0, max_points},
                        [this, &who](const node_info& node) { return score(who, node); });
}

reserve_result volume_binding::reserve(const placement& where, const node_table& cluster) const {
  if (where.choice.empty())
    return {};
  std::vector<model::amend_object> holds;
  const auto& space = where.pod->namespace_name;
  for (const auto& [claim_name, volume] : where.choice.as<chosen_volumes>()) {
    const auto claim = as_watched(cluster.objects()[{resource::volume_claims, space, claim_name}]);
    if (std::ranges::any_of(where.note.as<volume_plan>().waiting, [&, &name = claim_name](const auto& each) {
          return each.name == name && each.follows_another;
        }))
      continue;
    if (volume.empty())
      holds.push_back({claim, model::select_node{where.node}});
    else
      holds.push_back({as_watched(cluster.objects()[{resource::volumes, "", volume}]),
                       model::assign_volume{{space, claim_name, claim->uid}}});
  }
  return {.holds = std::move(holds)};
}

step volume_binding::pre_bind(const placement& where) const {
  if (where.choice.empty())
    return {};
  return {.effects = {.writes = {where.holds.begin(), where.holds.end()}},
          .wait = std::max(timeout_, model::duration{1}),
          .timeout_error = "binding volumes: context deadline exceeded"};
}

review_result volume_binding::review(const placement& where, const node_table& cluster) const {
  const auto failed = [](const std::string& problem) {
    return review_result{verdict::error("binding volumes: " + problem)};
  };
  const auto* node = cluster.find(where.node);
  if (node == nullptr)
    return failed(not_found("node", where.node));
  review_result result;
  binding_check check{cluster, *node, result};
  std::vector awaited(where.holds.begin(), where.holds.end());
  for (const auto& each : where.note.as<volume_plan>().waiting) {
    if (!each.follows_another)
      continue;
    const auto& claim = cluster.objects()[{resource::volume_claims, where.pod->namespace_name, each.name}];
    if (!claim)
      return failed(not_found("persistentvolumeclaim", each.name));
    awaited.push_back({claim, model::select_node{*each.wanted.selected_node}});
  }
  for (const auto& asked : awaited)
    if (const auto problem = check.run(asked); !problem.empty())
      return failed(problem);
  if (result.waits_on.empty())
    result.verdict.emplace();
  return result;
}

void volume_binding::list_interests(const rejection& earlier, interest_list& into) const {
  using enum resource;
  add_interest_in_claims(earlier.pod, {storage_classes}, into);
  if (earlier.note.empty())
    return;
  const auto& plan = earlier.note.as<volume_plan>();
  into.push_back({event::node_added | event::node_updated});
  for (const auto& volume : plan.bound_volumes)
    into.push_back({event::object_changed, keys::of_object(volumes, "", volume)});
  if (!plan.bound.empty())
    into.push_back({event::object_changed, keys::of_kind(csi_nodes)});
  if (!plan.waiting.empty())
    for (const auto key : {keys::free_volume, keys::of_kind(csi_drivers), keys::of_kind(storage_capacities)})
      into.push_back({event::object_changed, key});
}

bool volume_binding::may_help(const rejection& earlier, const change& what) const {
  const auto* plan = earlier.note.empty() ? nullptr : &earlier.note.as<volume_plan>();
  if (const auto* node = std::get_if<node_change>(&what))
    return plan != nullptr && !(node->before && node->before->labels == node->after->labels);
  const auto& object = std::get<object_change>(what);
  switch (object.key().kind) {
  case resource::volumes:
    return plan != nullptr && volume_may_help(earlier.pod, *plan, object);
  case resource::storage_classes:
    return true;
  case resource::csi_nodes:
    return plan != nullptr && !plan->bound.empty();
  case resource::csi_drivers:
  case resource::storage_capacities:
    return plan != nullptr && !plan->waiting.empty();
  default:
    return is_claim_of(earlier.pod, object.key());
  }
}

// -- Numbers for explain ------------------------------------------------------------------------------------

namespace {

obstacle without_volume(const waiting_claim& claim, const model::node& node, const verdict& why) {
  const auto size = model::amount_text("storage", claim.wanted.bytes.value_or(0));
  const auto& class_name = claim.wanted.type.storage_class;
  const auto& terms = claim.provisioning.nodes.terms;
  const auto detail = claim.wanted.selected_node && claim.wanted.selected_node != node.name
                        ? "is being provisioned for " + *claim.wanted.selected_node
                      : terms && terms->empty()
                        ? fmt::format("needs {} of {}, and no such volume is free here", size, class_name)
                      : !claim.provisioning.nodes.matches(node)
                        ? fmt::format("needs {}, which makes volumes only for {}", class_name,
                                      to_text(claim.provisioning.nodes))
                        : fmt::format("needs {} of {}, which has not that much room here", size, class_name);
  return {"no volume " + claim.name,
          fmt::format("the claim {} {}", claim.name, detail),
          {{fmt::format("add a volume of {} and the class {} for {}", size, class_name, node.name), 2,
            [wanted = claim.wanted, name = claim.name, labels = node.labels](model::pod&,
                                                                             editable_cluster& cluster) {
              auto volume = free_volume_for(wanted);
              if (const auto* host = find_label(labels, model::hostname_label))
                volume.nodes.terms.emplace().push_back(
                  {model::label_selector::of({{std::string{model::hostname_label}, *host}})});
              cluster.put(std::make_shared<const model::object>(model::object{
                {model::resource::volumes, "", "a new volume for " + name}, std::move(volume)}));
            }}},
          1,
          why.message()};
}

} // namespace

obstacles volume_binding::describe_refusal(const subject& who, const verdict& /*answer*/) const {
  return describe_unusable_claims(who);
}

describer volume_binding::describer_for(const subject& who) const {
  volume_plan plan;
  plan_volumes(who.pod, who.nodes, plan);
  return [who, plan](const node_info& row, const verdict&) {
    obstacles found;
    for_each_claimed_volume(who, [&](const auto& key, const std::string& volume_name,
                                     const model::persistent_volume* volume) {
      if (volume == nullptr)
        found.push_back({"volume " + volume_name,
                         fmt::format("the volume {} of the claim {} does not exist", volume_name, key.name)});
      else if (!reaches(row, volume->nodes, volume->migrated.get()))
        found.push_back(out_of_reach(
          key, volume_name,
          to_text(volume->nodes.terms || !volume->migrated ? volume->nodes : volume->migrated->nodes),
          *row.node));
    });
    for (const auto& claim : plan.waiting)
      if (const auto alone = match_volumes({.waiting = {claim}}, row).verdict; !alone.passed())
        found.push_back(without_volume(claim, *row.node, alone));
    return found;
  };
}

} // namespace usher::plugins
