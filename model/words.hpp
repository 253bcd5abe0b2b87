#pragma once

#include "usher/model/pod.hpp"

#include <span>

/// Parts of objects as people say them.
namespace usher::model {

/// `1 node` or `2 nodes`.
std::string counted(std::size_t count, std::string_view noun);

/// `a, b and c`, or beyond `most`, `a, b and 5 more`.
std::string listed(std::span<const std::string> names, std::size_t most);
std::string listed(std::span<const pod_ptr> pods, std::size_t most);

/// `1.4` for cpu, and `512Mi` or `1.5Gi` for bytes. It is cut, and never rounded up.
std::string amount_text(std::string_view resource, std::int64_t amount);
/// `1.4 CPU` or `512Mi memory`.
std::string with_unit(std::string_view resource, std::int64_t amount);

/// As kubectl takes them.
std::string to_text(const requirement& wanted);
std::string to_text(const label_selector& selector);
std::string to_text(const taint& mark);
std::string to_text(const node_selector& selector);

/// `zone=a`, or `no zone`.
std::string label_text(const node& node, const std::string& key);

} // namespace usher::model
