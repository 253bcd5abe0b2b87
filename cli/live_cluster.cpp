#include "usher/cli/live_cluster.hpp"

#include "usher/cli/flag.hpp"
#include "usher/insight/words.hpp"
#include "usher/model/input/schema.hpp"
#include "usher/model/json_parser.hpp"
#include "usher/model/list_splitter.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <filesystem>
#include <future>
#include <set>
#include <thread>

namespace usher::cli {

namespace {

using model::input_error;

constexpr std::size_t page_size = 500;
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

std::string path_of(const model::read_kind& kind, const std::string& selectors) {
  return fmt::format("/{}/{}/{}?{}", kind.api_version == "v1" ? "api" : "apis", kind.api_version, kind.plural,
                     selectors);
}

/// Chooses the pods of two lists: those that have not finished, and then the members of gangs that have
/// succeeded.
class pod_choice {
public:
  static std::string unfinished() {
    return "fieldSelector=" + apiclient::escape("status.phase!=Succeeded,status.phase!=Failed") + '&';
  }

  /// Empty if no PodGroup has been listed. No selector finds the members of a native one.
  std::string succeeded() const {
    const auto phase = "fieldSelector=" + apiclient::escape("status.phase=Succeeded") + '&';
    if (has_native_groups_)
      return phase;
    return has_groups_ ? phase + "labelSelector=" + apiclient::escape(model::pod_group_label) + '&' : "";
  }

  /// For every object that is listed. A member that succeeds between the two lists is taken once.
  bool takes(const model::read_kind& kind, const model::field& item) {
    const auto watched = model::resource_named(kind.api_version, kind.kind);
    has_groups_ |= watched == model::resource::coscheduling_groups;
    has_native_groups_ |= watched == model::resource::pod_groups;
    if (watched != model::resource::pods)
      return true;
    const auto metadata = item["metadata"];
    if (metadata["labels"][model::pod_group_label] || item["spec"]["schedulingGroup"])
      return members_.insert(metadata["namespace"].string() + '/' + metadata["name"].string()).second;
    return item["status"]["phase"].text() != "Succeeded";
  }

private:
  bool has_groups_ = false;
  bool has_native_groups_ = false;
  std::set<std::string> members_;
};

} // namespace

bool live_cluster::is_configured(const options& given) {
  return !kubeconfigs_of(given).empty();
}

live_cluster::live_cluster(const options& given, const model::logger& log) {
  auto [server, home] = context_of(given);
  address_ = server.authority();
  home_ = std::move(home);
  client_ = std::make_unique<apiclient::client>(
    std::move(server), apiclient::client_options{.user_agent = "usher/" USHER_VERSION, .log = log});
}

live_cluster::answer live_cluster::get(const std::string& target) {
  for (unsigned tries = 1;; ++tries) {
    const auto promise = std::make_shared<std::promise<answer>>();
    client_->send({.request = {"GET", target},
                   .lane = apiclient::lane::express,
                   .on_result =
                     [promise](auto result, auto body) {
                       promise->set_value({std::move(result), std::move(body)});
                     },
                   .limit = std::chrono::seconds{70}});
    auto got = promise->get_future().get();
    if (got.result.status != 429 || tries == most_tries)
      return got;
    std::this_thread::sleep_for(std::chrono::seconds{tries});
  }
}

config::kube_version live_cluster::version() {
  const auto [result, body] = get("/version");
  if (result.status == 403 || result.status == 404)
    return {};
  return model::within("the cluster at " + address_, [&, &result = result, &body = body] {
    if (!result.succeeded())
      throw input_error{result.message};
    return config::kube_version::of_server(model::json_parser{}.parse(body));
  });
}

void live_cluster::list(const model::file_listener& listener, progress_bar& progress) {
  model::json_parser parser;
  std::vector<std::string> forbidden;
  const model::provenance from{"the cluster at " + address_};
  pod_choice pods;
  const auto list_kind = [&](model::read_kind kind, const std::string& selectors) {
    if (const auto watched = model::resource_named(kind.api_version, kind.kind);
        watched && !names_of(*watched).older_api_version.empty() &&
        get(fmt::format("/apis/{}", kind.api_version)).body.find(kind.plural) == std::string::npos)
      kind.api_version = names_of(*watched).older_api_version;
    const bool is_needed = kind.kind == "Node" || kind.kind == "Pod";
    std::string token;
    for (std::size_t count = 0, size = page_size;;) {
      const auto [result, body] = get(fmt::format("{}limit={}{}", path_of(kind, selectors), size,
                                                  token.empty() ? "" : "&continue=" + token));
      if (!result.succeeded() && size > 1 &&
          result.message.find("larger than the limit") != std::string::npos) {
        size /= 4;
        continue;
      }
      if (result.status == 403 && !is_needed &&
          get(fmt::format("/{}/{}", kind.api_version == "v1" ? "api" : "apis", kind.api_version))
              .result.status != 404)
        forbidden.emplace_back(kind.plural);
      if ((result.status == 403 || result.status == 404) && !is_needed)
        break;
      if (!result.succeeded())
        throw input_error{fmt::format("{}: cannot list {}: {}", from.file, kind.plural, result.message)};
      model::list_splitter items;
      items.feed(body, [&](std::string_view text) {
        if (const auto item = parser.parse_whole(text); pods.takes(kind, item))
          listener.on_document({item, std::string{kind.kind}, from});
        ++count;
      });
      const auto metadata =
        model::within(from.file, [&] { return parser.parse(items.envelope()); })["metadata"];
      token = apiclient::escape(metadata["continue"].text());
      const auto remaining = static_cast<std::size_t>(metadata["remainingItemCount"].integer());
      progress.show("reading", count, remaining > 0 ? count + remaining : 0, kind.plural);
      if (count == 0 &&
          model::resource_named(kind.api_version, kind.kind) == model::resource::coscheduling_groups) {
        const auto definition = model::pod_group_definition_stub();
        listener.on_document({model::field{definition}, "CustomResourceDefinition", from});
      }
      if (token.empty())
        break;
    }
  };
  for (const auto& kind : model::all_read_kinds())
    list_kind(kind, kind.kind == "Pod" ? pod_choice::unfinished() : "");
  if (const auto selectors = pods.succeeded(); !selectors.empty())
    list_kind({"v1", "Pod", "pods"}, selectors);
  if (!forbidden.empty())
    listener.on_caveat(fmt::format("this user may not list {}, so the answer is as if there were none",
                                   insight::listed(forbidden, SIZE_MAX)));
}

} // namespace usher::cli
