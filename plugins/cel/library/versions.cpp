// Kubernetes' semver library.

#include "usher/plugins/cel/library/library.hpp"
#include "usher/plugins/cel/values/semver.hpp"

namespace usher::cel {
namespace {

using std::int64_t;

semver parse_version(const std::string& version, bool normalize) {
  return normalize ? semver::parse_normalized(version) : semver::parse(version);
}

bool is_semver(meter& account, const std::string& version, bool normalize) {
  return !account.error_of([&] { parse_version(version, normalize); });
}

semver parse_strictly(const std::string& version) {
  return parse_version(version, false);
}

bool is_strict_semver(meter& account, const std::string& version) {
  return is_semver(account, version, false);
}

int64_t compare_versions(meter& account, const semver& left, const semver& right) {
  account.work(left.prerelease().size() + right.prerelease().size());
  const auto ordering = left <=> right;
  return std::is_lt(ordering) ? -1 : std::is_gt(ordering) ? 1 : 0;
}

template <int64_t wanted>
bool version_compares_as(meter& account, const semver& left, const semver& right) {
  return compare_versions(account, left, right) == wanted;
}

/// One above the largest int wraps round, as it does upstream.
template <std::size_t position>
int64_t number(const semver& version) {
  return static_cast<int64_t>(version.numbers()[position]);
}

} // namespace

overloads library::versions() {
  return {
    function("semver", parse_strictly, prices::scan),
    function("semver", parse_version, prices::scan),
    function("isSemver", is_strict_semver, prices::scan),
    function("isSemver", is_semver, prices::scan),
    method("major", number<0>),
    method("minor", number<1>),
    method("patch", number<2>),
    method("compareTo", compare_versions),
    method("isLessThan", version_compares_as<-1>),
    method("isGreaterThan", version_compares_as<1>),
  };
}

} // namespace usher::cel
