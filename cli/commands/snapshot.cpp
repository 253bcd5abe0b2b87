#include "usher/cli/commands/commands.hpp"
#include "usher/cli/commands/live_cluster.hpp"
#include "usher/cli/commands/output_file.hpp"
#include "usher/cli/daemon/setup.hpp"
#include "usher/explain/manifests/schema.hpp"
#include "usher/explain/manifests/snapshot_contents.hpp"
#include "usher/explain/workloads/template_identity.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/plugins/indexes/load/samples.hpp"

#include <boost/json/serialize.hpp>

namespace usher::cli {
namespace {

using model::snapshot_contents;

/// What the configured profiles read.
model::decode_options decoding_for(const options& given, config::kube_version version,
                                   const model::logger& log) {
  auto enabled = features_of(given, version);
  enabled.is_for_command = true;
  const auto profiles =
    build_profiles(configuration_of(given, log), plugins_of(given, enabled), enabled, {log});
  for (const auto& entry : given.more_plugins) {
    const auto has_it = [&](const plugins::profile& each) {
      return std::ranges::count(each.instances, entry.name, &plugins::profile::instance::name) > 0;
    };
    if (std::ranges::none_of(profiles->all, has_it))
      log.warning("no profile enables the plugin {}, so nothing is kept for it; give --config",
                  model::quoted(entry.name));
  }
  return profiles->decoding;
}

/// Samples of load are kept for any profiles, so that one with MeasuredLoad can be tried on any snapshot.
model::kind_list unread_metrics(const model::decode_options& decoding) {
  auto kinds = plugins::metrics_kinds();
  std::erase_if(kinds, [&](const auto& each) { return decoding.kinds.find(each.id) != nullptr; });
  return kinds;
}

class snapshot_writer {
public:
  /// `release` is the server's, such as `1.34`, or empty for files.
  snapshot_writer(const options& given, model::decode_options decoding, std::string release,
                  model::logger log)
    : decoding_(std::move(decoding)), kept_(decoding_, model::name_set::of(given.kept_annotations)),
      release_(std::move(release)), log_(std::move(log)), out_(given.snapshot_file),
      is_yaml_(given.output == output_format::yaml ||
               (given.output == output_format::text &&
                (given.snapshot_file.ends_with(".yaml") || given.snapshot_file.ends_with(".yml")))) {
    out_.write(is_yaml_ ? "" : R"({"apiVersion":"v1","kind":"List","items":[)");
  }

  void save(const model::document& source) {
    if (!std::exchange(has_begun_, true))
      begin_with(source);
    const auto* custom = custom_kind_of(source);
    if (earlier_ && custom != nullptr)
      earlier_->add_kind(*custom);
    if (source.from.file == copied_file_) {
      if (snapshot_contents::is_record(source))
        earlier_.value().add_record(source);
      write(*source.object.json());
      return;
    }
    if (const auto kind = source.within([&] { return pod_groups_defined_by(source); }))
      write(model::pod_group_definition_stub(*kind));
    if (custom == nullptr && source.within([&] { return read_kind_of(source); }) == nullptr)
      return;
    auto part = custom != nullptr ? whole_of(source, *custom) : built_in_part_of(source);
    if (!release_.empty() && source.kind == "Node")
      model::mapping_at(model::mapping_at(part, "metadata"), "annotations").as_object()[version_annotation] =
        release_;
    write(part);
  }

  void finish(std::span<const model::declared_kind* const> unlisted) {
    if (!unlisted.empty())
      write(snapshot_contents::record_of_unlisted(unlisted));
    if (const auto caveat = earlier_ ? earlier_->caveat_for(decoding_) : std::nullopt)
      log_.warning("{}", *caveat);
    out_.write(is_yaml_ ? "" : "\n]}\n");
    out_.finish();
  }

private:
  static constexpr std::size_t most_warnings = 20;

  /// A snapshot of a snapshot cannot have more than that has, and so gets no record of its own.
  void begin_with(const model::document& first) {
    const auto has_version = [&] {
      return static_cast<bool>(first.object["metadata"]["annotations"][version_annotation]);
    };
    if (snapshot_contents::is_record(first))
      copied_file_ = first.from.file;
    if (copied_file_ || (release_.empty() && first.kind == "Node" && first.within(has_version)))
      earlier_.emplace();
    else if (!kept_.empty())
      write(kept_.record());
  }

  const model::declared_kind* custom_kind_of(const model::document& source) const {
    for (const auto kinds : {decoding_.kinds.custom(), std::span<const model::declared_kind>{metrics_}})
      for (const auto& kind : kinds)
        if (source.within([&] { return is_of_kind(source, kind); }))
          return &kind;
    return nullptr;
  }

  boost::json::value built_in_part_of(const model::document& source) {
    if (!source.within([&] { return source.is_stored(); }))
      for (const auto& each : misspellings_in(source))
        if (warned_.size() < most_warnings && warned_.insert(each).second)
          log_.warning("{}", source.describe(each));
    auto annotations = kept_.annotations_of(source.kind);
    if (source.kind == "Node")
      annotations.names.emplace_back(version_annotation);
    return source.within([&] { return stored_part_of(source, annotations, !release_.empty()); });
  }

  void write(const boost::json::value& item) {
    out_.write(is_yaml_ ? "---\n" + model::format_yaml(item)
                        : (count_ > 0 ? ",\n" : "\n") + boost::json::serialize(item));
    ++count_;
  }

  model::decode_options decoding_;
  model::kind_list metrics_ = unread_metrics(decoding_);
  snapshot_contents kept_;
  std::string release_;
  model::logger log_;
  output_file out_;
  bool is_yaml_;
  bool has_begun_ = false;
  std::size_t count_ = 0;
  std::optional<snapshot_contents> earlier_; ///< If the input is a snapshot already: what that has.
  std::optional<std::string> copied_file_;   ///< Such a snapshot that has a record, and is copied as it is.
  std::set<std::string> warned_;
};

} // namespace

int snapshot(const options& given, const model::logger& log) {
  std::optional<live_cluster> server;
  if (given.files.empty())
    server.emplace(given, log);
  const auto version = server ? server->version() : config::kube_version{};
  const auto decoding = decoding_for(given, version, log);
  snapshot_writer writer{given, decoding, server ? fmt::format("1.{}", version.minor) : "", log};

  progress_bar progress;
  const model::file_listener listener{
    [&](const model::document& source) { writer.save(source); },
    [&](const std::string& caveat) {
      progress.wipe();
      log.warning("{}", caveat);
    },
    [&](std::size_t bytes, std::size_t total) { progress.show("reading", bytes >> 20, total >> 20, "MiB"); }};
  std::vector<const model::declared_kind*> unlisted;
  if (server) {
    unlisted =
      server->list([](const auto& /*any*/) { return true; }, live_cluster::finished_pods::also_unowned,
                   decoding.kinds.custom(), listener, progress);
    server->list_if_possible(unread_metrics(decoding), listener.on_document, progress);
  } else {
    read_files(given.files, listener);
  }
  writer.finish(unlisted);
  return succeeded;
}

} // namespace usher::cli
