#include "usher/actors/informer/informer_actor.hpp"

#include "usher/actors/informer/feed.hpp"
#include "usher/actors/informer/informer_cache.hpp"
#include "usher/actors/informer/lag_tracker.hpp"
#include "usher/actors/shell.hpp"
#include "usher/apiclient/writes/requests.hpp"

namespace usher::actors {

/// From the coordinator: see `cluster_changes::begins_lag`.
struct pod_waits {
  model::pod_ptr pod;
};

} // namespace usher::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(usher::actors::pod_waits)

namespace usher::actors {
namespace {

using namespace messages;
using namespace std::chrono_literals;
using apiclient::freshness;
using model::presence;

constexpr auto between_reports = 2s;

using whole_informer = informer_actor::extend<caf::reacts_to<feed_piece>, caf::reacts_to<feed_due>,
                                              caf::reacts_to<pod_waits>, caf::reacts_to<tick>>;

/// A list is of one key only if it names a namespace too, where the kind has one.
std::string probe_for(const model::resource_names& names) {
  return apiclient::collection_path(names, names.is_namespaced ? "default" : "") +
         "?fieldSelector=metadata.name%3Dusher&limit=1";
}

/// What extenders are sent whole.
model::name_set read_whole(model::resource kind, const model::extras& kept) {
  if (kind == model::resource::pods)
    return kept.whole_placed_pods ? model::name_set::all() : kept.whole_pods;
  return {.has_all = kind == model::resource::nodes && kept.whole_nodes};
}

apiclient::collection collection_for(const model::declared_kind& kind, const model::extras& kept) {
  const auto& options = kind.options;
  const auto& api = kind.served_with ? names_of(*kind.served_with) : kind.names;
  return {.path = apiclient::collection_path(kind.names),
          .field_selector = std::string{kind.field_selector},
          .is_optional = options.need == presence::if_served,
          .read_whole = read_whole(kind.id, kept),
          .label_selector = std::string{kind.label_selector},
          .add_on = options.need == presence::optional ? apiclient::collection_path(api) : "",
          .may_lag = !kind.is_written,
          .probe = options.poll_interval ? "" : probe_for(kind.names),
          .is_vital = kind.is_vital,
          .poll_interval = options.poll_interval,
          .oldest_api_version = std::string{kind.oldest_api_version},
          .protobuf = read_whole(kind.id, kept).empty() ? model::protobuf_shape_of(kind.id) : nullptr,
          .streams_lists = !options.poll_interval,
          .can_wait_for_watch = kind.id == model::resource::pods};
}

/// A poll may be rarer than the limit on a watch's silence. And a scheduler is ready without a plugin's
/// optional kind.
bool can_go_stale(const model::declared_kind& kind) {
  return !kind.options.poll_interval && (is_built_in(kind.id) || kind.options.need != presence::optional);
}

/// An API that answers has done so by then, so that the first pods are decided with its objects. One that
/// hangs holds them back no longer.
constexpr auto longest_wait_for_optional_poll = std::chrono::milliseconds{500};

/// Carries what a feed reads to the cache, and the cache's changes to the sink.
class informer_shell {
public:
  informer_shell(whole_informer::pointer self, const api_access& access, const model::declared_kind& kind,
                 change_sink sink, model::kind_list dependants)
    : self_(self), access_(access), unstarted_(std::move(dependants)), kind_(kind.id),
      reports_(can_go_stale(kind)), is_polled_(kind.options.poll_interval.has_value()),
      sink_(std::move(sink)), cache_(informer_cache::of(kind, access.decoding, access.log)),
      source_(self, access, collection_for(kind, access.decoding.kept)) {
    source_.start(kind.is_written ? freshness::consistent : freshness::cached);
    if (is_polled_ && kind.options.need == presence::optional)
      self_->delayed_send(whole_informer{self_}, longest_wait_for_optional_poll, tick{});
  }

  void receive(const feed_piece& piece) { pass_on(source_.receive(piece, *cache_)); }
  void receive(feed_due due) { source_.receive(due); }

  /// A write to a volume or its claim names the version that it changes, so those two may lag like the rest.
  void receive(catch_up order) {
    is_catching_up_ = true;
    for (const auto& each : dependants_)
      self_->send(each, order);
    if (kind_ == model::resource::pods || kind_ == model::resource::resource_claims) {
      const auto [pods, claims] = order.handover.value_or(model::handover{});
      const auto version = std::to_string(kind_ == model::resource::pods ? pods : claims);
      source_.catch_up(order.handover ? version : "", *cache_);
      lag_.begin(order.handover.has_value());
    } else if (has_listed_) {
      cache_->list_postponed();
    }
    if (has_listed_)
      pass_on([] {});
  }

