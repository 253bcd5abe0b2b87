#pragma once

#include "usher/messages/internal/worker.hpp"
#include "usher/scheduling/engine/shard_protocol.hpp"

/// The messages that cross between processes, as bytes.
namespace usher::messages {

/// A digest of the sources that define those messages and the built-in plugins' notes, which the build
/// computes. Two processes talk only if theirs are equal.
extern const std::string_view protocol_version;

template <class Message>
concept portable =
  std::same_as<Message, scheduling::shard_request> || std::same_as<Message, scheduling::shard_reply> ||
  std::same_as<Message, hello> || std::same_as<Message, hello_reply> || std::same_as<Message, worker_leaving>;

template <portable Message>
std::string to_bytes(const Message& message);

/// False if the bytes are not such a message.
template <portable Message>
[[nodiscard]] bool from_bytes(std::string_view bytes, Message& message);

} // namespace usher::messages
