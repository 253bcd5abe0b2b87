#pragma once

#include "usher/model/base/input_error.hpp"

#include <functional>
#include <string>

/// What Kubernetes puts around an object or a list in protobuf: four magic bytes, and a message with the kind
/// and the object's own bytes.
namespace usher::model {

inline constexpr std::string_view protobuf_magic{"k8s\0", 4};

input_error malformed_protobuf(const std::exception& cause);

/// The last string or message of that number, or nothing. Throws an input_error.
std::string_view protobuf_field(std::string_view message, unsigned number);

struct protobuf_envelope {
  std::string_view api_version;
  std::string_view kind;
  std::string_view message;

  /// It borrows the bytes. Throws an input_error.
  static protobuf_envelope open(std::string_view bytes);
  std::string to_bytes() const;
};

/// Cuts a list into its items and its metadata as the bytes arrive, so that a list of any length is read in
/// the memory of one item.
class protobuf_list_splitter {
public:
  /// Throws an input_error if the list is malformed, or a part is too large.
  void feed(std::string_view bytes, const std::function<void(std::string_view)>& on_item);
  bool finished() const { return place_ == place::after_list && carried_.empty(); }
  /// The list's message without its items.
  const std::string& rest() const { return rest_; }

private:
  enum class place : std::uint8_t { before_magic, before_list, in_list, after_list };

  /// Returns how many bytes it has taken, which is 0 if it needs more.
  std::size_t take_part(std::string_view bytes, const std::function<void(std::string_view)>& on_item);

  place place_ = place::before_magic;
  std::uint64_t left_in_list_ = 0;
  std::string carried_; ///< The start of a part.
  std::string rest_;
};

} // namespace usher::model
