#include "usher/model/decode/protobuf.hpp"

#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/protobuf_envelope.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/chrono.h>

#include <charconv>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace usher::model {

namespace json = boost::json;

namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;
using type = shape::type;

/// The numbers within the entry of a mapping, a Time, a Quantity and a RawExtension.
constexpr unsigned entry_key = 1, entry_value = 2, seconds_part = 1, nanos_part = 2, only_part = 1;

// -- Reading ------------------------------------------------------------------------------------------------

void read_message(std::string_view message, const shape& known, json::object& into);

std::string_view take_text(pbf_reader& from) {
  const auto view = from.get_view();
  return {view.data(), view.size()};
}

/// A field that has not the type which the schema gives it counts as unknown, as in any protobuf reader.
bool has_type(const pbf_reader& from, type wanted) {
  const bool is_number = wanted == type::integer || wanted == type::boolean;
  return from.wire_type() == (is_number ? pbf_wire_type::varint : pbf_wire_type::length_delimited);
}

void read_time(std::string_view message, json::value& into) {
  constexpr std::int64_t year_1 = -62'135'596'800, year_10000 = 253'402'300'800;
  std::int64_t seconds = 0;
  std::uint32_t nanos = 0;
  for (pbf_reader parts{message.data(), message.size()}; parts.next();) {
    if (parts.tag() == seconds_part && has_type(parts, type::integer))
      seconds = parts.get_int64();
    else if (parts.tag() == nanos_part && has_type(parts, type::integer))
      nanos = parts.get_uint32();
    else
      parts.skip();
  }
  if (message.empty())
    return;
  const auto at = fmt::gmtime(std::clamp(seconds, year_1, year_10000 - 1));
  auto text = fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", at.tm_year + 1900, at.tm_mon + 1, at.tm_mday,
                          at.tm_hour, at.tm_min, at.tm_sec);
  into = text += nanos == 0 ? "Z" : fmt::format(".{:06}Z", nanos / 1000 % 1'000'000);
}

void read_json(std::string_view text, json::value& into) {
  constexpr std::size_t levels_around = 8;
  json::error_code unreadable; // The value is then null, and the rest of the object is still of use.
  into = json::parse(text, unreadable, into.storage(),
                     {.max_depth = max_nesting - levels_around, .allow_invalid_utf8 = true});
}

void read_value(pbf_reader& from, const shape::encoding& field, json::value& into) {
  switch (field.type) {
  case type::text:
    into = take_text(from);
    break;
  case type::integer:
    into = from.get_int64();
    break;
  case type::boolean:
    into = from.get_uint64() != 0;
    break;
  case type::time:
    read_time(take_text(from), into);
    break;
  case type::amount:
    into = protobuf_field(take_text(from), only_part);
    break;
  case type::json:
    read_json(protobuf_field(take_text(from), only_part), into);
    break;
  case type::message:
    read_message(take_text(from), *field.message,
                 into.is_object() ? into.get_object() : into.emplace_object());
    break;
  }
}

void read_entry(std::string_view entry, const shape::encoding& field, json::object& into) {
  auto& value = into[protobuf_field(entry, entry_key)];
  for (pbf_reader parts{entry.data(), entry.size()}; parts.next(entry_value);)
    has_type(parts, field.type) ? read_value(parts, field, value) : parts.skip();
}

/// Go writes every field that is no pointer, whereas JSON leaves out those that are empty.
bool is_left_out(const pbf_reader& from, const shape::encoding& field) {
  return field.form == shape::form::single && !field.keeps_zero && field.type != type::message &&
         from.data().size() > 0 && from.data().data()[0] == 0;
}

