#include "usher/explain/manifests/block_yaml.hpp"
#include "usher/messages/internal/bytes.hpp"
#include "usher/model/decode/protobuf.hpp"
#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/list_splitter.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/model/lease.hpp"
#include "usher/model/manifests.hpp"
#include "usher/plugins/indexes/load/samples.hpp"
#include "usher/plugins/rebalancing/owners.hpp"
#include "usher/test/fuzz/targets.hpp"

namespace usher::fuzz {
namespace {

/// What bracket_matcher does, a byte at a time.
std::size_t plain_match(std::string_view text) {
  bool in_string = false, escaped = false;
  for (std::size_t at = 0, depth = 1; at < text.size(); ++at) {
    const char c = text[at];
    in_string ^= c == '"' && !escaped;
    escaped = c == '\\' && !escaped;
    depth += !in_string && (c == '{' || c == '[') ? 1 : 0;
    if (!in_string && (c == '}' || c == ']') && --depth == 0)
      return at + 1;
  }
  return text.size();
}

/// The items, then the envelope and what follows it. Nothing if the text is refused.
std::vector<std::string> split_list(const std::vector<std::string>& pieces) {
  model::list_splitter splitter;
  std::vector<std::string> parts;
  std::string rest;
  for (const auto& piece : pieces)
    if (!accepts([&] { rest += splitter.feed(piece, [&](auto item) { parts.emplace_back(item); }); }))
      return {};
  parts.insert(parts.end(), {splitter.envelope(), rest});
  return parts;
}

void read_pod(const model::field& object, const model::decode_options& options) {
  model::pod pod;
  if (!accepts([&] { pod = model::decode_pod(object, options); })) {
    if (accepts([&] { pod = model::salvage_pod(object, options, nullptr, "unreadable"); }))
      model::salvage_pod(object, options, &pod, "unreadable again");
    return;
  }
  const auto& request = pod.spec.uses.request;
  require(request.cpu >= 0 && request.memory >= 0, "no request is negative");
  require(model::salvage_pod(object, options, nullptr, "").spec.uses == pod.spec.uses,
          "a salvaged pod takes the room of the real one");
  require(model::wire::decode<model::pod>(model::wire::encode(pod)) == pod,
          "a pod crosses to a shard intact");
}

void read_object(const model::field& object, model::resource kind) {
  if (!accepts([&] { model::decode_object(object, kind); }))
    accepts([&] { model::salvage_object(object, kind, "unreadable"); });
}

template <class Message>
void read_message(std::string_view input) {
  Message message;
  if (!messages::from_bytes(input, message)) {
    // Few inputs have exactly the length of a message. Zeros complete one, whatever the structs' layout.
    const auto padded = std::string{input} + std::string(1024, '\0');
    std::string_view rest = padded;
    if (!accepts([&] { message = model::wire::take<Message>(rest); }))
      return;
  }
  const auto bytes = messages::to_bytes(message);
  require(messages::from_bytes(bytes, message) && messages::to_bytes(message) == bytes,
          "a message reads back as it was written");
  require(!messages::from_bytes(bytes.substr(0, bytes.size() - 1), message),
          "a message that is cut short is refused");
}

} // namespace

void scalars(std::string_view input) {
  const bool is_printable = std::ranges::all_of(input, [](unsigned char c) { return c >= ' '; });
  if (const auto amount = model::quantity::parse(input))
    require(model::quantity::parse(std::to_string(amount->milli()) + 'm')->milli() == amount->milli(),
            "a quantity reads back in thousandths");
  if (const auto span = model::parse_duration(input))
    require(model::parse_duration(model::format_duration(*span)) == span, "a duration reads back");
  if (const auto seconds = model::parse_time(input)) {
    require(is_printable, "a time has no control character");
    if (std::abs(*seconds) < 9'000'000'000) // The range of a timestamp.
      require(model::parse_time(model::format_time(model::timestamp{std::chrono::seconds{*seconds}})) ==
                seconds,
              "a time reads back");
  }
  if (const auto number = model::parse_integer(input))
    require(model::parse_integer(std::to_string(*number)) == number, "an integer reads back");
  if (model::is_label_value(input) && !input.empty())
    require(model::is_qualified_name(input), "a label's value could be a key");
  if (model::is_qualified_name(input) || model::parse_boolean(input))
    require(is_printable, "a word has no control character");
}

void yaml(std::string_view input) {
  static model::block_yaml_parser quick;
  if (const auto* value = quick.parse(input))
    require(accepts([&] {
              require(model::parse_yaml(std::string{input}) == std::vector(1, *value), "both parsers agree");
            }),
            "the quick parser takes only what is valid");
  accepts([&] { model::parse_document(std::string{input}); });
  accepts([&] {
    for (const auto& document : model::parse_yaml(std::string{input}))
      model::format_yaml(document);
  });
}

void json(std::string_view input) {
  static model::json_parser parser;
  const bool is_json = accepts([&] { parser.parse(input); });
  require(accepts([&] { parser.parse_leniently(input); }) || !is_json, "leniency refuses no valid JSON");

  const auto pieces = pieces_of(input);
  model::bracket_matcher matcher;
  matcher.open();
  std::size_t taken = 0;
  for (const auto& piece : pieces)
    taken += matcher.feed(piece);
  require(taken == plain_match(input), "brackets match as in a plain loop");

  auto parts = split_list(pieces);
  require(parts == split_list({std::string{input}}), "a list has the same items however it arrives");
  if (is_json && !parts.empty())
    for (const auto& part : std::span{parts}.first(parts.size() - 1))
      require(accepts([&] { parser.parse(part); }), "the parts of valid JSON are valid");
}

void objects(std::string_view input) {
  static model::json_parser parser, second_parser;
  std::optional<model::field> object;
  if (!accepts([&] { object = parser.parse_leniently(input); }))
    return;
  for (const bool on : {false, true})
    read_pod(*object, {on, on, on, on, on, on, {.pod_details = on, .move_facts = on}});
  for (const auto* kind : {"ReplicaSet", "StatefulSet", "ReplicationController", "Job"})
    accepts([&] { plugins::pod_owner::decode(*object, kind); });
  accepts([&] { model::decode_node(*object, {.move_facts = true}); });
  accepts([&] { plugins::node_metrics::decode(*object); });
  accepts([&] { plugins::pod_metrics::decode(*object); });
  for (std::size_t i = 0; i < model::resource_count; ++i)
    if (const auto kind = static_cast<model::resource>(i); kind > model::resource::pods)
      read_object(*object, kind);
  if (model::lease lease; accepts([&] { lease = model::decode_lease(*object); }))
    require(model::decode_lease(second_parser.parse(encode_lease(lease, "a", "b"))).spec == lease.spec,
            "a Lease reads back");
}

/// One object's message, which is taken for each kind in turn.
void protobuf(std::string_view input) {
  static model::protobuf_parser parser, second_parser;
  for (std::size_t i = 0; i < model::resource_count; ++i) {
    const auto kind = static_cast<model::resource>(i);
    const auto* type = model::protobuf_shape_of(kind);
    std::optional<model::field> object;
    if (type == nullptr || !accepts([&] { object = parser.parse(input, *type); }))
      continue;
    if (kind == model::resource::pods)
      read_pod(*object, {true, true, true, true, true});
    else if (kind == model::resource::nodes)
      accepts([&] { model::decode_node(*object); });
    else
      read_object(*object, kind);
    if (std::string bytes; accepts([&] { bytes = to_protobuf(*object, *type); }))
      require(accepts([&] { second_parser.parse(bytes, *type); }), "protobuf reads back");
  }
}

void manifests(std::string_view input) {
  accepts([&] { model::read_manifests(std::array{scratch_file("manifests", input)}, {}); });
}

void wire(std::string_view input) {
  read_message<scheduling::shard_request>(input);
  read_message<scheduling::shard_reply>(input);
  read_message<messages::hello>(input);
  read_message<messages::hello_reply>(input);
}

} // namespace usher::fuzz
