#pragma once

#include "usher/model/write.hpp"

namespace usher::apiclient {

using request = model::api_call;

inline constexpr std::string_view json_type = "application/json";
inline constexpr std::string_view protobuf_type = "application/vnd.kubernetes.protobuf";
/// As a request's `accept`, it becomes `json_type` unless the client `wants_protobuf`.
inline constexpr std::string_view protobuf_or_json = "application/vnd.kubernetes.protobuf, application/json";

/// A GET whose answer is read as it arrives.
struct stream_request {
  std::string target;
  model::duration silence_limit{}; ///< It fails if the server says nothing for so long.
  bool is_watch = false;           ///< Then nothing is lost if it is cut.
  bool wants_new_connection = false;
  std::string_view accept = json_type;
};

/// An answer, or for a stream the part of it that has arrived since the last one.
struct response {
  int status = 0; ///< 0 until the head has arrived.
  std::optional<std::chrono::seconds> retry_after;
  std::string body; ///< Of a 307 or a 308, its Location.
  bool finished = false;
  std::string error;     ///< Set if the exchange broke off, which also finishes it.
  bool sent = false;     ///< Whether any of the request may have reached the server.
  bool withheld = false; ///< The sender thought better of it.
  bool timed_out = false;
  bool is_protobuf = false;

  bool ok() const { return error.empty() && status >= 200 && status < 300; }
  /// For a write that failed: whether it may have been applied all the same, or may yet be.
  bool leaves_doubt() const;

  /// Whether the body is a Status, which an API server writes and a gateway does not.
  bool has_status_object() const;
  /// The error, or the message of the Status in the body, or the status code.
  std::string problem() const;
};

inline constexpr auto strategic_merge = "application/strategic-merge-patch+json";

/// Such as `/apis/apps/v1/replicasets`, or the same in one namespace.
std::string collection_path(model::resource kind, std::string_view namespace_name = {});
std::string collection_path(const model::resource_names& names, std::string_view namespace_name = {});

/// Percent-encodes a path segment or a query value.
std::string escape(std::string_view text);

} // namespace usher::apiclient
