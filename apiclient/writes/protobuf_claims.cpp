#include "usher/apiclient/writes/protobuf_claims.hpp"

#include "usher/apiclient/writes/amendments.hpp"
#include "usher/model/formats/protobuf_envelope.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace usher::apiclient {
namespace {

/// The numbers of the fields, by message.
namespace number {
constexpr unsigned metadata = 1, status = 3;        // ResourceClaim
constexpr unsigned version = 6, finalizers = 14;    // ObjectMeta
constexpr unsigned reserved_for = 2;                // ResourceClaimStatus
constexpr unsigned resource = 3, name = 4, uid = 5; // ResourceClaimConsumerReference
} // namespace number

/// A string or a message.
std::string encode(unsigned number, std::string_view content) {
  std::string bytes;
  protozero::pbf_writer{bytes}.add_bytes(number, content.data(), content.size());
  return bytes;
}

/// Replaces each string or message of that number by the bytes that `edit(content)` returns.
template <class Edit>
std::string rewrite(std::string_view message, unsigned number, Edit edit) {
  std::string out;
  try {
    protozero::pbf_reader from{message.data(), message.size()};
    for (const char* start = message.data(); from.next(); start = from.data().data()) {
      if (from.tag() == number && from.wire_type() == protozero::pbf_wire_type::length_delimited) {
        out += edit(from.get_string());
      } else {
        from.skip();
        out.append(start, from.data().data());
      }
    }
  } catch (const protozero::exception& error) {
    throw model::malformed_protobuf(error);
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
    return model::protobuf_field(consumer, number::uid) == uid ? "" : encode(number::reserved_for, consumer);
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
  read.accept = protobuf_type;
  return read;
}

request request_to_replace(const model::amend_object& what, std::string_view answer) {
  auto envelope = model::protobuf_envelope::open(answer);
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
  auto claim = rewrite_inside(envelope.message, number::metadata, edit_metadata);
  if (is_allocated)
    claim = rewrite_inside(claim, number::status, edit_status);
  envelope.message = claim;
  return {"PUT", request_to_read(what.base->key).path + (is_allocated ? "/status" : ""), envelope.to_bytes(),
          std::string{protobuf_type}};
}

} // namespace usher::apiclient
