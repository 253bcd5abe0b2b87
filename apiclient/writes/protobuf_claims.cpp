#include "usher/apiclient/writes/protobuf_claims.hpp"

#include "usher/apiclient/writes/amendments.hpp"
#include "usher/model/base/wire.hpp"

namespace usher::apiclient {
namespace {

using model::input_error;
using model::wire::take_bytes;

constexpr auto protobuf = "application/vnd.kubernetes.protobuf";
constexpr std::string_view magic{"k8s\0", 4};

/// The numbers of the fields, by message.
namespace number {
constexpr unsigned object = 2;                      // runtime.Unknown
constexpr unsigned metadata = 1, status = 3;        // ResourceClaim
constexpr unsigned version = 6, finalizers = 14;    // ObjectMeta
constexpr unsigned reserved_for = 2;                // ResourceClaimStatus
constexpr unsigned resource = 3, name = 4, uid = 5; // ResourceClaimConsumerReference
} // namespace number

enum wire_type : std::uint8_t { varint = 0, eight_bytes = 1, counted = 2, four_bytes = 5 };

std::uint64_t take_varint(std::string_view& in) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(take_bytes(in, 1).front());
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80)
      return value;
  }
  throw input_error{"a number in the message is too long"};
}

std::string encode_varint(std::uint64_t value) {
  std::string out;
  for (; value >= 0x80; value >>= 7)
    out += static_cast<char>(value | 0x80);
  return out += static_cast<char>(value);
}

/// A string or a message.
std::string encode(unsigned number, std::string_view content) {
  return (encode_varint(number << 3 | counted) + encode_varint(content.size())).append(content);
}

/// Replaces each string or message of that number by the bytes that `edit(content)` returns.
template <class Edit>
std::string rewrite(std::string_view message, unsigned number, Edit edit) {
  std::string out;
  while (!message.empty()) {
    const auto start = message;
    const auto tag = take_varint(message);
    const auto type = tag & 7;
    std::string_view content;
    if (type == varint)
      take_varint(message);
    else if (type == counted || type == eight_bytes || type == four_bytes)
      content = take_bytes(message, type == counted ? take_varint(message) : type == eight_bytes ? 8 : 4);
    else
      throw input_error{"the message has a field of an unknown type"};
    if (tag == (number << 3 | counted))
      out += edit(content);
    else
      out += start.substr(0, start.size() - message.size());
  }
  return out;
}

/// The same inside each message of that number.
template <class Edit>
std::string rewrite_inside(std::string_view message, unsigned number, Edit edit) {
  return rewrite(message, number, [&](std::string_view content) { return encode(number, edit(content)); });
}

std::string without_consumer(std::string_view status, std::string_view uid) {
  return rewrite(status, number::reserved_for, [&](std::string_view consumer) {
    bool is_it = false;
    rewrite(consumer, number::uid, [&](std::string_view found) {
      is_it = found == uid;
      return "";
    });
    return is_it ? "" : encode(number::reserved_for, consumer);
  });
}

} // namespace

bool needs_protobuf(const model::amend_object& what, const model::write_result& refusal) {
  if (refusal.status != 422 || refusal.message.find("immutable") == std::string::npos)
    return false;
  // A new allocation replaces no bytes, and the spec is not written with the status.
  const auto* claim = content_of<model::resource_claim>(what.base);
  return claim != nullptr && !std::holds_alternative<model::deallocate_devices>(what.change) &&
         (claim->allocation || !claim->has_finalizer);
}

request request_for_protobuf(const model::amend_object& what) {
  auto read = request_to_read(what.base->key);
  read.accept = protobuf;
  return read;
}

request request_to_replace(const model::amend_object& what, std::string_view answer) {
  if (take_bytes(answer, magic.size()) != magic)
    throw input_error{"the API server did not answer in protobuf"};
  const bool is_allocated = what.base->as<model::resource_claim>().allocation.has_value();
  const auto* reserving = std::get_if<model::reserve_devices>(&what.change);
  const auto edit_status = [&](std::string_view status) {
    if (reserving == nullptr)
      return without_consumer(status, std::get<model::unreserve_devices>(what.change).pod_uid);
    const auto& [name, uid] = reserving->pod;
    return without_consumer(status, uid) +
           encode(number::reserved_for,
                  encode(number::resource, "pods") + encode(number::name, name) + encode(number::uid, uid));
  };
  // A later value replaces an earlier one, or joins a list. So this is still a write to the base version.
  const auto edit_metadata = [&](std::string_view metadata) {
    return std::string{metadata} + encode(number::version, what.base->version) +
           (is_allocated ? "" : encode(number::finalizers, model::claim_finalizer));
  };
  const auto edit_claim = [&](std::string_view claim) {
    const auto stamped = rewrite_inside(claim, number::metadata, edit_metadata);
    return is_allocated ? rewrite_inside(stamped, number::status, edit_status) : stamped;
  };
  return {"PUT", request_to_read(what.base->key).path + (is_allocated ? "/status" : ""),
          std::string{magic} + rewrite_inside(answer, number::object, edit_claim), protobuf};
}

} // namespace usher::apiclient
