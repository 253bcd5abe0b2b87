#include "usher/cli/commands/live_cluster.hpp"

#include "usher/apiclient/watch/page_size.hpp"
#include "usher/apiclient/watch/version_search.hpp"
#include "usher/cli/flags/flag.hpp"
#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/list_splitter.hpp"
#include "usher/model/words.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <filesystem>
#include <future>
#include <map>
#include <set>
#include <thread>

namespace usher::cli {

namespace {

using finding = apiclient::discovery::finding;
using model::input_error;

constexpr unsigned most_tries = 5;

/// Those that exist, unless the flag names one.
std::vector<std::string> kubeconfigs_of(const options& given) {
  if (!given.kubeconfig.empty())
    return {given.kubeconfig};
  const char* listed = std::getenv("KUBECONFIG");
  const char* home = std::getenv("HOME");
  auto paths = listed != nullptr && *listed != '\0' ? split(listed, ':')
               : home != nullptr                    ? std::vector{std::string{home} + "/.kube/config"}
                                                    : std::vector<std::string>{};
  std::erase_if(paths, [](const auto& path) {
    std::error_code unknown;
    return !std::filesystem::exists(path, unknown) && !unknown;
  });
  return paths;
}

apiclient::kubectl_context context_of(const options& given) {
  if (const auto paths = kubeconfigs_of(given); !paths.empty())
    return apiclient::load_kubeconfigs(paths, given.context);
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr || !given.context.empty())
    throw input_error{
      "there is no kubeconfig at $KUBECONFIG or ~/.kube/config; give --kubeconfig, or files with -f"};
  return {apiclient::load_service_account(host, port)};
}

void impersonate(apiclient::endpoint& server, const options& given) {
  if (!given.impersonated_user.empty())
    model::within("--as, --as-group or --as-uid", [&] {
      server.impersonate(given.impersonated_user, given.impersonated_groups, given.impersonated_uid);
    });
  else if (!given.impersonated_groups.empty() || !given.impersonated_uid.empty())
    throw input_error{"--as-group and --as-uid need a user; give --as"};
}

[[noreturn]] void fail_to_list(const std::string& place, std::string_view plural,
                               const apiclient::response& answer) {
  const auto message = fmt::format("{}: cannot list {}: {}", place, plural, answer.problem());
  if (answer.status == 403 && (plural == "nodes" || plural == "pods"))
    throw list_forbidden{message};
  throw input_error{message};
}

void pause_after(unsigned tries) {
  std::this_thread::sleep_for(std::chrono::seconds{tries});
}

bool is_refusal(const apiclient::response& answer) {
  return answer.status == 403 || answer.status == 404;
}

/// It broke off, outgrew the limit on an answer, or outlasted the server's time-out.
bool may_be_too_large(const apiclient::response& page) {
  return (page.status == 0 && page.sent) || page.status == 500 || page.status == 504;
}

model::document in_version(std::string_view api_version, const model::document& source) {
  auto versioned = source.copy();
  versioned.as_object()["apiVersion"] = api_version;
  return source.with(std::move(versioned));
}

/// Chooses the pods of two lists: those that have not finished, and then the few finished ones that count. A
/// member of a gang counts towards its minimum if it has succeeded. A pod with no owner may be applied again,
/// and does not run a second time.
class pod_choice {
public:
  explicit pod_choice(bool wants_unowned) : wants_unowned_(wants_unowned) {}

  static std::string unfinished() { return in_phases("status.phase!=Succeeded,status.phase!=Failed"); }

  /// Empty if none can count. No selector finds pods with no owner, or the members of a native PodGroup
  /// or one of Volcano's.
  std::string finished() const {
    if (wants_unowned_)
      return in_phases("status.phase!=Pending,status.phase!=Running,status.phase!=Unknown");
    auto phase = in_phases("status.phase=Succeeded");
    if (has(model::resource::pod_groups) || has(model::resource::volcano_groups))
      return phase;
    return has(model::resource::coscheduling_groups)
             ? phase + "labelSelector=" + apiclient::escape(model::pod_group_label) + '&'
             : "";
  }

  /// For every object that is listed. A pod that finishes between the two lists is taken once.
  bool takes(const model::read_kind& kind, const model::field& item) {
    const auto watched = model::resource_named(kind.api_version, kind.kind);
    if (watched)
      seen_.set(*watched);
    if (watched != model::resource::pods)
      return true;
    const auto metadata = item["metadata"];
    const auto phase = item["status"]["phase"].text();
    const bool is_member = metadata["labels"][model::pod_group_label] || item["spec"]["schedulingGroup"] ||
                           metadata["annotations"][model::volcano_group_annotation];
    if ((is_member && phase != "Failed") || (wants_unowned_ && !metadata["ownerReferences"]))
      return taken_.insert(metadata["namespace"].string() + '/' + metadata["name"].string()).second;
    return phase != "Succeeded" && phase != "Failed";
  }