void read_message(std::string_view message, const shape& known, json::object& into) {
  constexpr std::size_t usual_size = 10;
  into.reserve(std::min({known.members.size(), message.size() / 4, usual_size}));
  for (pbf_reader from{message.data(), message.size()}; from.next();) {
    const auto* member = from.tag() < known.by_number.size() ? &known.by_number[from.tag()] : nullptr;
    if (member == nullptr || member->protobuf.number == 0) {
      from.skip();
      continue;
    }
    const auto& field = member->protobuf;
    const bool is_mapping = field.form == shape::form::mapping;
    if (!has_type(from, is_mapping ? type::message : field.type) || is_left_out(from, field))
      from.skip();
    else if (member->name.empty())
      read_message(take_text(from), *field.message, into);
    else if (auto& value = into[member->name]; is_mapping)
      read_entry(take_text(from), field, value.is_object() ? value.get_object() : value.emplace_object());
    else if (field.form == shape::form::list)
      read_value(from, field,
                 (value.is_array() ? value.get_array() : value.emplace_array()).emplace_back(nullptr));
    else
      read_value(from, field, value);
  }
}

// -- Writing ------------------------------------------------------------------------------------------------

std::string time_message(const field& time) {
  const auto text = time.text();
  std::int32_t micros = 0;
  if (const auto point = text.find('.'); point != text.npos)
    std::from_chars(&text[point + 1], text.data() + text.size(), micros);
  std::string message;
  pbf_writer parts{message};
  parts.add_int64(seconds_part, time.unix_time());
  parts.add_int32(nanos_part, micros % 1'000'000 * 1000);
  return message;
}

void write_value(const field& value, const shape::encoding& field, unsigned number, pbf_writer& into) {
  switch (field.type) {
  case type::text:
    into.add_string(number, value.text().data(), value.text().size());
    break;
  case type::integer:
    into.add_int64(number, value.integer());
    break;
  case type::boolean:
    into.add_bool(number, value.boolean());
    break;
  case type::time:
    into.add_message(number, value ? time_message(value) : "");
    break;
  case type::amount:
  case type::json:
    pbf_writer{into, number}.add_string(only_part,
                                        value && (field.type == type::json || !value.json()->is_string())
                                          ? json::serialize(*value.json())
                                          : value.string());
    break;
  case type::message:
    into.add_message(number, to_protobuf(value, *field.message));
    break;
  }
}

} // namespace

const shape* protobuf_shape_of(resource kind) {
  const bool has_numbers = kind < resource::device_taint_rules || is_finished_member(kind);
  return has_numbers ? &shape_named(names_of(kind).kind) : nullptr;
}

struct protobuf_parser::workspace {
  std::array<unsigned char, 64 << 10> buffer;
  std::optional<json::monotonic_resource> memory;
  std::optional<json::value> document;
};

protobuf_parser::protobuf_parser() : workspace_(std::make_unique_for_overwrite<workspace>()) {}

protobuf_parser::~protobuf_parser() = default;

field protobuf_parser::parse(std::string_view message, const shape& type) {
  auto& [buffer, memory, document] = *workspace_;
  document.reset();
  document.emplace(json::object_kind, &memory.emplace(buffer.data(), buffer.size()));
  try {
    read_message(message, type, document->get_object());
  } catch (const protozero::exception& error) {
    throw malformed_protobuf(error);
  }
  return field{*document};
}

std::string to_protobuf(const field& object, const shape& type) {
  std::string message;
  pbf_writer into{message};
  for (const auto& each : type.by_number) {
    const auto& field = each.protobuf;
    const auto value = field.number == 0 || each.name.empty() ? object : object[each.name];
    if (field.number == 0 || !value)
      continue;
    if (field.form == shape::form::single) {
      write_value(value, field, field.number, into);
    } else if (field.form == shape::form::list) {
      for (const auto& item : value.items())
        write_value(item, field, field.number, into);
    } else {
      for (const auto& [key, item] : value.members()) {
        pbf_writer entry{into, field.number};
        entry.add_string(entry_key, key.data(), key.size());
        write_value(item, field, entry_value, entry);
      }
    }
  }
  return message;
}

} // namespace usher::model
