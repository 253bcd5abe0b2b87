#pragma once

#include "usher/apiclient/watch/collection_reader.hpp"
#include "usher/apiclient/watch/discovery.hpp"
#include "usher/apiclient/watch/page_size.hpp"
#include "usher/apiclient/watch/version_search.hpp"
#include "usher/model/base/logger.hpp"

#include <random>

namespace usher::apiclient {

struct collection {
  std::string path;
  std::string field_selector;
  /// If the server does not serve it at first, it counts as empty until it does.
  bool is_optional = false;
  model::name_set read_whole; ///< An object's managedFields are read only if its text has one of these.
  std::string label_selector;
  /// The path of a resource that most clusters lack. While the server does not have that, or has never
  /// allowed the list, the collection counts as empty. Nothing waits for a list that fails.
  std::string add_on;
  /// Once it has been listed, nothing waits for another list that fails.
  bool may_lag = false;
  /// A list of one key of it. Without it, a quiet watch is taken on trust.
  std::string probe;
  /// No pod is scheduled well without it, so it is probed and retried sooner.
  bool is_vital = false;
  /// If set, it is never watched, and is listed again after this pause. No request names a resourceVersion.
  std::optional<model::duration> poll_interval;
  /// If set, and the server lacks the version in `path` or ceases to serve it, any other from this one on
  /// will do.
  std::string oldest_api_version;
  const model::shape* protobuf = nullptr; ///< Without it, JSON is asked for. It is for the version in `path`.
  bool streams_lists = false;             ///< Whether a watch is first asked to begin with every object.
  /// Whether the reader can wait while `list_watch::lags`. A large first list that has to be consistent is
  /// then taken from the server's cache.
  bool can_wait_for_watch = false;
};

enum class freshness : std::uint8_t {
  cached,     ///< Cheap for the server, and may lag.
  consistent, ///< Shows every write that had succeeded before.
};

/// Lists a collection in pages, then watches it from the list's version, and lists again when that is too
/// old. It does no I/O and reads no clock: it says what to GET, and is given the answer piece by piece.
///
/// A server that has lost etcd goes on serving watches, which are merely quiet. So between two quiet watches
/// comes a *probe*: a consistent read on the same connection, which such a server cannot answer.
class list_watch {
public:
  /// `seed` varies the delays, so that clients do not return in step.
  list_watch(collection source, model::logger log, std::uint32_t seed);

  /// Abandons the exchange under way, so that the next one is a list.
  void start_afresh(freshness wanted);

  /// For a watch that may lack the last writes of another client. Without listing again, it `lags` until it
  /// has come to `version`, or if that is empty to what a probe finds. The listener's `list_postponed` says
  /// that `lags` can be relied on. Where that cannot be done, it starts afresh.
  void catch_up(std::string version, object_listener& listener);
  /// A watch learns of later versions only from a change to its own collection, so this may last while
  /// nothing is missing.
  bool lags() const { return !must_reach_.empty(); }
  const std::string& version() const { return version_; }

  /// Begins the next exchange.
  stream_request next_request(model::instant now);

  /// Returns nothing while it wants more of this answer. Otherwise the exchange is over, whether or not the
  /// answer is, and the next one is due after the delay that it returns.
  std::optional<model::duration> consume(const response& piece, object_listener& listener,
                                         model::instant now);

  /// When the watch was last shown to be current, or a list last got further than the tries before it.
  model::instant current_at() const { return current_at_.value_or(model::instant{}); }

private:
  enum class step : std::uint8_t { discover, find_version, list, probe, watch, catch_up };
  /// The ways of getting a list, in the order in which they are tried.
  enum class listing : std::uint8_t { stream, count, pages };

  std::string selected(std::initializer_list<std::pair<std::string_view, std::string_view>> query) const;
  bool is_probe_due(model::instant now) const;
  bool is_list_on_trial() const;

  std::optional<model::duration> read_page(const response& piece, object_listener& listener,
                                           model::instant now);
  std::optional<model::duration> read_stream(const response& piece, object_listener& listener,
                                             model::instant now);
  model::duration read_count(const response& whole);
  model::duration read_catch_up(const response& whole, object_listener& listener);
  std::optional<model::duration> read_watch(const response& piece, object_listener& listener,
                                            model::instant now);
  model::duration read_probe(const response& whole, model::instant now);
  model::duration read_discovery(const response& whole, object_listener& listener, model::instant now);
  model::duration read_version_search(const response& whole, object_listener& listener, model::instant now);
  model::duration read_refusal(const response& whole, object_listener& listener, model::instant now);

  void note_progress(model::instant now);
  model::duration finish_list(object_listener& listener, model::instant now);
  void choose_listing();
  model::duration give_up_on_stream(const list_failure& cause);
  void require_version(std::string version);
  model::duration begin_version_search();
  model::duration give_up_on_version(object_listener& listener, model::instant now);
  void move_to_version(const std::string& api_version, object_listener& listener);
  model::duration count_as_empty(object_listener& listener, model::instant now);
  model::duration retry_list(const list_failure& cause, object_listener& listener, model::instant now);
  model::duration retry_watch(const list_failure& cause, model::instant now);
  void warn_of_doubt(std::string_view cause, model::instant now);
  /// Counts a failure, and logs it. A costly one is one after which the server has much to do again.
  model::duration pause_after(const list_failure& cause, bool is_costly, model::instant now);

  collection source_;
  model::logger log_;
  std::minstd_rand random_;
  collection_reader reader_;
  discovery discovery_;
  std::optional<version_search> version_search_;

  step step_;
  std::string version_ = "0"; ///< The newest that we have seen. Empty asks for a consistent list.
  std::string must_reach_;
  std::optional<model::instant> current_at_;
  bool has_listed_ = false;
  bool is_absent_ = false;
  bool has_warned_of_absence_ = false;
  bool is_awaited_ = false;  ///< Scheduling waits for this list, so it is retried sooner.
  list_failure refusal_;     ///< What the discovery under way is about.
  bool is_in_doubt_ = false; ///< A probe or a watch has gone unanswered. A short watch follows, then a probe.
  bool wants_new_connection_ = false;

  // Of the list under way.
  listing listing_ = listing::pages;
  bool is_consistent_ = false;
  std::string next_page_;
  page_size page_size_;
  std::size_t listed_ = 0; ///< In the pages before this one.
  std::size_t most_listed_ = 0;
  bool has_list_hung_ = false;
  unsigned probes_before_list_ = 0; ///< How many more may fail before it is tried again all the same.

  unsigned failures_ = 0;        ///< Since an exchange last worked.
  unsigned costly_failures_ = 0; ///< Since a watch last worked.
  unsigned moves_ = 0;           ///< To another version of the API, likewise.
  model::instant next_warning_;

  // Of the exchange under way.
  model::instant started_at_;
  std::string body_; ///< Unless it is a page or a watch.
  bool has_begun_ = false;
};

} // namespace usher::apiclient
