#pragma once

#include "usher/plugins/cel/syntax/node.hpp"

#include <map>

/// Protobuf's messages that stand for a plain value, such as `google.protobuf.Duration{seconds: 90}`.
namespace usher::cel {

using message_fields = std::map<std::string, node, std::less<>>;

/// Whether it is `google.protobuf.` and one more name.
bool names_a_message(const node& part);

/// The conversions that give the same value. Throws a source_error for another message, or an unknown field.
node call_for_message(const node& type, message_fields fields);

} // namespace usher::cel
