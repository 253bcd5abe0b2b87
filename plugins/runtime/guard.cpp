#include "usher/plugins/runtime/guard.hpp"

#include "usher/plugins/framework/obstacle.hpp"
#include "usher/plugins/runtime/prepare_attempt.hpp"

namespace usher::plugins {
namespace {

/// Stands for the extension point in messages about a description or one of its edits.
constexpr std::string_view describing = "Describe";

template <class Call>
auto or_fault(std::string_view point, const std::string& name, Call call) {
  try {
    return call();
  } catch (const plugin_fault&) { // Of another plugin, which this one has run.
    throw;
  } catch (...) {
    throw plugin_fault{plugin_error(point, name, describe_exception())};
  }
}

/// For a call whose result is a verdict, or starts with one.
template <class Call>
auto or_error(Call call) -> decltype(call()) {
  try {
    return call();
  } catch (...) {
    auto failed = verdict::error(describe_exception());
    failed.is_fleeting = true;
    return {std::move(failed)};
  }
}

class guarded_scanner final : public scanner {
public:
  guarded_scanner(scanner_ptr inner, std::string_view point, const std::string& name)
    : inner_(std::move(inner)), point_(point), name_(name) {}

  score_range bounds(block rows) const override {
    return or_fault(point_, name_, [&] { return inner_->bounds(rows); });
  }
  void read(leaf_id leaf, row_mask wanted, leaf_values& answers) const override {
    or_fault(point_, name_, [&] { inner_->read(leaf, wanted, answers); });
  }

private:
  scanner_ptr inner_;
  std::string_view point_;
  const std::string& name_;
};

/// It has every interface, but is enabled only at the points that the plugin inside extends.
class guarded_plugin final : public pre_enqueue_plugin,
                             public queue_sort_plugin,
                             public pre_filter_plugin,
                             public filter_plugin,
                             public post_filter_plugin,
                             public pre_score_plugin,
                             public score_plugin,
                             public reserve_plugin,
                             public permit_plugin,
                             public pre_bind_plugin,
                             public bind_plugin,
                             public post_bind_plugin,
                             public placement_generate_plugin,
                             public placement_score_plugin {
public:
  guarded_plugin(std::string name, std::shared_ptr<const plugin> inner, model::logger log)
    : name_(std::move(name)), inner_(std::move(inner)), log_(std::move(log)) {}

  // What is the same for every pod is asked once, as the plugin is made.
  event_set retry_on() const override { return retry_on_; }
  std::vector<extension_point> idle_points() const override { return idle_points_; }
  bool filter_needs_note() const override { return filter_needs_note_; }
  bool score_needs_note() const override { return score_needs_note_; }
  normalization normalizes() const override { return normalizes_; }
  bool surveys() const override { return surveys_; }

  bool may_help(const rejection& earlier, const change& what) const override {
    return or_else(true, "wake-up", [&] { return inner_->may_help(earlier, what); });
  }
  void on_start(const activator& activate) const override {
    or_else(false, "start", [&] {
      inner_->on_start(activate);
      return true;
    });
  }
  verdict pre_enqueue(const model::pod& pod, const object_table& objects) const override {
    auto answer = or_error([&] { return gate_->pre_enqueue(pod, objects); });
    if (answer.is_error()) // The queue has nobody to tell.
      log_.error("cannot schedule {}: {}", pod.full_name(),
                 plugin_error("PreEnqueue", name_, answer.message()));
    return answer;
  }
  bool goes_before(const queued_pod& a, const queued_pod& b) const override {
    return or_else(false, "QueueSort", [&] { return sorter_->goes_before(a, b); });
  }

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override {
    return or_error([&] { return checker_->pre_filter(pod, cluster); });
  }
  verdict filter(const subject& who, const node_info& node) const override {
    return or_error([&] { return filter_->filter(who, node); });
  }
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override {
    return or_else(std::optional<signature>{}, "Filter",
                   [&] { return filter_->filter_signature(pod, note); });
  }
  scanner_ptr filter_scanner(const subject& who, instruction_set set) const override {
    return scanner_for("Filter", [&] { return filter_->filter_scanner(who, set); });
  }
  state choose(const subject& who, const node_info& node) const override {
    return or_fault("Filter", name_, [&] { return filter_->choose(who, node); });
  }

  obstacles describe_refusal(const subject& who, const verdict& answer) const override {
    return or_else(obstacles{}, describing,
                   [&] { return with_guarded_edits(inner_->describe_refusal(who, answer)); });
  }
  describer describer_for(const subject& who) const override {
    auto inner = or_else(describer{}, describing, [&] { return filter_->describer_for(who); });
    return [this, inner = std::move(inner), has_thrown = false](const node_info& node,
                                                                const verdict& answer) mutable {
      try {
        return inner ? with_guarded_edits(inner(node, answer)) : obstacles{};
      } catch (...) {
        if (!std::exchange(has_thrown, true)) // One line, however many nodes there are.
          log_exception(describing);
        return obstacles{};
      }
    };
  }

  state search(const profile& profile, const attempt& attempt, const node_table& nodes,
               std::span<const node_info* const> resolvable) const override {
    return or_fault("PostFilter", name_,
                    [&] { return rescuer_->search(profile, attempt, nodes, resolvable); });
  }
  bool always_searches(const state& note) const override {
    return or_fault("PostFilter", name_, [&] { return rescuer_->always_searches(note); });
  }
  post_filter_result post_filter(const subject& who, std::span<const state> findings) const override {
    return or_fault("PostFilter", name_, [&] { return rescuer_->post_filter(who, findings); });
  }

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override {
    return or_error([&] { return preparer_->pre_score(pod, cluster); });
  }
  points score(const subject& who, const node_info& node) const override {
    return or_fault("Score", name_, [&] { return scorer_->score(who, node); });
  }
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override {
    return or_else(std::optional<signature>{}, "Score", [&] { return scorer_->score_signature(pod, note); });
  }
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override {
    return scanner_for("Score", [&] { return scorer_->score_scanner(who, set); });
  }
  points normalize(points raw, score_range range) const override {
    return or_fault("Score", name_, [&] { return scorer_->normalize(raw, range); });
  }
  void normalize_all(const model::pod& pod, std::span<node_score> scores) const override {
    or_fault("Score", name_, [&] { scorer_->normalize_all(pod, scores); });
  }
  state survey(const subject& who, std::span<const node_info* const> feasible) const override {
    return or_fault("Score", name_, [&] { return scorer_->survey(who, feasible); });
  }
  state survey_blocks(const subject& who, const row_set& feasible) const override {
    return or_fault("Score", name_, [&] { return scorer_->survey_blocks(who, feasible); });
  }
  state merge_surveys(const state& a, const state& b) const override {
    return or_fault("Score", name_, [&] { return scorer_->merge_surveys(a, b); });
  }
  std::string survey_key(const state& note) const override {
    return or_else(std::string{}, "Score", [&] { return scorer_->survey_key(note); });
  }

  reserve_result reserve(const placement& where, const node_table& cluster) const override {
    return or_error([&] { return reserver_->reserve(where, cluster); });
  }
  effects unreserve(const placement& where) const override {
    return or_else(effects{}, "Unreserve", [&] { return reserver_->unreserve(where); });
  }
  step permit(const placement& where, const node_table& cluster) const override {
    return or_error([&] { return permitter_->permit(where, cluster); });
  }
  step pre_bind(const placement& where) const override {
    return or_error([&] { return pre_binder_->pre_bind(where); });
  }
  review_result review(const placement& where, const node_table& cluster) const override {
    return or_error([&] { return pre_binder_->review(where, cluster); });
  }
  bool has_work(const placement& where) const override {
    return or_else(true, "PreBind", [&] { return pre_binder_->has_work(where); });
  }
  bind_result bind(const placement& where) const override {
    return or_error([&] { return binder_->bind(where); });
  }
  effects post_bind(const placement& where) const override {
    return or_else(effects{}, "PostBind", [&] { return post_binder_->post_bind(where); });
  }

  domains_result generate_domains(const gang& who, const node_table& cluster) const override {
    return or_error([&] { return generator_->generate_domains(who, cluster); });
  }
  points score_proposal(const proposal& what, const node_table& cluster) const override {
    return or_fault("PlacementScore", name_, [&] { return appraiser_->score_proposal(what, cluster); });
  }
  points normalize_proposal(points raw, score_range range) const override {
    return or_fault("PlacementScore", name_, [&] { return appraiser_->normalize_proposal(raw, range); });
  }
  bool favours_whole_gangs() const override { return favours_whole_gangs_; }

private:
  template <class Result, class Call>
  Result or_else(Result cautious, std::string_view point, Call call) const {
    try {
      return call();
    } catch (...) {
      log_exception(point);
      return cautious;
    }
  }

  void log_exception(std::string_view point) const {
    log_.error("{}", plugin_error(point, name_, describe_exception()));
  }

  obstacles with_guarded_edits(obstacles found) const {
    for (auto& each : found) {
      if (each.detail_for)
        each.detail_for = [this, inner = std::move(each.detail_for)](const audience& reader) {
          return or_else(std::string{}, describing, [&] { return inner(reader); });
        };
      for (auto& way : each.ways)
        if (way.make)
          way.make = [this, make = std::move(way.make)](model::pod& pod, editable_cluster& cluster) {
            try {
              make(pod, cluster);
            } catch (...) {
              log_exception(describing);
              throw plugin_fault{plugin_error(describing, name_, describe_exception())};
            }
          };
    }
    return found;
  }

  template <class Call>
  scanner_ptr scanner_for(std::string_view point, Call make) const {
    auto inner = or_fault(point, name_, make);
    return inner ? std::make_unique<guarded_scanner>(std::move(inner), point, name_) : nullptr;
  }

  template <class Interface>
  const Interface* as() const {
    return dynamic_cast<const Interface*>(inner_.get());
  }

  std::string name_;
  std::shared_ptr<const plugin> inner_;
  model::logger log_;

  const pre_enqueue_plugin* gate_ = as<pre_enqueue_plugin>();
  const queue_sort_plugin* sorter_ = as<queue_sort_plugin>();
  const pre_filter_plugin* checker_ = as<pre_filter_plugin>();
  const filter_plugin* filter_ = as<filter_plugin>();
  const post_filter_plugin* rescuer_ = as<post_filter_plugin>();
  const pre_score_plugin* preparer_ = as<pre_score_plugin>();
  const score_plugin* scorer_ = as<score_plugin>();
  const reserve_plugin* reserver_ = as<reserve_plugin>();
  const permit_plugin* permitter_ = as<permit_plugin>();
  const pre_bind_plugin* pre_binder_ = as<pre_bind_plugin>();
  const bind_plugin* binder_ = as<bind_plugin>();
  const post_bind_plugin* post_binder_ = as<post_bind_plugin>();
  const placement_generate_plugin* generator_ = as<placement_generate_plugin>();
  const placement_score_plugin* appraiser_ = as<placement_score_plugin>();

  event_set retry_on_ = inner_->retry_on();
  std::vector<extension_point> idle_points_ = inner_->idle_points();
  bool filter_needs_note_ = checker_ != nullptr && checker_->filter_needs_note();
  bool score_needs_note_ = preparer_ != nullptr && preparer_->score_needs_note();
  normalization normalizes_ = scorer_ != nullptr ? scorer_->normalizes() : normalization::none;
  bool surveys_ = scorer_ != nullptr && scorer_->surveys();
  bool favours_whole_gangs_ = appraiser_ != nullptr && appraiser_->favours_whole_gangs();
};

} // namespace

profile::instance guard(const std::string& name, std::shared_ptr<const plugin> inner,
                        const model::logger& log) {
  const auto* guarded = inner.get();
  return {name, std::make_shared<guarded_plugin>(name, std::move(inner), log), guarded};
}

std::string describe_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    return std::string{"it threw: "} + error.what();
  } catch (...) {
    return "it threw something other than a std::exception";
  }
}

} // namespace usher::plugins
