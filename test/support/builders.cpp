#include "usher/test/support/builders.hpp"

#include "usher/model/formats/yaml.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

namespace usher::test {
namespace json = boost::json;
namespace {

void merge(json::value& into, const json::value& layer) {
  if (!into.is_object() || !layer.is_object()) {
    into = layer;
    return;
  }
  for (const auto& member : layer.get_object())
    merge(into.get_object()[member.key()], member.value());
}

json::value flatten(const std::vector<std::string>& layers) {
  json::value result = json::object{};
  for (const auto& fields : layers)
    merge(result, model::parse_yaml('{' + fields + '}').at(0));
  return result;
}

std::string under(std::string_view key, std::string_view fields) {
  return fmt::format("{}: {{{}}}", key, fields);
}

std::string required(std::string_view term) {
  return fmt::format("requiredDuringSchedulingIgnoredDuringExecution: [{{{}}}]", term);
}

} // namespace

document::document(std::string_view text)
  : value_(std::make_shared<json::value>(model::parse_yaml(std::string{text}).at(0))) {}

a_pod::a_pod(std::string_view name)
  : layers_{under("kind: Pod, metadata", fmt::format("name: '{0}', uid: '{0}', resourceVersion: '1'", name))},
    container_layers_{"name: main, image: app"} {}

a_pod a_pod::with(std::string_view fields) const {
  auto result = *this;
  result.layers_.emplace_back(fields);
  return result;
}

a_pod a_pod::spec(std::string_view fields) const {
  return with(under("spec", fields));
}

a_pod a_pod::container(std::string_view fields) const {
  auto result = *this;
  result.container_layers_.emplace_back(fields);
  return result;
}

a_pod a_pod::requests(std::string_view amounts) const {
  return container(under("resources", under("requests", amounts)));
}

a_pod a_pod::on(std::string_view node) const {
  return spec(fmt::format("nodeName: {}", node));
}

a_pod a_pod::labels(std::string_view pairs) const {
  return with(under("metadata", under("labels", pairs)));
}

a_pod a_pod::in(std::string_view namespace_name) const {
  return with(under("metadata", fmt::format("namespace: {}", namespace_name)));
}

a_pod a_pod::priority(std::int32_t value) const {
  return spec(fmt::format("priority: {}", value));
}

a_pod a_pod::nominated_to(std::string_view node) const {
  return with(under("status", fmt::format("nominatedNodeName: {}", node)));
}

a_pod a_pod::terminating() const {
  return with("metadata: {deletionTimestamp: '2030-01-01T00:00:00Z'}");
}

a_pod a_pod::spreads(std::string_view constraint) const {
  return spec(fmt::format("topologySpreadConstraints: [{{{}}}]", constraint));
}

a_pod a_pod::needs(std::string_view term) const {
  return spec(under("affinity", under("podAffinity", required(term))));
}

a_pod a_pod::avoids(std::string_view term) const {
  return spec(under("affinity", under("podAntiAffinity", required(term))));
}

std::string a_pod::json() const {
  json::value object;
  object.emplace_object()["spec"].emplace_object()["containers"].emplace_array().push_back(
    flatten(container_layers_));
  merge(object, flatten(layers_));
  return serialize(object);
}

model::pod_ptr a_pod::decoded(const model::decode_options& options) const {
  return std::make_shared<const model::pod>(decode_pod(document{json()}.root(), options));
}

a_node::a_node(std::string_view name)
  : layers_{under("kind: Node, metadata", fmt::format("name: '{}'", name)),
            "status: {allocatable: {cpu: 4, memory: 8Gi, pods: 110}}"} {}

a_node a_node::with(std::string_view fields) const {
  auto result = *this;
  result.layers_.emplace_back(fields);
  return result;
}

a_node a_node::spec(std::string_view fields) const {
  return with(under("spec", fields));
}

a_node a_node::labels(std::string_view pairs) const {
  return with(under("metadata", under("labels", pairs)));
}

a_node a_node::offers(std::string_view amounts) const {
  return with(under("status", under("allocatable", amounts)));
}

std::string a_node::json() const {
  return serialize(flatten(layers_));
}

a_node::operator model::node_ptr() const {
  return std::make_shared<const model::node>(decode_node(document{json()}.root()));
}

model::object_ptr an_object(std::string_view kind, std::string_view name, std::string_view fields,
                            std::string_view more, std::string_view last) {
  const auto source = flatten({under("metadata", fmt::format("name: {}", name)), std::string{fields},
                               std::string{more}, std::string{last}});
  return std::make_shared<const model::object>(
    decode_object(model::field{source}, model::resource_named("", kind).value()));
}

} // namespace usher::test
