#include "usher/model/manifests.hpp"

#include "usher/model/input/cluster_builder.hpp"
#include "usher/model/input/files.hpp"

namespace usher::model {

manifests read_manifests(std::span<const std::string> paths, pod_rules rules) {
  cluster_builder builder{std::move(rules)};
  read_files(paths, {[&](const document& each) { builder.add(each, role::state); },
                     [&](std::string caveat) { builder.warn(std::move(caveat)); }});
  return builder.finish();
}

} // namespace usher::model
