// `matches`, and Kubernetes' `find` and `findAll`. Each takes a pattern that was compiled with the
// expression, or a string to compile now.

#include "usher/plugins/cel/library/library.hpp"
#include "usher/plugins/cel/values/pattern.hpp"
#include "usher/plugins/cel/values/utf8.hpp"

namespace usher::cel {
namespace {

constexpr std::uint64_t bytes_in_a_match = 128;

bool matches(meter& account, const std::string& whole, const pattern& wanted) {
  return wanted.find(account, whole).has_value();
}

std::string find(meter& account, const std::string& whole, const pattern& wanted) {
  return std::string{wanted.find(account, whole).value_or("")};
}

/// A negative `most` is no limit. An empty match right after another match does not count.
list find_some(meter& account, const std::string& whole, const pattern& wanted, std::int64_t most) {
  list found;
  const char* last_end = nullptr;
  for (std::size_t from = 0; from <= whole.size() && std::ssize(found) != most;) {
    const auto match = wanted.find(account, whole, from);
    if (!match)
      break;
    account.work(bytes_in_a_match);
    if (!match->empty() || match->data() != last_end)
      found.emplace_back(std::string{*match});
    last_end = match->data() + match->size();
    from = last_end - whole.data();
    if (match->empty())
      from += std::max<std::size_t>(1, utf8::offset_of(std::string_view{whole}.substr(from), 1));
  }
  return found;
}

list find_all(meter& account, const std::string& whole, const pattern& wanted) {
  return find_some(account, whole, wanted, -1);
}

template <auto search>
value compiling(meter& account, const std::string& whole, const std::string& source) {
  return search(account, whole, pattern{account, source});
}

value compiling_find_some(meter& account, const std::string& whole, const std::string& source,
                          std::int64_t most) {
  return find_some(account, whole, pattern{account, source}, most);
}

} // namespace

overloads library::regular_expressions() {
  return {
    function("matches", matches),
    function("matches", compiling<matches>),
    method("matches", matches, prices::match),
    method("matches", compiling<matches>, prices::match),
    method("find", find, prices::match),
    method("find", compiling<find>, prices::match),
    method("findAll", find_all, prices::match),
    method("findAll", compiling<find_all>, prices::match),
    method("findAll", find_some, prices::match),
    method("findAll", compiling_find_some, prices::match),
  };
}

} // namespace usher::cel