  void receive(const pod_waits& news) {
    if (lag_.note_waiting(news.pod) && source_.progress().lags())
      access_.client->send(
        {.request = apiclient::request_to_touch(*news.pod, std::chrono::system_clock::now()),
         .on_result = [](const auto&...) {}});
    watch_lag();
  }

  void receive(tick /*due*/) { is_polled_ ? stop_waiting_for_list() : check_lag(); }

private:
  void stop_waiting_for_list() {
    if (has_listed_)
      return;
    cache_->list_postponed();
    pass_on([] {});
  }

  void check_lag() {
    const auto verdict = lag_.check(source_.progress().lags(), source_.progress().version());
    if (verdict == lag_tracker::verdict::check_again)
      self_->delayed_send(whole_informer{self_}, lag_tracker::patience, tick{});
    if (verdict != lag_tracker::verdict::list)
      return;
    access_.log.info(0, "the watch of pods has not shown the last leader's bindings; listing them again");
    source_.start(freshness::consistent);
  }

  void watch_lag() {
    if (source_.progress().lags() && lag_.starts_checks(source_.progress().version()))
      self_->delayed_send(whole_informer{self_}, lag_tracker::patience, tick{});
  }

  void start_dependants() {
    for (const auto& kind : std::exchange(unstarted_, {})) {
      self_->link_to(dependants_.emplace_back(spawn_informer(self_->system(), access_, kind, sink_)));
      if (is_catching_up_)
        self_->send(dependants_.back(), catch_up{});
    }
  }

  void pass_on(const std::function<void()>& go_on) {
    auto changes = cache_->take_changes();
    if (changes.listed.any() && cache_->is_served())
      start_dependants();
    else if (changes.listed.any())
      std::ranges::for_each(unstarted_, [&](const auto& kind) { changes.listed.set(kind.id); });
    changes.follows_catch_up = is_catching_up_;
    has_listed_ |= !changes.listed.none();
    if (const auto at = source_.progress().current_at(); reports_ && at >= next_report_) {
      next_report_ = at + between_reports;
      changes.watch = {kind_, at};
    }
    const bool lags = source_.progress().lags();
    const bool is_news = std::exchange(lagged_, lags) != lags;
    changes.ends_lag = is_news && !lags;
    if (is_news && lags)
      changes.begins_lag = [mail = mail_slot<whole_informer>{self_->address()}](model::pod_ptr pod) {
        mail(pod_waits{std::move(pod)});
      };
    watch_lag();
    if (changes.updates.empty() && changes.listed.none() && !changes.watch && !is_news)
      go_on();
    else
      self_->request(sink_, caf::infinite, std::move(changes))
        .then([go_on](changes_applied) { go_on(); }, leave_to_supervisor);
  }

  whole_informer::pointer self_;
  api_access access_;
  model::kind_list unstarted_; ///< Dependants.
  std::vector<informer_actor> dependants_;
  model::resource kind_;
  bool reports_;
  bool is_polled_;
  change_sink sink_;
  std::unique_ptr<informer_cache> cache_;
  feed<whole_informer> source_;
  lag_tracker lag_;
  bool has_listed_ = false;
  bool is_catching_up_ = false;
  bool lagged_ = false; ///< As the sink was last told.
  model::instant next_report_;
};

struct informer_state {
  static inline const char* name = "usher.informer";
  std::optional<informer_shell> shell;
};

whole_informer::behavior_type serve_informer(whole_informer::stateful_pointer<informer_state> self,
                                             const api_access& access, const model::declared_kind& kind,
                                             const change_sink& sink, const model::kind_list& dependants) {
  log_exceptions(self, access.log);
  auto& shell = self->state.shell.emplace(self, access, kind, sink, dependants);
  return {
    [&shell](const feed_piece& piece) { shell.receive(piece); },
    [&shell](feed_due due) { shell.receive(due); },
    [&shell](catch_up order) { shell.receive(order); },
    [&shell](const pod_waits& news) { shell.receive(news); },
    [&shell](tick due) { shell.receive(due); },
  };
}

} // namespace

void check_access(const api_access& access) {
  if (!access.client)
    throw model::input_error{"the api_access has no client; make one from load_kubeconfig"};
}

informer_actor spawn_informer(caf::actor_system& system, const api_access& access,
                              const model::declared_kind& kind, const change_sink& sink,
                              const model::kind_list& dependants) {
  check_access(access);
  return system.spawn(serve_informer, access, kind, sink, dependants);
}

informer_actor spawn_informer(caf::actor_system& system, const api_access& access, model::resource kind,
                              const change_sink& sink) {
  const auto* declared = access.decoding.kinds.find(kind);
  return spawn_informer(system, access, declared != nullptr ? *declared : model::declare(kind), sink);
}

} // namespace usher::actors
