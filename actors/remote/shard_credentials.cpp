#include "usher/actors/remote/shard_credentials.hpp"

#include "usher/actors/https/certificates.hpp"
#include "usher/model/base/input_error.hpp"

#include <sys/mman.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace usher::actors {
namespace {

model::followed_file follow(const char* flag, const std::string& path) {
  if (path.empty())
    throw model::input_error{
      fmt::format("{} is missing. Leaders and workers talk by mutual TLS only, so give "
                  "--shard-ca-file, --shard-cert-file and --shard-key-file",
                  flag)};
  return model::within(flag, [&] { return model::followed_file{path}; });
}

void check(const std::array<model::followed_file, 3>& files) {
  model::within("--shard-ca-file: " + files[0].path(), [&] { check_authorities(files[0].text()); });
  model::within(
    fmt::format("--shard-cert-file and --shard-key-file: {} and {}", files[1].path(), files[2].path()), [&] {
      return key_pair{{files[1].text(), files[2].text()}};
    });
}

void overwrite(int file, const std::string& text) {
  if (ftruncate(file, 0) != 0 || std::cmp_not_equal(pwrite(file, text.data(), text.size(), 0), text.size()))
    throw std::system_error{errno, std::generic_category(), "cannot keep the shards' credentials in memory"};
}

} // namespace

shard_credentials::shard_credentials(const shard_files& files, model::logger log)
  : log_(std::move(log)), files_{follow("--shard-ca-file", files.authorities),
                                 follow("--shard-cert-file", files.certificate),
                                 follow("--shard-key-file", files.key)} {
  check(files_);
  for (std::size_t i = 0; i < files_.size(); ++i)
    overwrite(copies_[i] = memfd_create("usher-shard-credentials", MFD_CLOEXEC), files_[i].text());
}

shard_credentials::~shard_credentials() {
  for (const int each : copies_)
    close(each);
}

shard_files shard_credentials::copies() const {
  const auto path = [this](std::size_t i) {
    auto copy = fmt::format("/proc/self/fd/{}", copies_[i]);
    return access(copy.c_str(), R_OK) == 0 ? copy : files_[i].path();
  };
  return {path(0), path(1), path(2)};
}

void shard_credentials::refresh() {
  try {
    bool has_changed = !problem_.empty();
    for (auto& each : files_)
      has_changed |= each.refresh();
    if (!has_changed)
      return;
    check(files_);
    for (std::size_t i = 0; i < files_.size(); ++i)
      overwrite(copies_[i], files_[i].text());
    problem_.clear();
  } catch (const model::input_error& error) {
    if (std::exchange(problem_, error.what()) != error.what())
      log_.warning("keeping the shards' old credentials: {}", problem_);
  }
}

} // namespace usher::actors
