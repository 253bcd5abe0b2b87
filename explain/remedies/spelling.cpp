#include "usher/explain/remedies/spelling.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <optional>

namespace usher::explain {

namespace {

constexpr std::size_t shortest_with_a_slip = 3;
constexpr std::size_t shortest_with_another_start = 6;
constexpr std::size_t shortest_with_two_slips = 8;

std::string letters_of(std::string_view word) {
  std::string letters;
  for (const char each : word)
    if (const auto byte = static_cast<unsigned char>(each); std::isalnum(byte) != 0)
      letters += static_cast<char>(std::tolower(byte));
  return letters;
}

std::string without_digits(std::string word) {
  std::erase_if(word, [](char each) { return each >= '0' && each <= '9'; });
  return word;
}

/// Levenshtein's distance, in which a swap of two neighbours counts as one.
std::size_t slips_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

/// Nothing if they are different words.
std::optional<std::size_t> slips_in(std::string_view typed, std::string_view meant) {
  const auto a = letters_of(typed), b = letters_of(meant);
  if (a == b)
    return 0;
  const auto [shorter, longer] = std::minmax({a.size(), b.size()});
  const std::size_t most = longer >= shortest_with_two_slips ? 2 : longer >= shortest_with_a_slip ? 1 : 0;
  if (longer - shorter > most || without_digits(a) == without_digits(b))
    return std::nullopt;
  const auto slips = slips_between(a, b);
  // Other letters in the same places more often make another word: `gpu` and `cpu`, or `east` and `west`.
  const bool has_other_letters = a.size() == b.size() && !std::ranges::is_permutation(a, b);
  if (has_other_letters && (slips > 1 || (longer < shortest_with_another_start && a.front() != b.front())))
    return std::nullopt;
  return slips <= most ? std::optional{slips} : std::nullopt;
}

/// The domain and the rest are judged apart, or a long domain would let `…/os` pass for `…/id`.
std::optional<std::size_t> slips_in_name(std::string_view typed, std::string_view meant) {
  const auto split = [](std::string_view name) {
    const auto slash = name.find('/');
    return std::pair{slash == name.npos ? "" : name.substr(0, slash), name.substr(slash + 1)};
  };
  if (letters_of(typed) == letters_of(meant))
    return 0;
  const auto [typed_domain, typed_name] = split(typed);
  const auto [domain, name] = split(meant);
  const auto in_name = slips_in(typed_name, name);
  if (!in_name)
    return std::nullopt;
  if (const auto in_domain = slips_in(typed_domain, domain))
    return *in_name + *in_domain;
  const auto first_part = [](std::string_view text) { return text.substr(0, text.find('.')); };
  const bool is_related = domain.ends_with(typed_domain) || typed_domain.ends_with(domain) ||
                          first_part(domain) == first_part(typed_domain);
  return is_related && *in_name == 0 ? std::optional<std::size_t>{3} : std::nullopt;
}

/// Of two with as many slips, the one that starts as `typed` does is likelier.
std::vector<std::string_view> with_fewest(std::string_view typed, const known_words& known,
                                          auto count_slips) {
  std::vector<std::string_view> best;
  std::pair<std::size_t, bool> lowest;
  for (const auto each : known) {
    const auto slips = count_slips(typed, each);
    if (!slips)
      continue;
    const std::pair rank{*slips, typed.substr(0, 1) != each.substr(0, 1)};
    if (best.empty() || rank < lowest) {
      best.clear();
      lowest = rank;
    }
    if (rank == lowest)
      best.push_back(each);
  }
  return best;
}

} // namespace

std::vector<std::string_view> likely_meant(std::string_view typed, const known_words& known) {
  return with_fewest(typed, known, slips_in);
}

std::vector<std::string_view> likely_meant_name(std::string_view typed, const known_words& known) {
  return with_fewest(typed, known, slips_in_name);
}

} // namespace usher::explain
