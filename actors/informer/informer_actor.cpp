#include "usher/actors/informer/informer_actor.hpp"

#include "usher/actors/informer/feed.hpp"
#include "usher/actors/informer/informer_cache.hpp"
#include "usher/actors/shell.hpp"

namespace usher::actors {
namespace {

using namespace messages;
using namespace std::chrono_literals;
using apiclient::freshness;

constexpr auto between_reports = 2s;

using whole_informer = informer_actor::extend<caf::reacts_to<feed_piece>, caf::reacts_to<feed_due>>;

struct informer_state {
  static inline const char* name = "usher.informer";
  std::optional<feed<whole_informer>> source;
  std::unique_ptr<actors::informer_cache> informer_cache;
  bool is_catching_up = false;
  model::instant next_report;
};

/// A cache may not have the last writes of the scheduler before this one.
bool is_written(model::resource kind) {
  return kind == model::resource::pods || is_amended(kind);
}

/// A list is of one key only if it names a namespace too, where the kind has one.
std::string probe_for(const std::string& path, model::resource kind) {
  const auto plural = path.rfind('/');
  return fmt::format("{}{}{}?fieldSelector=metadata.name%3Dusher&limit=1", path.substr(0, plural),
                     names_of(kind).is_namespaced ? "/namespaces/default" : "", path.substr(plural));
}

apiclient::collection collection_of(model::resource kind, const model::extras& kept) {
  auto path = apiclient::collection_path(kind);
  if (kind == model::resource::pods)
    return {std::move(path), "status.phase!=Succeeded,status.phase!=Failed", false,
            kept.whole_placed_pods ? model::name_set::all() : kept.whole_pods};
  if (kind == model::resource::nodes)
    return {.path = std::move(path), .read_whole = {.has_all = kept.whole_nodes}};
  const auto coscheduling = apiclient::collection_path(model::resource::coscheduling_groups);
  if (kind == model::resource::coscheduling_groups)
    return {.path = std::move(path), .add_on = coscheduling};
  if (kind == model::resource::finished_members)
    return {.path = std::move(path),
            .field_selector = "status.phase!=Pending,status.phase!=Running,status.phase!=Unknown",
            .label_selector = std::string{model::pod_group_label},
            .add_on = coscheduling};
  return {.path = std::move(path), .is_optional = true};
}

apiclient::collection collection_for(model::resource kind, const model::decode_options& options) {
  auto source = collection_of(kind, options.kept);
  if (const auto& names = names_of(kind); kind == model::resource::device_taint_rules &&
                                          options.device_taint_rules == model::watched_as::older_api_version)
    source.path = fmt::format("/apis/{}/{}", names.older_api_version, names.plural);
  if (kind == model::resource::finished_members && options.native_groups) // No selector finds their members.
    source = {.path = source.path, .field_selector = source.field_selector};
  source.may_lag = !is_written(kind);
  source.probe = probe_for(source.path, kind);
  source.is_vital = kind == model::resource::pods || kind == model::resource::nodes;
  return source;
}

bool is_watched(model::resource kind, const model::decode_options& options) {
  if (kind == model::resource::device_taint_rules)
    return options.device_taint_rules != model::watched_as::not_at_all;
  return kind != model::resource::pod_groups || options.native_groups;
}

/// For a kind whose gate is off. It asks the server nothing, and each of its lists is empty.
informer_actor::behavior_type serve_nothing(informer_actor::pointer self, model::resource kind,
                                            const change_sink& sink) {
  const auto list = [self, kind, sink](bool follows_catch_up) {
    cluster_changes none{.follows_catch_up = follows_catch_up};
    none.listed.set(static_cast<std::size_t>(kind));
    self->request(sink, caf::infinite, std::move(none)).then([](changes_applied) {}, leave_to_supervisor);
  };
  list(false);
  return {[list](catch_up) { list(true); }};
}

whole_informer::behavior_type serve_informer(whole_informer::stateful_pointer<informer_state> self,
                                             const api_access& access, model::resource kind,
                                             const change_sink& sink) {
  log_exceptions(self, access.log);
  self->state.informer_cache = informer_cache::of(kind, access.decoding, access.log);
  auto& source = self->state.source.emplace(self, access, collection_for(kind, access.decoding));
  source.start(is_written(kind) ? freshness::consistent : freshness::cached);
  return {
    [self, &source, kind, sink](const feed_piece& piece) {
      const auto go_on = source.receive(piece, *self->state.informer_cache);
      auto changes = self->state.informer_cache->take_changes();
      changes.follows_catch_up = self->state.is_catching_up;
      if (const auto at = source.current_at(); at >= self->state.next_report) {
        self->state.next_report = at + between_reports;
        changes.watch = {kind, at};
      }
      if (changes.updates.empty() && changes.listed.none() && !changes.watch)
        go_on();
      else
        self->request(sink, caf::infinite, std::move(changes))
          .then([go_on](changes_applied) { go_on(); }, leave_to_supervisor);
    },
    [&source](feed_due due) { source.receive(due); },
    [self, &source](catch_up) {
      self->state.is_catching_up = true;
      source.start(freshness::consistent);
    },
  };
}

} // namespace

void check_access(const api_access& access) {
  if (!access.client)
    throw model::input_error{"the api_access has no client; make one from load_kubeconfig"};
}

informer_actor spawn_informer(caf::actor_system& system, const api_access& access, model::resource kind,
                              const change_sink& sink) {
  check_access(access);
  if (!is_watched(kind, access.decoding))
    return system.spawn(serve_nothing, kind, sink);
  return system.spawn(serve_informer, access, kind, sink);
}

} // namespace usher::actors
