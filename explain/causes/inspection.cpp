#include "usher/explain/causes/inspection.hpp"

#include "usher/model/formats/field.hpp"
#include "usher/model/words.hpp"
#include "usher/plugins/framework/filter_node.hpp"
#include "usher/plugins/gangs/gang_reservation.hpp"
#include "usher/plugins/rebalancing/rebalancing.hpp"
#include "usher/plugins/runtime/filter_on_node.hpp"
#include "usher/plugins/runtime/promised_room.hpp"

#include <algorithm>

namespace usher::explain {

using plugins::just;
using plugins::obstacles;
using plugins::plugin_id;
using plugins::verdict;

std::optional<std::string> why_not_queued(const plugins::profile_set& profiles, const model::pod& pod,
                                          const plugins::object_table& objects) {
  const auto* profile = profiles.of(pod);
  if (profile == nullptr)
    return "no profile has the schedulerName " + model::quoted(pod.spec.scheduler_name);
  for (const auto& gate : profile->pre_enqueue)
    if (const auto answer = gate->pre_enqueue(pod, objects); !answer.passed())
      return answer.message();
  return std::nullopt;
}

inspection::inspection(const plugins::profile& profile, model::pod_ptr pod,
                       const plugins::node_table& cluster, redactor& words)
  : profile_(profile), cluster_(cluster), words_(words), attempt_{.pod = std::move(pod)} {
  const auto& pending = *attempt_.pod;
  if (!pending.spec.rare->unreadable.empty()) {
    general_.push_back({"unreadable", "usher cannot read this pod: " + pending.spec.rare->unreadable});
    return;
  }
  attempt_.exceptions = exceptions_for(profile, pending, cluster);
  for (const auto& each : profile.pre_enqueue)
    if (const auto answer = each->pre_enqueue(pending, cluster.objects()); !answer.passed())
      add_refusal(*each.plugin, each.id, answer);
  plugins::plugin_set left_out = 0;
  for (const auto& each : profile.pre_filter) {
    auto [answer, note, only_nodes] = each->pre_filter(pending, cluster);
    attempt_.filter_notes.set(each.id, std::move(note));
    left_out |= answer.code != plugins::code::success ? just(each.id) : 0;
    if (!answer.passed()) {
      add_refusal(*each.plugin, each.id, answer);
    } else if (only_nodes) {
      std::ranges::sort(*only_nodes);
      narrowings_[each.id] = {
        .pod = attempt_.pod, .only_nodes = std::move(only_nodes), .narrowed_by = just(each.id)};
    }
  }
  for (std::size_t i = 0; i < profile.filter.size(); ++i)
    if ((left_out & just(profile.filter[i].id)) == 0)
      filters_.push_back({static_cast<std::uint8_t>(i)});
}

obstacles inspection::on(const plugins::node_info& node) {
  obstacles found;
  plugins::plugin_set rejected_by = 0;
  for (auto& each : filters_) {
    attempt_.filters = {plugins::active_plugin{each.position}};
    if (auto [answer, rejecters] = filter_on_node(profile_, attempt_, cluster_, node); !answer.passed()) {
      add_rejection(each, node, std::move(answer), found);
      rejected_by |= rejecters;
    }
  }
  // A plugin's filter says more than its list of names, and so has come first.
  for (const auto& [plugin, narrowed] : narrowings_)
    if ((rejected_by & just(plugin)) == 0 &&
        !filter_on_node(profile_, narrowed, cluster_, node).verdict.passed())
      add({}, plugin, verdict::unresolvable("is not among the nodes that the plugin names"), found);
  return found;
}

plugins::subject inspection::subject_of(plugin_id plugin) const {
  return {*attempt_.pod, attempt_.filter_notes[plugin], cluster_};
}

void inspection::add_refusal(const plugins::plugin& refuser, plugin_id id, const verdict& answer) {
  add(answer.is_error() ? obstacles{} : refuser.describe_refusal(subject_of(id), answer), id, answer,
      general_);
}

void inspection::add_rejection(active_filter& rejecter, const plugins::node_info& node, verdict answer,
                               obstacles& into) {
  const auto& filter = profile_.filter[rejecter.position];
  if (answer.is_error()) {
    // The message starts by naming the plugin, and the obstacle does that already.
    answer.reasons.front().erase(0, plugins::filter_error(profile_.name_of(filter.id), {}).size());
    add({}, filter.id, answer, into);
    return;
  }
  if (answer.message() == plugins::room_is_reserved || answer.message() == plugins::room_is_for_move) {
    add_reservation(node, answer.message(), into);
    return;
  }
  if (!rejecter.describe)
    rejecter.describe = filter->describer_for(subject_of(filter.id));
  add(rejecter.describe(node, answer), filter.id, answer, into);
}

void inspection::add_reservation(const plugins::node_info& node, const std::string& reason,
                                 obstacles& into) const {
  if (std::ranges::count(into, reason, &plugins::obstacle::kind) > 0)
    return;
  std::vector<std::string> holders;
  for (const auto& each : node.placeholders) {
    const auto& kept = *each->reservation();
    if (!attempt_.makes_way_for(*each) || kept.why == model::room_reservation::purpose::emptied_node)
      continue;
    const std::string_view noun = kept.is_for_gang() ? "gang" : "pod";
    holders.push_back(
      words_.reader().sees(each->namespace_name)
        ? fmt::format("the {} {}, which {}", noun, kept.group.full_name(), kept.purpose_text())
        : fmt::format("a {} of another namespace, which {}", noun, kept.purpose_text()));
  }
  into.push_back({.kind = reason,
                  .detail = "the room that is free is reserved for " + model::listed(holders, 2),
                  .reason = reason,
                  .plugin = std::string{reason == plugins::room_is_reserved ? plugins::gang_reservation::name
                                                                            : plugins::rebalancing::name}});
}

void inspection::word_for_reader(plugins::obstacle& found, plugin_id plugin) const {
  if (!words_.hides_anything() || profile_.instances[plugin].guarded == nullptr)
    return;
  found.detail = words_.masked(found.detail);
  found.reason = words_.masked(found.reason);
  for (auto& way : found.ways)
    way.text = words_.masked(way.text);
}

/// Several plugins may find the same obstacle, which is then told once.
void inspection::add(obstacles found, plugin_id plugin, const verdict& answer, obstacles& into) const {
  if (found.empty())
    found.emplace_back();
  for (auto& each : found) {
    each.plugin = profile_.name_of(plugin);
    if (const auto detail_for = std::exchange(each.detail_for, nullptr))
      each.detail = detail_for(words_.reader());
    for (auto* text : {&each.kind, &each.detail, &each.reason})
      if (text->empty())
        *text = answer.message();
    word_for_reader(each, plugin);
    const auto is_same = [&](const plugins::obstacle& other) { return other.kind == each.kind; };
    if (std::ranges::none_of(into, is_same) && std::ranges::none_of(general_, is_same))
      into.push_back(std::move(each));
  }
}

} // namespace usher::explain
