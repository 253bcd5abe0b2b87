#pragma once

#include "usher/plugins/framework/binding_points.hpp"
#include "usher/plugins/framework/node_points.hpp"
#include "usher/plugins/framework/queue_points.hpp"

#include <functional>

namespace usher::test {

/// What a plugin does at each extension point but QueueSort. By default it agrees to everything.
struct script {
  using node_table = plugins::node_table;
  using placement = plugins::placement;
  using subject = plugins::subject;
  template <class Result, class... Args>
  struct hook : std::function<Result(Args...)> {
    using std::function<Result(Args...)>::function;
    Result or_default(Args... args) const { return *this ? (*this)(args...) : Result{}; }
  };

  std::string name = "Scripted";
  std::int32_t weight = 1;
  hook<plugins::verdict, const model::pod&> pre_enqueue;
  hook<plugins::pre_filter_result, const model::pod&, const node_table&> pre_filter;
  hook<plugins::verdict, const subject&, const plugins::node_info&> filter;
  hook<std::optional<plugins::signature>, const model::pod&> signature; ///< Of both Filter and Score.
  hook<plugins::state, const subject&, const plugins::node_info&> choose;
  hook<plugins::state, std::span<const plugins::node_info* const>> search;
  hook<plugins::post_filter_result, const subject&, std::span<const plugins::state>> post_filter;
  hook<plugins::pre_score_result, const model::pod&, const node_table&> pre_score;
  hook<plugins::state, std::span<const plugins::node_info* const>> survey;
  hook<plugins::state, const plugins::state&, const plugins::state&> merge_surveys;
  hook<plugins::points, const subject&, const plugins::node_info&> score;
  hook<plugins::points, plugins::points, plugins::score_range> normalize;
  hook<void, std::span<plugins::node_score>> normalize_all;
  hook<plugins::reserve_result, const placement&, const node_table&> reserve;
  hook<plugins::effects, const placement&> unreserve;
  hook<plugins::step, const placement&, const node_table&> permit;
  hook<plugins::step, const placement&> pre_bind;
  hook<plugins::bind_result, const placement&> bind; ///< It goes before DefaultBinder.
  hook<plugins::effects, const placement&> post_bind;
  plugins::event_set retry_on = plugins::event::any;
  bool is_trusted = false; ///< Then what it throws ends an actor.
};

std::shared_ptr<const plugins::plugin> plugin_of(script steps);

} // namespace usher::test
