#include "usher/explain/controllers/deployment.hpp"

#include "usher/explain/controllers/replica_set.hpp"

#include <algorithm>
#include <cmath>
#include <list>

namespace usher::model {

namespace {

std::size_t surplus(std::size_t amount, std::size_t over) {
  return amount - std::min(amount, over);
}

std::size_t surge_of(const update_strategy& strategy, std::size_t replicas) {
  return strategy.how == update_strategy::method::rolling ? strategy.max_surge.rounded_up(replicas) : 0;
}

class deployment_controller final : public controller {
public:
  deployment_controller(pod_control& control, const workload_history& history)
    : strategy_(history.spec->strategy), replicas_(history.replicas()) {
    for (const auto& each : history.revisions) {
      auto& added = sets_.emplace_back(
        control,
        each.made_by || each.is_current ? std::optional{history.template_of(control, &each)} : std::nullopt,
        each.pods, &on_nodes_);
      added.wanted = each.replicas;
      if (each.is_current)
        current_ = &added;
    }
    const auto& former = history.former;
    if (strategy_.is_paused && sets_.empty() && former && !former->strategy.is_paused)
      sets_.emplace_back(control, pod_template{former, control.cluster().server()}, std::span<const pod_id>{},
                         &on_nodes_);
    if (strategy_.is_paused || (former && former->replicas.value_or(replicas_) != replicas_))
      scale(former && former->replicas ? *former->replicas + surge_of(former->strategy, *former->replicas)
                                       : 0);
    if (current_ == nullptr && !strategy_.is_paused)
      current_ =
        &sets_.emplace_back(control, history.template_of(control), std::span<const pod_id>{}, &on_nodes_);
  }

  void notice(pod_id id) override {
    for (auto& each : sets_)
      each.notice(id);
  }

  void sync() override {
    do {
      for (auto& each : sets_)
        each.sync();
    } while (!strategy_.is_paused &&
             (strategy_.how == update_strategy::method::recreate ? recreate() : roll()));
  }

  std::size_t wanted() const override { return sets_.empty() ? 0 : replicas_; }

  std::size_t outdated() const override {
    return strategy_.is_paused ? 0 : sum_of(&replica_set::size) - current_->size();
  }

private:
  template <class Figure>
  std::size_t sum_of(Figure figure) const {
    std::size_t sum = 0;
    for (const auto& each : sets_)
      sum += std::invoke(figure, each);
    return sum;
  }

  /// A new number of replicas comes before a new template, so it is the old pods that are scaled. In the
  /// middle of a rollout each ReplicaSet keeps its share of `most_before`, and the largest gets the rest.
  void scale(std::size_t most_before) {
    std::vector<replica_set*> active;
    for (auto& each : sets_)
      active.push_back(&each);
    if (active.size() == 1)
      active.front()->wanted = replicas_;
    if (active.size() <= 1 || strategy_.how != update_strategy::method::rolling)
      return;
    const auto all = static_cast<std::int64_t>(sum_of(&replica_set::wanted));
    const auto most =
      static_cast<std::int64_t>(replicas_ > 0 ? replicas_ + surge_of(strategy_, replicas_) : 0);
    auto left = most - all;
    if (left > 0)
      std::ranges::reverse(active);
    std::ranges::stable_sort(active, std::greater{}, &replica_set::wanted);
    const auto ratio = static_cast<double>(most) / static_cast<double>(most_before > 0 ? most_before : all);
    const auto resize = [&](replica_set& set, std::int64_t more) {
      set.wanted = std::max<std::int64_t>(0, static_cast<std::int64_t>(set.wanted) + more);
      left -= more;
    };
    for (auto* each : active) {
      const auto size = static_cast<double>(each->wanted);
      const auto share = static_cast<std::int64_t>(std::round(size * ratio) - size);
      resize(*each, left > 0 ? std::min(share, left) : left < 0 ? std::max(share, left) : 0);
    }
    resize(*active.front(), left);
  }

  /// These two return whether they have changed a ReplicaSet's size.
  bool recreate() {
    bool has_changed = false;
    for (auto& each : sets_)
      has_changed |= &each != current_ && std::exchange(each.wanted, 0) != 0;
    return has_changed || std::exchange(current_->wanted, replicas_) != replicas_;
  }

  bool roll() {
    const auto surge = surge_of(strategy_, replicas_);
    const auto all = sum_of(&replica_set::wanted);
    const auto next = std::min(replicas_, current_->wanted + surplus(replicas_ + surge, all));
    if (std::exchange(current_->wanted, next) != next)
      return true;

    const auto unavailable =
      std::max<std::size_t>(strategy_.max_unavailable.rounded_down(replicas_), surge == 0 ? 1 : 0);
    const auto least_available = surplus(replicas_, unavailable);
    auto allowed = surplus(all, least_available + current_->wanted - current_->available());
    if (allowed == 0)
      return false;
    auto spare = surplus(sum_of(&replica_set::available), least_available);
    for (auto& each : sets_)
      if (&each != current_)
        shrink(each, std::min(allowed, each.wanted - each.available()), allowed);
    for (auto& each : sets_)
      if (&each != current_)
        shrink(each, std::min(spare, each.wanted), spare);
    return sum_of(&replica_set::wanted) != all;
  }

  static void shrink(replica_set& old, std::size_t count, std::size_t& allowance) {
    old.wanted -= count;
    allowance -= count;
  }

  update_strategy strategy_;
  std::size_t replicas_;
  replica_set::node_counts on_nodes_;
  std::list<replica_set> sets_;    ///< The oldest first.
  replica_set* current_ = nullptr; ///< Null only while it is paused.
};

} // namespace

std::unique_ptr<controller> make_deployment_controller(pod_control& control,
                                                       const workload_history& history) {
  return std::make_unique<deployment_controller>(control, history);
}

} // namespace usher::model
