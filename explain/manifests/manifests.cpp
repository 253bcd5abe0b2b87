#include "usher/model/manifests.hpp"

#include "usher/explain/manifests/cluster_builder.hpp"
#include "usher/explain/manifests/files.hpp"

namespace usher::model {

manifests read_manifests(std::span<const std::string> paths, decode_options options) {
  cluster_builder builder{std::move(options)};
  read_files(paths, {[&](const document& each) { builder.add(each, role::state); },
                     [&](std::string caveat) { builder.warn(std::move(caveat)); }});
  return builder.finish();
}

} // namespace usher::model
