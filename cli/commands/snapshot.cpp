#include "usher/cli/commands/commands.hpp"
#include "usher/cli/commands/live_cluster.hpp"
#include "usher/cli/commands/output_file.hpp"
#include "usher/explain/manifests/admission.hpp"
#include "usher/explain/manifests/schema.hpp"
#include "usher/model/formats/yaml.hpp"

#include <boost/json/serialize.hpp>

namespace usher::cli {

int snapshot(const options& given, const model::logger& log) {
  const auto& path = given.snapshot_file;
  const bool is_yaml =
    given.output == output_format::yaml ||
    (given.output == output_format::text && (path.ends_with(".yaml") || path.ends_with(".yml")));
  auto kept = model::name_set::of(given.kept_annotations);
  kept.names.emplace_back(version_annotation);
  std::optional<live_cluster> server;
  if (given.files.empty())
    server.emplace(given, log);
  const auto version = server ? fmt::format("1.{}", server->version().minor) : "";

  output_file out{path};
  std::size_t count = 0;
  constexpr std::size_t most_warnings = 20;
  std::set<std::string> warned;
  const auto write = [&](const boost::json::value& item) {
    out.write(is_yaml ? "---\n" + model::format_yaml(item)
                      : (count > 0 ? ",\n" : "\n") + boost::json::serialize(item));
    ++count;
  };
  const auto save = [&](const model::document& source) {
    if (source.within([&] { return defines_pod_groups(source); }))
      write(model::pod_group_definition_stub());
    if (source.within([&] { return read_kind_of(source); }) == nullptr)
      return;
    if (!source.within([&] { return source.is_stored(); }))
      for (const auto& each : misspellings_in(source))
        if (warned.size() < most_warnings && warned.insert(each).second)
          log.warning("{}", source.describe(each));
    auto part = scheduling_part_of(source, kept);
    if (server && source.kind == "Node")
      model::mapping_at(model::mapping_at(part, "metadata"), "annotations").as_object()[version_annotation] =
        version;
    write(part);
  };
  progress_bar progress;
  const model::file_listener listener{
    save,
    [&](const std::string& caveat) {
      progress.wipe();
      log.warning("{}", caveat);
    },
    [&](std::size_t bytes, std::size_t total) { progress.show("reading", bytes >> 20, total >> 20, "MiB"); }};
  out.write(is_yaml ? "" : R"({"apiVersion":"v1","kind":"List","items":[)");
  server ? server->list(listener, progress) : read_files(given.files, listener);
  out.write(is_yaml ? "" : "\n]}\n");
  out.finish();
  return succeeded;
}

} // namespace usher::cli
