#include "usher/messages/internal/bytes.hpp"

namespace usher::messages {

template <portable Message>
std::string to_bytes(const Message& message) {
  return model::wire::encode(message);
}

template <portable Message>
bool from_bytes(std::string_view bytes, Message& message) {
  try {
    message = model::wire::decode<Message>(bytes);
    return true;
  } catch (const model::input_error&) {
    return false;
  }
}

template std::string to_bytes(const scheduling::shard_request&);
template std::string to_bytes(const scheduling::shard_reply&);
template std::string to_bytes(const hello&);
template std::string to_bytes(const hello_reply&);
template std::string to_bytes(const worker_leaving&);
template bool from_bytes(std::string_view, scheduling::shard_request&);
template bool from_bytes(std::string_view, scheduling::shard_reply&);
template bool from_bytes(std::string_view, hello&);
template bool from_bytes(std::string_view, hello_reply&);
template bool from_bytes(std::string_view, worker_leaving&);

} // namespace usher::messages
