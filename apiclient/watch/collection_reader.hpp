#pragma once

#include "usher/apiclient/http/http.hpp"
#include "usher/model/decode/protobuf.hpp"
#include "usher/model/extras.hpp"
#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/list_splitter.hpp"
#include "usher/model/formats/protobuf_envelope.hpp"

namespace usher::apiclient {

/// Receives one collection's objects. A field is valid only during the call.
class object_listener {
public:
  virtual ~object_listener() = default;
  /// What is stored between these two is the whole collection. A list that fails may start again.
  virtual void list_started() = 0;
  virtual void list_finished() = 0;
  virtual void stored(const model::field& object) = 0;
  virtual void deleted(const model::field& object) = 0;
  /// An item or event that cannot even be parsed.
  virtual void garbled(std::string_view problem) = 0;
  /// The list under way is empty because it cannot be had.
  virtual void unserved() {}
  /// Follows that, if the cause is a lack of rights.
  virtual void forbidden() {}
  /// What follows is in another version of the API, such as `apps/v1`. The items of a list do not say so.
  virtual void served_as(std::string_view /*api_version*/) {}
  /// A list has failed, and nothing is to wait for the next try. What is known of the collection stands.
  virtual void list_postponed() {}
};

/// Why an exchange failed. The status is 0 if the connection did.
struct list_failure {
  int status = 0;
  std::string problem;
  model::duration retry_after{};
};

/// Turns the bytes of one page or one watch, as they arrive, into calls of a listener.
class collection_reader {
public:
  /// An object's managedFields are read only if its text has one of the words in `read_whole`. Unless
  /// `needs_version`, a list may lack a resourceVersion. Without a shape, it reads only JSON.
  collection_reader(model::name_set read_whole, bool needs_version, const model::shape* protobuf)
    : read_whole_(std::move(read_whole)), needs_version_(needs_version), shape_(protobuf) {}

  /// Forgets the answer before.
  void begin();
  std::optional<list_failure> read_page(const response& piece, object_listener& listener);
  std::optional<list_failure> read_watch(const response& piece, object_listener& listener);
  /// For a watch that begins with the whole collection. It reads nothing beyond that.
  std::optional<list_failure> read_initial_events(const response& piece, object_listener& listener);

  bool has_initial_events() const { return initial_events_ == initial_events::complete; }

  /// Of a page once it is whole, or of the last event or bookmark of a watch.
  const std::string& version() const { return version_; }
  /// Empty after the last page.
  const std::string& next_page() const { return next_page_; }
  /// How many items or events there have been, other than bookmarks.
  std::size_t objects() const { return objects_; }
  std::size_t bytes() const { return bytes_; }

private:
  enum class initial_events : std::uint8_t { unwanted, awaited, complete };

  bool is_protobuf(const response& piece) const { return piece.is_protobuf && shape_ != nullptr; }
  model::field parse(std::string_view text);
  void read_item(std::string_view bytes, bool is_protobuf, object_listener& listener);
  std::optional<list_failure> read_event(std::string_view bytes, bool is_protobuf, object_listener& listener);
  std::optional<list_failure> apply_event(std::string_view type, const model::field& object,
                                          object_listener& listener);

  model::name_set read_whole_;
  bool needs_version_;
  const model::shape* shape_;
  model::json_parser parser_;
  model::protobuf_parser protobuf_parser_;
  model::list_splitter splitter_;
  model::protobuf_list_splitter protobuf_splitter_;
  initial_events initial_events_ = initial_events::unwanted;
  std::string carried_; ///< The start of an event.
  std::string version_;
  std::string next_page_;
  std::size_t objects_ = 0;
  std::size_t bytes_ = 0;
};

} // namespace usher::apiclient
