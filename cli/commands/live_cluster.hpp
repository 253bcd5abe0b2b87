#pragma once

#include "usher/apiclient/client.hpp"
#include "usher/apiclient/watch/discovery.hpp"
#include "usher/cli/commands/progress_bar.hpp"
#include "usher/cli/flags/options.hpp"
#include "usher/explain/manifests/files.hpp"
#include "usher/explain/manifests/schema.hpp"

namespace usher::cli {

/// The user may not list the nodes, or the pods of all namespaces.
class list_forbidden : public model::input_error {
public:
  using input_error::input_error;
};

/// The cluster that kubectl would talk to. It only ever sends GET. Failures are input_errors, of
/// which `list_forbidden` is one.
class live_cluster {
public:
  /// Whether there is a kubeconfig to be found.
  static bool is_configured(const options& given);

  live_cluster(const options& given, const model::logger& log);

  std::string address() const { return address_; }
  /// The context's.
  const std::string& home() const { return home_; }
  config::kube_version version();
  enum class patience : std::uint8_t {
    full,  ///< A request that is turned away for the moment is sent a few more times.
    brief, ///< For an add-on that the answer can do without, such as a metrics server. Those stay down for
           ///< long.
  };

  apiclient::response get(const std::string& target, patience waiting = patience::full);

  /// It is asked about a kind when that kind's turn comes. Nodes and pods are first.
  using kind_filter = std::function<bool(const model::read_kind&)>;

  /// Which of them are listed: the members of gangs that have succeeded, and perhaps those with no owner.
  enum class finished_pods : std::uint8_t { of_gangs, also_unowned };

  /// Every object of the `read_kind`s that are wanted and of the `custom` kinds, but only some of the
  /// finished pods. A kind that may not be listed, other than nodes and pods, gets a caveat. So does an
  /// optional custom kind whose list fails. Returns the custom kinds of which either is true.
  std::vector<const model::declared_kind*> list(const kind_filter& is_wanted, finished_pods wanted,
                                                std::span<const model::declared_kind> custom,
                                                const model::file_listener& listener, progress_bar& progress);

  /// For kinds of one API that nothing needs. If one cannot be listed, there is a warning, and the rest are
  /// left.
  void list_if_possible(std::span<const model::declared_kind> kinds,
                        const model::document_handler& on_document, progress_bar& progress);

private:
  using item_handler = std::function<void(const model::field&)>;

  apiclient::discovery::finding look_up(const std::string& collection, int refusal);
  /// Empty unless the server has the kind under another version than `kind.names` says.
  std::string other_version_of(const model::declared_kind& kind);
  /// Returns `served` once it has passed on every object.
  apiclient::discovery::finding list(const model::read_kind& kind, const std::string& selectors,
                                     const item_handler& on_item, progress_bar& progress, patience waiting);

  model::logger log_;
  config::kube_version version_; ///< Once it has been asked for.
  std::string address_;
  std::string home_;
  std::unique_ptr<apiclient::client> client_;
};

/// On the nodes of a snapshot: the release of the server that it came from, such as `1.34`.
inline constexpr std::string_view version_annotation = "usher/kubernetes-version";

} // namespace usher::cli