  bool has(model::resource kind) const { return seen_.contains(kind); }

private:
  static std::string in_phases(std::string_view selector) {
    return "fieldSelector=" + apiclient::escape(selector) + '&';
  }

  bool wants_unowned_;
  model::resource_set seen_;
  std::set<std::string> taken_;
};

} // namespace

bool live_cluster::is_configured(const options& given) {
  return !kubeconfigs_of(given).empty();
}

live_cluster::live_cluster(const options& given, const model::logger& log) : log_(log) {
  auto [server, home] = context_of(given);
  impersonate(server, given);
  address_ = server.authority();
  home_ = std::move(home);
  client_ = std::make_unique<apiclient::client>(
    std::move(server), apiclient::client_options{.user_agent = "usher/" USHER_VERSION, .log = log});
}

apiclient::response live_cluster::get(const std::string& target, patience waiting) {
  const std::chrono::seconds limit{waiting == patience::full ? 70 : 20};
  for (unsigned tries = 1;; ++tries) {
    const auto promise = std::make_shared<std::promise<apiclient::response>>();
    const auto on_result = [promise](const model::write_result& result, std::string body) {
      promise->set_value({.status = result.status,
                          .body = std::move(body),
                          .error = result.status == 0 ? result.message : "",
                          .sent = result.status != 0 || result.unknown});
    };
    client_->send({{"GET", target}, apiclient::lane::express, on_result, {}, limit});
    auto got = promise->get_future().get();
    const bool is_down = (got.status == 502 || got.status == 503) && waiting == patience::full;
    if ((got.status != 429 && !is_down) || tries == most_tries)
      return got;
    pause_after(tries);
  }
}

config::kube_version live_cluster::version() {
  const auto place = "the cluster at " + address_;
  auto answer = get("/version");
  // A server that is starting, or a gateway with no server, refuses the pods too.
  for (unsigned tries = 1; is_refusal(answer); ++tries) {
    const auto pods = get(apiclient::least_list);
    if (answer = get("/version"); is_refusal(answer) && pods.ok())
      return {};
    if (is_refusal(answer) && tries == most_tries)
      fail_to_list(place, "pods", pods);
    if (is_refusal(answer))
      pause_after(1);
  }
  return model::within(place, [&] {
    if (!answer.ok())
      throw input_error{answer.problem()};
    const auto minor = config::kube_version::minor_of_server(model::json_parser{}.parse(answer.body));
    if (minor > config::kube_version::newest)
      log_.warning("{}", config::newer_server_warning(minor));
    return version_ = config::kube_version::nearest_to(minor);
  });
}

/// The nodes have been listed by now, so the server has read its roles, and a 403 needs no second look.
finding live_cluster::look_up(const std::string& collection, int refusal) {
  apiclient::discovery check{collection};
  for (check.begin(refusal, false); check.target() != apiclient::least_list;)
    if (const auto found = check.consume(get(check.target()), {}))
      return *found;
  return refusal == 403 ? finding::forbidden : finding::unserved;
}

std::string live_cluster::other_version_of(const model::declared_kind& kind) {
  if (kind.oldest_api_version.empty())
    return {};
  for (apiclient::version_search search{apiclient::collection_path(kind.names), kind.oldest_api_version};;) {
    const auto answer = get(search.target());
    const auto found = search.consume(answer);
    if (found && !found->is_clear)
      fail_to_list("the cluster at " + address_, kind.names.plural, answer);
    if (found)
      return found->api_version;
  }
}

finding live_cluster::list(const model::read_kind& kind, const std::string& selectors,
                           const item_handler& on_item, progress_bar& progress, patience waiting) {
  const auto place = "the cluster at " + address_;
  const auto path =
    fmt::format("/{}/{}/{}", kind.api_version == "v1" ? "api" : "apis", kind.api_version, kind.plural);
  const bool is_needed = kind.kind == "Node" || kind.kind == "Pod";
  model::json_parser parser;
  apiclient::page_size size;
  std::string token;
  std::size_t count = 0;
  for (unsigned tries = 1;; ++tries) {
    const auto began_at = std::chrono::steady_clock::now();
    const auto page = get(fmt::format("{}?{}limit={}{}", path, selectors, size.current(),
                                      token.empty() ? "" : "&continue=" + token),
                          waiting);
    if (waiting == patience::full && may_be_too_large(page) && size.shrink())
      continue;
    if (is_refusal(page) && !is_needed && token.empty())
      if (const auto found = look_up(path, page.status);
          found == finding::unserved || found == finding::forbidden)
        return found;
    if (!page.ok() && (page.status != 404 || tries >= most_tries))
      fail_to_list(place, kind.plural, page);
    if (!page.ok()) {
      pause_after(tries);
      continue;
    }
    tries = 0;
    size.arrived(page.body.size(), std::chrono::steady_clock::now() - began_at);
    model::list_splitter items;
    items.feed(page.body, [&](std::string_view text) {
      on_item(parser.parse_whole(text));
      ++count;
    });
    const auto metadata = model::within(place, [&] { return parser.parse(items.envelope()); })["metadata"];
    token = apiclient::escape(metadata["continue"].text());
    const auto remaining = static_cast<std::size_t>(metadata["remainingItemCount"].integer());
    progress.show("reading", count, remaining > 0 ? count + remaining : 0, kind.plural);
    if (token.empty())
      return finding::served;
  }
}

