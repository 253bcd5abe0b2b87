#include "usher/plugins/extenders/consultation.hpp"

#include "usher/plugins/extenders/protocol.hpp"
#include "usher/plugins/extenders/spokesman.hpp"
#include "usher/plugins/preemption/victims.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

namespace protocol = extender_protocol;

/// How often the approved nodes may all cease to fit, before the pod makes way for others.
constexpr unsigned max_times_overtaken = 3;

/// As many nodes as kube-scheduler would look for.
std::uint32_t sample_size(std::size_t nodes, std::int32_t percentage) {
  constexpr std::size_t fewest = 100;
  const auto share = percentage > 0 ? percentage : std::max<std::int64_t>(5, 50 - std::int64_t(nodes) / 125);
  return static_cast<std::uint32_t>(std::max<std::size_t>(fewest, nodes * share / 100));
}

std::uint32_t plans_wanted(const node_table& cluster) {
  return sample_size(cluster.node_count(), 10);
}

} // namespace

bool consultation::is_needed(const profile& rules, const model::pod& pod) {
  return std::ranges::any_of(rules.extenders, [&](const extender& each) {
    const auto& config = each.config;
    return config.sees_pods() && protocol::concerns(config, pod);
  });
}

consultation::consultation(const profile& rules, model::pod_ptr pod, model::logger log)
  : rules_(&rules), pod_(std::move(pod)), log_(std::move(log)) {}

void consultation::advise(attempt& plan, const node_table& cluster) const {
  const auto sample = sample_size(cluster.node_count(), rules_->sample_percentage);
  plan.counsel.tries_nominated_first = !has_tried_nominated_;
  if (!having(&extender_config::preempt_verb).empty())
    plan.counsel.eviction_plans = plans_wanted(cluster);

  if (!approved_.empty()) {
    auto allowed = approved_;
    if (const auto& named = plan.only_nodes)
      std::erase_if(allowed, [&](const auto& node) { return !std::ranges::binary_search(*named, node); });
    plan.only_nodes = std::move(allowed);
    plan.counsel.bonuses = bonuses_;
    return;
  }
  if (!having(&extender_config::filter_verb).empty() || !having(&extender_config::prioritize_verb).empty())
    plan.counsel.sample = sample;
  if (!rejected_.empty()) {
    plan.filters.push_back({static_cast<std::uint8_t>(rules_->filter.size() - 1)});
    plan.filter_notes.set(*rules_->spokesman(), state::of(extender_spokesman::rejections{rejected_}));
  }
}

void consultation::consider(const attempt& plan, const outcome& result, const node_table& cluster,
                            const node_source& nodes, stopwatch& timer) {
  has_tried_nominated_ = true;
  auto eviction = std::exchange(eviction_, std::nullopt);
  const auto* why = std::get_if<diagnosis>(&result);
  if (const auto* sample = std::get_if<node_sample>(&result)) {
    begin_filtering(*sample, nodes);
    go_on(cluster);
  } else if (const auto* error = std::get_if<attempt_error>(&result)) {
    conclusion_ = failure::error(error->message);
  } else if (why != nullptr && eviction) {
    conclusion_ = std::move(eviction);
  } else if (why != nullptr && approved_.empty()) {
    begin_preempting(conclude_unschedulable(*rules_, plan, cluster, *why, timer), cluster);
  } else if (why != nullptr) {
    approved_.clear();
    bonuses_.clear();
    if (++times_overtaken_ == max_times_overtaken)
      conclusion_ = failure::error("the nodes that the extenders chose kept changing while they were asked");
  }
}

void consultation::receive(std::size_t extender, const extender_reply& reply, const node_table& cluster) {
  --awaited_;
  const auto& from = rules_->extenders[extender].config;
  try {
    apply(from, reply, cluster);
  } catch (const model::input_error& error) {
    deal_with(from, error.what());
  }
  go_on(cluster);
}

std::deque<std::size_t> consultation::having(std::string extender_config::*verb) const {
  std::deque<std::size_t> found;
  for (std::size_t i = 0; i < rules_->extenders.size(); ++i)
    if (const auto& config = rules_->extenders[i].config;
        !(config.*verb).empty() && protocol::concerns(config, *pod_))
      found.push_back(i);
  return found;
}

void consultation::begin_filtering(const node_sample& sample, const node_source& nodes) {
  phase_ = phase::filter;
  unasked_ = having(&extender_config::filter_verb);
  is_nominated_ = sample.is_nominated;
  nodes_.clear();
  std::ranges::transform(sample.nodes, std::back_inserter(nodes_), nodes);
}

void consultation::begin_preempting(failure why, const node_table& cluster) {
  phase_ = phase::preempt;
  unasked_ = having(&extender_config::preempt_verb);
  conclusion_ = std::move(why);
  if (unasked_.empty() || conclusion_->victims.empty())
    return;
  auto& plans = conclusion_->alternatives;
  if (plans.empty()) // The plugin knows nothing of extenders.
    plans = {{*conclusion_->nominated_node, conclusion_->victims}};
  plans.resize(
    std::min<std::size_t>(plans.size(), plans_wanted(cluster))); // Each shard has offered that many.
  for (auto& plan : plans) // A victim that has been to a worker has lost its whole object.
    if (const auto* node = cluster.find(plan.node))
      for (const auto& placed : node->pods)
        std::ranges::replace_if(
          plan.victims, [&](const auto& each) { return each->uid == placed.pod->uid; }, placed.pod);
  go_on(cluster);
}

