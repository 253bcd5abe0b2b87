#include "usher/messages/shard.hpp"

namespace usher::messages {
namespace {

template <class Message>
bool decode_into(std::string_view bytes, Message& message) {
  try {
    message = model::wire::decode<Message>(bytes);
    return true;
  } catch (const model::input_error&) {
    return false;
  }
}

} // namespace

std::string to_bytes(const shard_request& message) {
  return model::wire::encode(message);
}

std::string to_bytes(const shard_reply& message) {
  return model::wire::encode(message);
}

bool from_bytes(std::string_view bytes, shard_request& message) {
  return decode_into(bytes, message);
}

bool from_bytes(std::string_view bytes, shard_reply& message) {
  return decode_into(bytes, message);
}

} // namespace usher::messages
