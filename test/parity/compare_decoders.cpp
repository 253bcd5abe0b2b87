// compare_decoders KIND JSON PROTOBUF [KIND JSON PROTOBUF ...]
//
// Each pair of files holds one list as an API server has sent it. Prints `differs` for each object that the
// two forms decode to differently, and then `unseen` for each field with a number that no object has had.

#include "usher/model/decode.hpp"
#include "usher/model/decode/protobuf.hpp"
#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/protobuf_envelope.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <fstream>
#include <set>
#include <sstream>

namespace {

using namespace usher::model;

std::string contents_of(const char* path) {
  std::ostringstream bytes;
  bytes << std::ifstream{path, std::ios::binary}.rdbuf();
  return bytes.str();
}

/// Visits the fields with a number. It is told which of them `value` has.
template <class Visitor>
void walk(const shape& type, const field& value, Visitor& visit) {
  for (const auto& [name, is_read, inner, encoding] : type.by_number) {
    const auto own = encoding.number == 0 || name.empty() ? value : value[name];
    if (encoding.number != 0 && !name.empty())
      visit(fmt::format("{}.{}", type.name, name), static_cast<bool>(own));
    if (encoding.message == nullptr)
      continue;
    if (!own || encoding.form == shape::form::single)
      walk(*encoding.message, own, visit);
    else if (encoding.form == shape::form::list)
      std::ranges::for_each(own.items(), [&, &of = *encoding.message](auto& item) { walk(of, item, visit); });
    else
      std::ranges::for_each(own.members(),
                            [&, &of = *encoding.message](auto& entry) { walk(of, entry.second, visit); });
  }
}

bool decode_alike(resource kind, const field& a, const field& b) {
  return std::ranges::all_of(std::array{false, true}, [&](bool on) {
    auto kept = on ? extras::all_metadata() : extras{};
    kept.move_facts = on;
    const decode_options options{on, on, on, on, on, false, kept, on, on, on, on, on};
    if (kind == resource::pods)
      return decode_pod(a, options) == decode_pod(b, options);
    if (kind == resource::nodes)
      return decode_node(a, options.kept) == decode_node(b, options.kept);
    return decode_object(a, kind, options.kept) == decode_object(b, kind, options.kept);
  });
}

} // namespace

int main(int count, char** arguments) try {
  std::set<std::string> all, seen;
  auto note = [&](const std::string& name, bool is_there) { (is_there ? seen : all).insert(name); };
  json_parser json;
  protobuf_parser sent, made;
  for (int at = 1; at + 2 < count; at += 3) {
    const auto kind = resource_named("", arguments[at]).value();
    const auto& type = *protobuf_shape_of(kind);
    const auto items = json.parse(contents_of(arguments[at + 1]))["items"].items();
    std::size_t position = 0;
    protobuf_list_splitter{}.feed(contents_of(arguments[at + 2]), [&](std::string_view bytes) {
      const auto object = sent.parse(bytes, type);
      const auto& text = items.at(position++);
      walk(type, object, note);
      // The second test also covers the fields that only some decoders read, and the writing of protobuf.
      if (!decode_alike(kind, text, object) ||
          *made.parse(to_protobuf(text, type), type).json() != *object.json())
        fmt::print("differs {} from {}\n", serialize(*object.json()), serialize(*text.json()));
    });
    if (position != items.size())
      fmt::print("differs in length: {}\n", arguments[at]);
  }
  for (const auto& name : all)
    if (!seen.contains(name))
      fmt::print("unseen {}\n", name);
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
