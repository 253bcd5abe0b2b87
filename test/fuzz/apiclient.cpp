#include "usher/apiclient/auth/proxy.hpp"
#include "usher/apiclient/http/encoding.hpp"
#include "usher/apiclient/transport/tunnel.hpp"
#include "usher/apiclient/watch/list_watch.hpp"
#include "usher/apiclient/writes/amendments.hpp"
#include "usher/apiclient/writes/moves_config_map.hpp"
#include "usher/apiclient/writes/protobuf_claims.hpp"
#include "usher/apiclient/writes/requests.hpp"
#include "usher/model/decode/protobuf.hpp"
#include "usher/model/formats/base64.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/test/fuzz/targets.hpp"

#include <boost/json/serialize.hpp>

#include <algorithm>

namespace usher::fuzz {
namespace {

using namespace apiclient;

/// Whether each file that a kubeconfig names is in its own folder, going by a name of nothing but letters.
bool stays_in_folder(const boost::json::value& value, std::string_view key = {}) {
  if (value.is_array())
    return std::ranges::all_of(value.get_array(), [](const auto& item) { return stays_in_folder(item); });
  if (value.is_object())
    return std::ranges::all_of(value.get_object(),
                               [](const auto& each) { return stays_in_folder(each.value(), each.key()); });
  const bool names_file = key == "certificate-authority" || key == "client-certificate" ||
                          key == "client-key" || key == "tokenFile";
  return !names_file || !value.is_string() ||
         std::ranges::all_of(value.get_string(), [](char c) { return c >= 'a' && c <= 'z'; });
}

/// All that is said to the proxy. Nothing unless the tunnel opens with the last byte.
std::optional<std::string> dig(const url& proxy, const std::vector<std::string>& pieces) {
  apiclient::tunnel way{proxy, "server.test", "443"};
  std::string said;
  for (const auto& piece : pieces) {
    said += way.take_output();
    if (way.is_open() || !accepts([&] { way.feed(piece); }))
      return std::nullopt;
  }
  return way.is_open() ? std::optional{said} : std::nullopt;
}

struct transcript final : object_listener {
  void list_started() override { text += "started\n"; }
  void list_finished() override { text += "finished\n"; }
  void stored(const model::field& object) override { note("stored ", object); }
  void deleted(const model::field& object) override { note("deleted ", object); }
  void garbled(std::string_view /*problem*/) override { text += "garbled\n"; }
  void note(const char* verb, const model::field& object) {
    text += verb + (object ? boost::json::serialize(*object.json()) : "") + '\n';
  }

