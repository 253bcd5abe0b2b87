#include "usher/model/manifests.hpp"

#include "usher/explain/cluster/cluster_builder.hpp"
#include "usher/explain/cluster/control_plane.hpp"
#include "usher/explain/manifests/files.hpp"

#include <fmt/core.h>

namespace usher::model {

manifests read_manifests(std::span<const std::string> paths, decode_options options) {
  cluster_builder builder{std::move(options)};
  read_files(paths,
             {.on_document = [&](const document& each) { builder.add(each, role::state); },
              .on_caveat = [&](std::string caveat) { builder.warn(std::move(caveat)); },
              .last_template = [&](const replica_fields& fields) { return builder.last_template(fields); }});
  auto input = builder.finish();
  require_priority_classes(input);
  auto caveats = input.caveats;
  control_plane plane{std::move(input), nullptr, false};
  plane.settle();
  const auto tell = [&](const std::string& name, const std::optional<refusal>& why) {
    if (why)
      caveats.push_back(fmt::format("the API server turns {} away: {}", name, why->message));
  };
  for (const auto& each : plane.refused())
    tell(each.name, each.attempt.refused);
  for (const auto& each : plane.controllers().statuses())
    tell("a pod of " + each.name.text(), each.refused ? each.refused->refused : std::nullopt);
  for (const auto& each : plane.unmodelled())
    caveats.push_back(each.text() + " gets no pods, as its controller is not modelled");
  auto result = plane.cluster().contents();
  result.caveats = std::move(caveats);
  return result;
}

} // namespace usher::model
