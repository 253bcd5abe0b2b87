#include "usher/test/support/scripted_plugin.hpp"

namespace usher::test {
namespace {

using namespace plugins;
using node_list = std::span<const node_info* const>;

class scripted_plugin final : public pre_enqueue_plugin,
                              public pre_filter_plugin,
                              public filter_plugin,
                              public post_filter_plugin,
                              public pre_score_plugin,
                              public score_plugin,
                              public reserve_plugin,
                              public permit_plugin,
                              public pre_bind_plugin,
                              public bind_plugin,
                              public post_bind_plugin {
public:
  explicit scripted_plugin(script steps) : do_(std::move(steps)) {}

  event_set retry_on() const override { return do_.retry_on; }
  verdict pre_enqueue(const model::pod& pod, const object_table&) const override {
    return do_.pre_enqueue.or_default(pod);
  }

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override {
    return do_.pre_filter.or_default(pod, cluster);
  }
  verdict filter(const subject& who, const node_info& node) const override {
    return do_.filter.or_default(who, node);
  }
  std::optional<signature> filter_signature(const model::pod& pod, const state& /*note*/) const override {
    return do_.signature.or_default(pod);
  }
  state choose(const subject& who, const node_info& node) const override {
    return do_.choose.or_default(who, node);
  }

  state search(const profile&, const attempt&, const node_table&, node_list resolvable) const override {
    return do_.search.or_default(resolvable);
  }
  post_filter_result post_filter(const subject& who, std::span<const state> findings) const override {
    return do_.post_filter ? do_.post_filter(who, findings) : post_filter_result{verdict::skip()};
  }

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override {
    return do_.pre_score.or_default(pod, cluster);
  }
  bool surveys() const override { return do_.survey != nullptr; }
  state survey(const subject& /*who*/, node_list feasible) const override { return do_.survey(feasible); }
  state merge_surveys(const state& a, const state& b) const override { return do_.merge_surveys(a, b); }
  points score(const subject& who, const node_info& node) const override {
    return do_.score.or_default(who, node);
  }
  std::optional<signature> score_signature(const model::pod& pod, const state& /*note*/) const override {
    return do_.signature.or_default(pod);
  }
  normalization normalizes() const override {
    return do_.normalize       ? normalization::by_range
           : do_.normalize_all ? normalization::by_all_scores
                               : normalization::none;
  }
  points normalize(points raw, score_range range) const override { return do_.normalize(raw, range); }
  void normalize_all(const model::pod& /*pod*/, std::span<node_score> scores) const override {
    do_.normalize_all(scores);
  }

  reserve_result reserve(const placement& where, const node_table& cluster) const override {
    return do_.reserve.or_default(where, cluster);
  }
  effects unreserve(const placement& where) const override { return do_.unreserve.or_default(where); }
  step permit(const placement& where, const node_table& cluster) const override {
    return do_.permit.or_default(where, cluster);
  }
  step pre_bind(const placement& where) const override { return do_.pre_bind.or_default(where); }
  bind_result bind(const placement& where) const override {
    return do_.bind ? do_.bind(where) : bind_result{verdict::skip()};
  }
  effects post_bind(const placement& where) const override { return do_.post_bind.or_default(where); }

private:
  script do_;
};

} // namespace

std::shared_ptr<const plugins::plugin> plugin_of(script steps) {
  return std::make_shared<scripted_plugin>(std::move(steps));
}

} // namespace usher::test
