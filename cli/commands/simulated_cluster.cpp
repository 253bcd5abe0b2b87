#include "usher/cli/commands/simulated_cluster.hpp"

#include "usher/actors/cluster/memory_cluster_actor.hpp"
#include "usher/actors/scheduler.hpp"
#include "usher/explain/causes/inspection.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/model/words.hpp"

namespace usher::cli {

namespace {

using namespace messages;

[[noreturn]] void fail() {
  throw std::runtime_error{"the simulation failed, for the reason logged above"};
}

std::size_t attempts_in(const model::readings& readings) {
  double sum = 0;
  for (const auto& [key, series] : readings.all())
    sum += key.first == model::metrics::attempts.name ? series.value : 0;
  return static_cast<std::size_t>(sum);
}

model::pod_ptr with_scheduler(const model::pod& original, const std::string& name) {
  auto copy = std::make_shared<model::pod>(original);
  copy->spec.scheduler_name = name;
  return copy;
}

template <class Item>
void append(std::vector<Item>& all, std::vector<Item>& more) {
  all.empty() ? all.swap(more) : void(all.insert(all.end(), more.begin(), more.end()));
}

} // namespace

simulated_cluster::simulated_cluster(actors::scheduler_settings settings,
                                     std::optional<actors::transport_settings> transport)
  : settings_(std::move(settings)), transport_(std::move(transport)) {
  settings_.identity = make_identity();
  settings_.policy = actors::run_policy::simulation();
}

const plugins::profile& simulated_cluster::default_profile() const {
  const auto* usual = settings_.profiles->of(model::pod{});
  return usual != nullptr ? *usual : settings_.profiles->all.front();
}

void simulated_cluster::stand_in_for_others(std::vector<model::pod_ptr>& pods) {
  for (auto& each : pods) {
    if (!each->awaits_node())
      continue;
    ++waiting_;
    if (settings_.profiles->of(*each) == nullptr) {
      other_schedulers_[each->full_name()] = each->spec.scheduler_name;
      each = with_scheduler(*each, default_profile().scheduler_name);
    } else if (!other_schedulers_.empty()) {
      other_schedulers_.erase(each->full_name());
    }
  }
}

void simulated_cluster::restore_scheduler_names(std::vector<model::pod_ptr>& pods) const {
  for (auto each = pods.begin(); !other_schedulers_.empty() && each != pods.end(); ++each)
    if (const auto found = other_schedulers_.find((*each)->full_name()); found != other_schedulers_.end())
      *each = with_scheduler(**each, found->second);
}

model::scheduler_writes simulated_cluster::settle(model::cluster_edit edit) {
  if (!stage_) {
    stage_ = std::make_unique<runtime>(transport_);
    cluster_ = stage_->own(actors::spawn_memory_cluster(stage_->system(), settings_.log));
  }
  stand_in_for_others(edit.pods);
  for (const auto& each : edit.objects)
    if (settings_.profiles->decoding.kinds.is_in_queue(each->key.kind))
      queue_objects_.put(each->key, each);
  stage_->self()->send(cluster_, edit_cluster{std::move(edit.nodes),
                                              std::move(edit.pods),
                                              std::move(edit.objects),
                                              {},
                                              std::move(edit.deleted_pods),
                                              std::move(edit.deleted_objects)});
  model::scheduler_writes writes;
  if (!scheduler_) {
    scheduler_ = stage_->own(
      actors::spawn_scheduler(stage_->system(), settings_, cluster_, {}, stage_->start_network()));
    stage_->self()->monitor(scheduler_); // One that fails leaves its requests unanswered.
  }
  do {
    await_idle();
  } while (take_writes(writes));
  restore_scheduler_names(writes.bound);
  restore_scheduler_names(writes.pending);
  return writes;
}

bool simulated_cluster::take_writes(model::scheduler_writes& into) {
  const auto known = deallocations_;
  stage_->self()
    ->request(cluster_, caf::infinite, list_contents{.only_news = true})
    .receive(
      [&](cluster_contents& news) {
        append(into.bound, news.bound);
        append(into.pending, news.pending);
        append(into.preempted, news.preempted);
        append(into.objects, news.amended);
        deallocations_ = news.deallocations;
      },
      [](const caf::error&) { fail(); });
  return deallocations_ != known;
}

void simulated_cluster::await_idle() {
  const auto& self = stage_->self();
  self->send(scheduler_, messages::await_idle{});
  for (bool is_idle = false; !is_idle;)
    self->receive([&](idle) { is_idle = true; }, [](const caf::down_msg&) { fail(); },
                  [](const caf::error&) { fail(); },
                  [&](const model::readings& readings) {
                    progress_.show("scheduling", attempts_in(readings), waiting_, "pods");
                  },
                  caf::after(progress_bar::interval) >>
                    [&] {
                      if (progress_.is_seen())
                        self->send(scheduler_, measure{});
                    });
}

std::string simulated_cluster::message_of(const model::pod& pod) const {
  const auto& profiles = *settings_.profiles;
  const auto stand_in =
    profiles.of(pod) == nullptr ? with_scheduler(pod, default_profile().scheduler_name) : nullptr;
  return explain::why_not_queued(profiles, stand_in ? *stand_in : pod, queue_objects_)
    .value_or(pod.failure.message);
}

std::optional<std::string> simulated_cluster::note() const {
  std::set<std::string> names;
  for (const auto& [pod, scheduler] : other_schedulers_)
    names.insert(scheduler);
  if (names.empty())
    return std::nullopt;
  return fmt::format(
    "No profile has the schedulerName {}, so the profile {} has stood in for {}, such as {}. Its own "
    "scheduler may decide otherwise, and with none it stays pending.",
    model::listed(std::vector(names.begin(), names.end()), 5), default_profile().scheduler_name,
    model::counted(other_schedulers_.size(), "pod"), other_schedulers_.begin()->first);
}

} // namespace usher::cli