void live_cluster::list_if_possible(std::span<const model::declared_kind> kinds,
                                    const model::document_handler& on_document, progress_bar& progress) {
  const model::provenance from{"the cluster at " + address_};
  for (const auto& kind : kinds) {
    const auto& names = kind.names;
    std::vector<model::document> items;
    const auto keep = [&](const model::field& item) {
      items.push_back(model::document{item, std::string{names.kind}, from}.kept());
    };
    try {
      list({names.api_version, names.kind, names.plural}, "", keep, progress, patience::brief);
    } catch (const input_error& error) {
      log_.warning("{}; so {} is left out", error.what(), kind.full_name());
      return;
    }
    std::ranges::for_each(items, on_document);
  }
}

std::vector<const model::declared_kind*> live_cluster::list(const kind_filter& is_wanted,
                                                            finished_pods wanted,
                                                            std::span<const model::declared_kind> custom,
                                                            const model::file_listener& listener,
                                                            progress_bar& progress) {
  const model::provenance from{"the cluster at " + address_};
  pod_choice pods{wanted == finished_pods::also_unowned};
  const auto read_as = [&](std::string_view version, const model::read_kind& kind,
                           const std::string& selectors, patience waiting = patience::full) {
    const auto on_item = [&](const model::field& item) {
      if (!pods.takes(kind, item))
        return;
      const model::document source{item, std::string{kind.kind}, from};
      // The items of a list name no version, and are then taken to be of the usual one.
      version == kind.api_version ? listener.on_document(source)
                                  : listener.on_document(in_version(version, source));
    };
    return list({version, kind.kind, kind.plural}, selectors, on_item, progress, waiting);
  };
  std::vector<std::string> forbidden;
  std::map<std::pair<std::string_view, std::string_view>, finding>
    findings; // Several kinds may share an API.
  for (const auto& kind : model::all_read_kinds()) {
    if (!is_wanted(kind))
      continue;
    const auto watched = model::resource_named(kind.api_version, kind.kind);
    const auto version = watched ? model::api_version_in(version_.minor, *watched) : kind.api_version;
    auto found = read_as(version, kind, kind.kind == "Pod" ? pod_choice::unfinished() : "");
    findings[{version, kind.plural}] = found;
    if (found == finding::unserved && watched)
      if (const auto other = other_version_of(model::declare_for_release(version_.minor, *watched));
          !other.empty())
        found = read_as(other, kind, "");
    if (found == finding::forbidden)
      forbidden.emplace_back(kind.plural);
    if (found == finding::served && watched && is_pod_group(*watched) &&
        watched != model::resource::pod_groups && !pods.has(*watched)) {
      const auto definition = model::pod_group_definition_stub(*watched);
      listener.on_document({model::field{definition}, "CustomResourceDefinition", from});
    }
  }
  std::vector<const model::declared_kind*> unlisted;
  std::set<std::string_view> failed_apis;
  for (const auto& kind : custom) {
    const auto& names = kind.names;
    const auto [entry, is_new] = findings.try_emplace({names.api_version, names.plural}, finding::unclear);
    auto& found = entry->second;
    const bool is_brief = kind.options.need == model::presence::optional && kind.options.poll_interval;
    try {
      if (is_new && !(is_brief && failed_apis.contains(names.api_version)))
        found = read_as(names.api_version, {names.api_version, names.kind, names.plural}, "",
                        is_brief ? patience::brief : patience::full);
    } catch (const input_error& error) {
      if (kind.options.need != model::presence::optional)
        throw;
      failed_apis.insert(names.api_version);
      listener.on_caveat(fmt::format("{}; the answer is as if there were none", error.what()));
    }
    if (is_new && found == finding::forbidden)
      forbidden.push_back(kind.full_name());
    if (found == finding::unserved && kind.options.need == model::presence::required)
      listener.on_caveat(
        fmt::format("the cluster does not serve {}, without which a scheduler with these plugins "
                    "schedules nothing; the answer is as if there were none",
                    kind.full_name()));
    if (found == finding::forbidden || found == finding::unclear)
      unlisted.push_back(&kind);
  }
  if (const auto selectors = pods.finished(); !selectors.empty())
    read_as("v1", {"v1", "Pod", "pods"}, selectors);
  if (!forbidden.empty())
    listener.on_caveat(fmt::format("this user may not list {}, so the answer is as if there were none",
                                   model::listed(forbidden, SIZE_MAX)));
  return unlisted;
}

} // namespace usher::cli
