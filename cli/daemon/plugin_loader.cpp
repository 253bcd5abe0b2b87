#include "usher/cli/daemon/plugin_loader.hpp"

#include "usher/plugins/plugin_file.hpp"
#include "usher/plugins/runtime/guard.hpp"

#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <filesystem>
#include <fstream>

namespace usher::cli {
namespace {

using model::input_error;

constexpr std::uintmax_t max_file_bytes = 1 << 30;

std::string read_file(const std::string& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  if (!error && size > max_file_bytes)
    throw input_error{"is larger than the limit of 1 GiB; strip it"};
  std::string bytes(error ? 0 : size, '\0');
  if (!error && !std::ifstream{path, std::ios::binary}.read(bytes.data(), static_cast<std::streamsize>(size)))
    error = {errno, std::generic_category()};
  if (error)
    throw input_error{"cannot be read: " + error.message()};
  return bytes;
}

/// The loader maps a file without looking at its size, and so crashes on half of one.
void require_whole_library(std::string_view bytes) {
  Elf64_Ehdr head{};
  if (!bytes.starts_with(ELFMAG) || bytes.size() < sizeof head)
    throw input_error{"is not a shared library; give the .so file that was built"};
  std::memcpy(&head, bytes.data(), sizeof head);
  if (head.e_ident[EI_CLASS] == ELFCLASS64 &&
      head.e_shoff + std::size_t{head.e_shnum} * head.e_shentsize > bytes.size())
    throw input_error{"is cut short; copy it again"};
}

void require_own_release(std::string_view bytes) {
  constexpr std::string_view marker = "usher plugin for ";
  const auto at = bytes.find(marker);
  if (at == bytes.npos)
    throw input_error{"is not a plugin for usher; end its source with USHER_PLUGINS(...)"};
  const auto rest = bytes.substr(at + marker.size());
  if (const auto theirs = rest.substr(0, rest.find('\0')); theirs != USHER_PLUGIN_STAMP)
    throw input_error{
      fmt::format("was built against usher {}, and this is \"{}\"; build it again against this release",
                  model::quoted(theirs), USHER_PLUGIN_STAMP)};
}

} // namespace

plugins::registry load_plugins(const std::string& path) {
  const auto bytes = read_file(path);
  require_whole_library(bytes);
  require_own_release(bytes);

  // With no slash in it, a name would be looked for among the system's libraries.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "usher_add_plugins") : nullptr;
  if (entry == nullptr)
    throw input_error{fmt::format("cannot be loaded: {}", dlerror())};
  plugins::registry found;
  try {
    reinterpret_cast<void (*)(plugins::registry&)>(entry)(found);
  } catch (...) {
    throw input_error{"cannot list its plugins: " + plugins::describe_exception()};
  }
  return found;
}

} // namespace usher::cli
