#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace usher::explain {

using known_words = std::set<std::string_view>;

/// Those of `known` that `typed` may be a slip for, the likeliest first. Case and separators do not count,
/// and then one letter may be wrong, missing, added or swapped, or two in a long word. A word that differs
/// only in its numbers, as `a10` does from `a100`, is another word. Several are given only if they are
/// equally likely.
std::vector<std::string_view> likely_meant(std::string_view typed, const known_words& known);

/// The same for a name with a domain, such as `example.com/gpu`. The domain may also be missing or cut short.
std::vector<std::string_view> likely_meant_name(std::string_view typed, const known_words& known);

} // namespace usher::explain
