#pragma once

#include "usher/model/label_set.hpp"

#include <optional>

namespace usher::model {

inline constexpr std::string_view hostname_label = "kubernetes.io/hostname";
inline constexpr std::string_view zone_label = "topology.kubernetes.io/zone";
inline constexpr std::string_view region_label = "topology.kubernetes.io/region";
inline constexpr std::string_view beta_zone_label = "failure-domain.beta.kubernetes.io/zone";
inline constexpr std::string_view beta_region_label = "failure-domain.beta.kubernetes.io/region";
inline constexpr std::string_view namespace_name_label = "kubernetes.io/metadata.name";

/// Null if the key is absent.
const std::string* find_label(const label_set& labels, std::string_view key);

/// Whether `labels` has every pair of `wanted`.
bool has_labels(const label_set& labels, const label_set& wanted);

/// The syntax of label keys and resource names: `name` or `dns.prefix/name`.
bool is_qualified_name(std::string_view text);
bool is_label_value(std::string_view text);

/// The whole text as a decimal integer, with an optional sign.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// The spellings that Go's flags accept: `true`, `True`, `t`, `1` and so on.
std::optional<bool> parse_boolean(std::string_view text);

} // namespace usher::model
