#pragma once

#include <boost/json/fwd.hpp>

#include <memory>
#include <string_view>

namespace usher::model {

/// Reads the YAML that kubectl writes: block mappings and lists, plain, quoted and literal scalars, and
/// comments. It declines all else, valid or not, so `parse_yaml` alone defines what a text means and what is
/// wrong with it.
///
/// It is here because no library is quick enough for the dump of a cluster: see "Libraries" in
/// docs/performance.md.
class block_yaml_parser {
public:
  block_yaml_parser();
  ~block_yaml_parser();

  /// Null if it declines. The result is valid until the next call.
  const boost::json::value* parse(std::string_view text);

private:
  struct workspace;
  std::unique_ptr<workspace> workspace_;
};

} // namespace usher::model
