#include "usher/cli/daemon/config_source.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/model/base/text_file.hpp"

#include <filesystem>

namespace usher::cli {
namespace {

namespace metrics = model::metrics;
using namespace std::chrono_literals;

std::string files_to_follow(const options& given) {
  std::string names;
  for (const auto& path : {given.config_file, given.policy_file}) {
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
      names += (names.empty() ? "" : " and ") + path;
    else if (!path.empty()) // Such as a pipe, which can be read only once.
      return "";
  }
  return names;
}

std::optional<std::string> text_of(const std::string& path) {
  if (path.empty())
    return std::nullopt;
  return model::within(path, [&] { return model::text_file{path}.read_all(model::max_small_file_bytes); });
}

} // namespace

config_source::config_source(const options& given, model::logger log)
  : given_(&given), log_(std::move(log)), followed_(files_to_follow(given)),
    judged_(followed_.empty() ? content{} : read()), last_seen_(judged_),
    current_(configuration_of(given, log_, judged_.first)) {
  readings_.of(metrics::reloads, {"applied"});
  readings_.of(metrics::reloads, {"refused"});
  readings_.of(metrics::reload_successful).value = 1;
}

std::optional<model::duration> config_source::pause() const {
  if (followed_.empty())
    return std::nullopt;
  return last_seen_ == judged_ ? 1s : 500ms;
}

bool config_source::look(const installer& install) {
  const auto before = std::exchange(last_seen_, read());
  if (last_seen_ == judged_ || last_seen_ != before)
    return false;
  try_out(last_seen_, install);
  return true;
}

void config_source::reload(const installer& install) {
  if (followed_.empty()) {
    log_.warning("there is nothing to reload, as --config names no regular file");
    return;
  }
  last_seen_ = read();
  // Installing empties the shards and tries every pending pod again, which the same files are no reason for.
  if (last_seen_ != judged_ || readings_.of(metrics::reload_successful).value == 0) {
    try_out(last_seen_, install);
    return;
  }
  log_.info(0, "reloaded {}, and found no change", followed_);
  readings_.add(metrics::reloads, {"applied"}, 1);
}

config_source::content config_source::read() const {
  try {
    return {{text_of(given_->config_file), text_of(given_->policy_file)}, ""};
  } catch (const model::input_error& error) {
    return {{}, error.what()};
  }
}

void config_source::try_out(const content& found, const installer& install) {
  judged_ = found;
  bool is_applied = false;
  try {
    if (!found.second.empty())
      throw model::input_error{found.second};
    auto next = configuration_of(*given_, {}, found.first);
    model::within(next.source, [&] { check_reloadable(current_, next); });
    install(next);
    current_ = std::move(next);
    is_applied = true;
    log_.info(0, "reloaded {}", followed_);
  } catch (const std::exception& error) { // A plugin may throw anything at its args.
    log_.error("keeping the old configuration: {}", error.what());
  }
  readings_.add(metrics::reloads, {is_applied ? "applied" : "refused"}, 1);
  readings_.of(metrics::reload_successful).value = is_applied ? 1 : 0;
}

} // namespace usher::cli