void consultation::go_on(const node_table& cluster) {
  const auto has_subjects = [&] {
    return phase_ == phase::preempt ? !conclusion_->alternatives.empty() : !nodes_.empty();
  };
  while (!unasked_.empty() && has_subjects() && (!is_waiting() || phase_ == phase::prioritize)) {
    const auto next = unasked_.front();
    unasked_.pop_front();
    post(next);
  }
  if (is_waiting())
    return;
  if (phase_ == phase::preempt) {
    end_preempting(cluster);
  } else if (phase_ == phase::filter) {
    end_filtering();
    go_on(cluster);
  }
}

void consultation::end_filtering() {
  for (const auto& node : nodes_)
    approved_.push_back(node->name);
  std::ranges::sort(approved_);
  std::ranges::sort(rejected_, {}, &rejected_node::node);
  phase_ = phase::prioritize;
  unasked_ = nodes_.size() > 1 ? having(&extender_config::prioritize_verb) : decltype(unasked_){};
}

void consultation::end_preempting(const node_table& cluster) {
  auto& why = *conclusion_;
  if (why.victims.empty()) // An extender has failed.
    return;
  const eviction_plan* best = nullptr;
  std::tuple<harm, std::uint64_t, std::string> to_beat;
  for (auto& plan : why.alternatives) {
    const auto* node = cluster.find(plan.node);
    if (node == nullptr)
      continue;
    if (std::tuple own{weigh(plan.victims, plan.budget_violations), node->last_chosen, plan.node};
        best == nullptr || own < to_beat) {
      best = &plan;
      to_beat = std::move(own);
    }
  }
  if (best == nullptr) {
    for (const auto& reason : why.earlier_reasons) // Whereas an error stands alone.
      why.message += ' ' + reason + ',';
    spare_victims("no candidate node for preemption");
    return;
  }
  why.nominated_node = best->node;
  why.victims = best->victims;
  eviction_ = std::exchange(conclusion_, std::nullopt);
}

void consultation::post(std::size_t extender) {
  const auto& to = rules_->extenders[extender].config;
  try {
    if (phase_ == phase::preempt)
      calls_.push_back(
        {extender, to.preempt_verb, protocol::ask_about_victims(to, *pod_, conclusion_->alternatives)});
    else
      calls_.push_back({extender, phase_ == phase::filter ? to.filter_verb : to.prioritize_verb,
                        protocol::ask_about_nodes(to, *pod_, nodes_)});
    ++awaited_;
  } catch (const model::input_error& error) {
    deal_with(to, error.what());
  }
}

void consultation::apply(const extender_config& from, const extender_reply& reply,
                         const node_table& cluster) {
  if (phase_ == phase::filter) {
    auto verdicts = protocol::read_verdicts(from, reply, nodes_);
    for (std::size_t i = 0; auto& node : std::exchange(nodes_, {})) {
      if (auto& answer = verdicts[i++]; answer.passed())
        nodes_.push_back(std::move(node));
      else if (!is_nominated_) // That one is asked about again among the others, as by kube-scheduler.
        rejected_.push_back({node->name, std::move(answer)});
    }
  } else if (phase_ == phase::prioritize) {
    for (auto& [node, given] : protocol::read_points(from, reply)) {
      if (!std::ranges::binary_search(approved_, node))
        continue;
      const auto at = std::ranges::lower_bound(bonuses_, node, {}, &counsel::bonus::node);
      (at != bonuses_.end() && at->node == node ? at : bonuses_.insert(at, {std::move(node)}))->points +=
        given;
    }
  } else {
    auto plans = protocol::read_plans(from, reply, cluster);
    const auto is_empty = [](const eviction_plan& each) { return each.victims.empty(); };
    if (const auto empty = std::ranges::find_if(plans, is_empty); empty != plans.end() && !from.is_ignorable)
      throw model::input_error{"expected at least one victim pod on node " + model::quoted(empty->node)};
    std::erase_if(plans, is_empty);
    conclusion_->alternatives = std::move(plans);
  }
}

void consultation::deal_with(const extender_config& culprit, const std::string& problem) {
  if (culprit.is_ignorable || phase_ == phase::prioritize) {
    log_.warning("passing over an extender for {}: {}", pod_->full_name(), problem);
  } else if (phase_ == phase::preempt) {
    spare_victims(problem);
  } else {
    nodes_.clear();
    if (!is_nominated_)
      conclusion_ = failure::error(problem);
  }
}

void consultation::spare_victims(const std::string& reason) {
  auto& why = *conclusion_;
  why.message += " preemption: " + reason;
  why.nominated_node.reset();
  why.victims.clear();
  why.alternatives.clear();
  why.rejected_by.add({just(*rules_->spokesman())}); // So that any change wakes the pod.
}

} // namespace usher::plugins
