#include "usher/explain/controllers/replica_set.hpp"

#include "usher/model/words.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::model {

replica_set::replica_set(pod_control& control, std::optional<pod_template> model,
                         std::span<const pod_id> pods, node_counts* related)
  : wanted(pods.size()), control_(control), model_(std::move(model)), related_(related) {
  for (const auto id : pods) {
    add(id);
    notice(id);
    if (const auto* index =
          model_ ? find_label(control.cluster()[id].pod->labels, model_->workload().index_label) : nullptr)
      indexes_.insert(static_cast<std::size_t>(parse_integer(*index).value_or(0)));
  }
}

void replica_set::add(pod_id id) {
  const auto& record = control_.cluster()[id];
  const auto& node = record.pod->node_name;
  const deletion_rank rank{!node.empty(), record.is_ready(), record.facts.deletion_cost,
                           ~record.pod->started_at, ~id};
  members_[id] = {rank, node};
  ranks_.insert(rank);
  available_ += record.is_ready() ? 1 : 0;
  if (related_ != nullptr)
    ++(*related_)[node];
}

void replica_set::drop(pod_id id) {
  const auto own = members_.extract(id).mapped();
  ranks_.erase(own.rank);
  available_ -= std::get<1>(own.rank) ? 1 : 0;
  if (related_ != nullptr)
    --(*related_)[own.node];
}

void replica_set::notice(pod_id id) {
  if (!members_.contains(id))
    return;
  drop(id);
  if (!control_.cluster()[id].is_gone) {
    add(id);
    return;
  }
  lost_.push_back(id);
  ++losses_;
}

bool replica_set::create_one() {
  if (!lost_.empty() && (copies_lost_pods || !model_)) {
    if (!control_.make_again(lost_.front()))
      return false;
    add(lost_.front());
    lost_.pop_front();
    return true;
  }
  if (!model_)
    return false;
  while (indexes_.contains(next_index_))
    ++next_index_;
  const auto prefix = model_->workload().subject.kind == "CronJob" ? model_->workload().subject.name + '-'
                                                                   : control_.id().name + '-';
  const auto id = control_.create(model_->named(control_.free_name(prefix), next_index_));
  if (!id)
    return false;
  add(*id);
  ++next_index_;
  if (const auto owner = size() == 1 ? model_->replica_set() : nullptr;
      owner && !control_.cluster().objects().find(owner->key))
    control_.put(owner);
  return true;
}

/// Among pods that rank alike but for their age, those on the nodes with the most related pods go first. Only
/// the first few hundred are compared for that, so that a rollout's steps do not grow with its size.
void replica_set::remove(std::size_t count) {
  constexpr std::size_t most_compared = 500;
  std::vector<deletion_rank> first;
  for (auto each = ranks_.begin(); each != ranks_.end() && first.size() < count + most_compared; ++each)
    first.push_back(*each);
  if (related_ != nullptr)
    std::ranges::stable_sort(first, {}, [&](const deletion_rank& each) {
      const auto& [has_node, is_ready, cost, age, id] = each;
      return std::tuple{has_node, is_ready, cost, ~(*related_)[members_.at(~id).node]};
    });
  for (const auto& each : std::span{first}.first(count)) {
    drop(~std::get<4>(each));
    control_.remove(~std::get<4>(each));
  }
}

void replica_set::sync() {
  if (size() > wanted)
    remove(size() - wanted);
  while (size() < wanted && create_one()) {
  }
  if (size() == wanted)
    lost_.clear();
}

namespace {

class replica_controller final : public controller {
public:
  replica_controller(pod_control& control, const workload_history& history)
    : pods_(control, history.is_applied ? std::optional{history.template_of(control)} : std::nullopt,
            all_of(history)) {
    const auto& spec = history.spec;
    if (spec && spec->controller == workload_spec::type::job)
      job_ = spec->job;
    if (!history.is_applied)
      return;
    pods_.copies_lost_pods = std::ranges::all_of(history.revisions, &revision::is_current);
    pods_.wanted = job_ ? active_for(*job_, history.replicas()) : history.replicas();
  }

  void notice(pod_id id) override { pods_.notice(id); }

  void sync() override {
    if (!failure().empty())
      pods_.wanted = 0;
    pods_.sync();
  }

  std::size_t wanted() const override { return pods_.wanted; }

  std::string failure() const override {
    if (!job_ || !job_->backoff_limit || pods_.losses() == 0 ||
        job_->failed + pods_.losses() <= *job_->backoff_limit)
      return {};
    return fmt::format("it fails, as the loss of {} exceeds its backoffLimit of {}",
                       counted(pods_.losses(), "pod"), *job_->backoff_limit);
  }

private:
  static std::vector<pod_id> all_of(const workload_history& history) {
    std::vector<pod_id> all;
    for (const auto& each : history.revisions)
      all.insert(all.end(), each.pods.begin(), each.pods.end());
    return all;
  }

  /// With no `completions`, the first success tells the others to finish.
  std::size_t active_for(const job_state& job, std::size_t parallelism) const {
    if (job.is_suspended || job.is_finished)
      return 0;
    if (!job.completions)
      return std::min(parallelism, job.succeeded > 0 ? pods_.size() : parallelism);
    return std::min(parallelism, *job.completions - std::min(*job.completions, job.succeeded));
  }

  replica_set pods_;
  std::optional<job_state> job_;
};

} // namespace

std::unique_ptr<controller> make_replica_controller(pod_control& control, const workload_history& history) {
  return std::make_unique<replica_controller>(control, history);
}

} // namespace usher::model
