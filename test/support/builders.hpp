#pragma once

#include "usher/model/decode.hpp"

#include <string>
#include <string_view>
#include <vector>

/// Objects for tests. They start valid, so that a test shows only what matters. The arguments are the insides
/// of YAML flow mappings, such as `cpu: 1, memory: 2Gi`, and go through the real decoder.
namespace usher::test {

/// Owns a parsed YAML or JSON text.
class document {
public:
  explicit document(std::string_view text);
  model::field root() const { return model::field{*value_}; }

private:
  std::shared_ptr<const boost::json::value> value_;
};

/// Its uid is its name. It has one container, which requests nothing.
class a_pod {
public:
  explicit a_pod(std::string_view name = "pod");

  /// Mappings are merged, and anything else is replaced.
  a_pod with(std::string_view fields) const;
  a_pod spec(std::string_view fields) const;
  a_pod container(std::string_view fields) const;
  a_pod requests(std::string_view amounts) const;
  a_pod on(std::string_view node) const;
  a_pod labels(std::string_view pairs) const;
  a_pod in(std::string_view namespace_name) const;
  a_pod priority(std::int32_t value) const;
  a_pod nominated_to(std::string_view node) const;
  a_pod terminating() const;
  /// These take one term or constraint, or several as `…}, {…`.
  a_pod spreads(std::string_view constraint) const;
  a_pod needs(std::string_view term) const;
  a_pod avoids(std::string_view term) const;

  std::string json() const;
  model::pod_ptr decoded(const model::decode_options& options = {}) const;
  operator model::pod_ptr() const { return decoded(); }

private:
  std::vector<std::string> layers_;
  std::vector<std::string> container_layers_;
};

/// It offers 4 CPUs, 8Gi of memory and room for 110 pods.
class a_node {
public:
  explicit a_node(std::string_view name = "node");

  a_node with(std::string_view fields) const;
  a_node spec(std::string_view fields) const;
  a_node labels(std::string_view pairs) const;
  a_node offers(std::string_view amounts) const;

  std::string json() const;
  operator model::node_ptr() const;

private:
  std::vector<std::string> layers_;
};

/// Of any other kind that is watched, in the namespace `default`. Later fields are laid over earlier ones.
model::object_ptr an_object(std::string_view kind, std::string_view name, std::string_view fields = {},
                            std::string_view more = {}, std::string_view last = {});

} // namespace usher::test