  std::string text;
};

/// What comes of a series of answers. Two blank lines end each, and one that starts with `!` is a refusal. If
/// all start with `~`, lists are first asked for as streams.
std::string follow(std::string_view answers, bool in_pieces, bool is_protobuf) {
  constexpr std::array refusals{404, 410, 429, 504};
  apiclient::list_watch follower{{.path = "/pods",
                                  .is_optional = true,
                                  .protobuf = model::protobuf_shape_of(model::resource::pods),
                                  .streams_lists = answers.starts_with('~')},
                                 {},
                                 1};
  answers.remove_prefix(answers.starts_with('~') ? 1 : 0);
  transcript heard;
  while (!answers.empty()) {
    const auto target = follower.next_request({}).target;
    require(is_visible_ascii(target), "nothing from the server can break a request's head");
    heard.text += target;
    const auto body = take_until(answers, "\n\n\n");
    const int status = body.starts_with('!') ? refusals[body.size() % refusals.size()] : 200;
    const std::string whole{body.substr(status == 200 ? 0 : 1)};
    const auto ends_with = [&](const std::string& piece) {
      return follower.consume({.status = status, .body = piece, .is_protobuf = is_protobuf}, heard, {})
        .has_value();
    };
    if (std::ranges::none_of(in_pieces ? pieces_of(whole) : std::vector{whole}, ends_with))
      require(follower.consume({.status = status, .finished = true, .is_protobuf = is_protobuf}, heard, {})
                .has_value(),
              "an exchange ends with its answer");
  }
  return heard.text;
}

} // namespace

/// The first line is an address or some encoded text, and the rest is NO_PROXY.
void addresses(std::string_view input) {
  const std::string text{take_until(input, "\n")};
  const auto with_user = parse_url(escape(text) + "@host", "https");
  require(with_user && with_user->user == text, "percent-encoding reads back");
  require(model::decode_base64(model::encode_base64(text)) == text, "base64 reads back");
  if (const auto bytes = model::decode_base64(text))
    require(std::ranges::count(model::encode_base64(*bytes), '=') == std::ranges::count(text, '='),
            "base64 has padding only at its end");
  require(parse_ip(text).empty() || is_visible_ascii(text), "an IP address is the whole text");
  const auto [host, port] = split_host_port(text);
  is_exempt(input, host, port);
  accepts([&] { proxy_authorization(parse_proxy(text)); });
  if (const auto first = parse_url(text, "https")) {
    const auto again = parse_url(join_host_port(first->host, first->port) + first->path, first->scheme);
    require(
      first->path.find("://") != std::string::npos ||
        (again && again->host == first->host && again->port == first->port && again->path == first->path),
      "an address reads back");
  }
}

/// The first line is a ResourceClaim in JSON, and the rest is the same in protobuf.
void amendments(std::string_view input) {
  const auto claim = with_object({200}, take_until(input, "\n"), model::resource::resource_claims).object;
  if (!claim)
    return;
  const auto given = claim->as<model::resource_claim>().allocation.value_or(model::allocation{});
  for (const auto& change : std::to_array<model::amendment>(
         {model::reserve_devices{{"pod", "uid"}, given, true}, model::unreserve_devices{"uid"}})) {
    const model::amend_object what{claim, change};
    require(is_visible_ascii(request_to_amend(what).path), "no name can break a request's head");
    if (request replacement; accepts([&] { replacement = request_to_replace(what, input); }))
      require(accepts([&] { request_to_replace(what, replacement.body); }), "an edited claim reads back");
  }
}

/// What is in the ConfigMap of moves.
void stored_moves(std::string_view input) {
  const boost::json::value body{{"metadata", boost::json::object{{"resourceVersion", "1"}}},
                                {"data", boost::json::object{{"moves.json", input}}}};
  const auto found = with_moves({200}, boost::json::serialize(body)).moves;
  if (!found)
    return;
  const auto again = with_moves({200}, request_to_store({{"ns", "name"}, "2", found->moves}).body).moves;
  require(again && again->problem.empty() && again->moves == found->moves, "stored moves read back");
}

/// A kubeconfig, or the output of an exec plugin. No plugin is run.
void credentials(std::string_view input) {
  static const auto named_file = scratch_file("secret", "text\n");
  accepts([&] {
    const auto given = parse_exec_credential(std::string{input}, "client.authentication.k8s.io/v1");
    require(is_visible_ascii(given.token), "a plugin's token cannot break a request's head");
  });
  const auto path = scratch_file("kubeconfig", input);
  accepts([&] {
    if (!stays_in_folder(model::read_document(path)))
      return;
    const auto server = load_kubeconfig(path);
    require(is_visible_ascii(server.token + server.authority() + server.path_prefix),
            "a kubeconfig cannot break a request's head");
    if (server.exec)
      exec_environment(*server.exec, {"HOME=/"}, false);
  });
}

/// What a proxy says.
void tunnel(std::string_view input) {
  std::vector<std::string> bytes;
  for (const char byte : input)
    bytes.emplace_back(1, byte);
  for (const auto* address : {"http://proxy.test", "socks5://proxy.test", "socks5://me:secret@proxy.test"}) {
    const auto proxy = parse_proxy(address);
    // A piece that spans two replies is refused, so only success carries over.
    if (const auto said = dig(proxy, pieces_of(input)))
      require(said == dig(proxy, bytes), "a tunnel opens alike when its replies come byte by byte");
  }
}

void list_watch(std::string_view input) {
  for (const bool is_protobuf : {false, true})
    require(follow(input, true, is_protobuf) == follow(input, false, is_protobuf),
            "answers mean the same however they arrive");
  response{.status = 500, .body = std::string{input}}.problem();
  check_unbound({200}, input);
}

} // namespace usher::fuzz
