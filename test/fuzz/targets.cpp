#include "usher/test/fuzz/targets.hpp"

#include "usher/test/support/scratch_folder.hpp"

#include <algorithm>
#include <array>
#include <random>

namespace usher::fuzz {

std::span<const target> all_targets() {
  static constexpr auto all = std::to_array<target>({
    {"addresses", addresses},
    {"admin", admin},
    {"amendments", amendments},
    {"configuration", configuration},
    {"credentials", credentials},
    {"json", json},
    {"list_watch", list_watch},
    {"manifests", manifests},
    {"objects", objects},
    {"options", options},
    {"plans", plans},
    {"policy", policy},
    {"protobuf", protobuf},
    {"extender_reply", extender_reply},
    {"scalars", scalars},
    {"selectors", selectors},
    {"stored_moves", stored_moves},
    {"tunnel", tunnel},
    {"wire", wire},
    {"yaml", yaml},
  });
  return all;
}

void require(bool holds, const char* promise) {
  if (holds)
    return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

std::string_view take_until(std::string_view& text, std::string_view separator) {
  const auto part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + separator.size()));
  return part;
}

std::vector<std::string> pieces_of(std::string_view input) {
  std::minstd_rand random{std::hash<std::string_view>{}(input)};
  const auto longest = 1U << random() % 9;
  std::vector<std::string> pieces;
  while (!input.empty())
    input.remove_prefix(pieces.emplace_back(input.substr(0, 1 + random() % longest)).size());
  return pieces;
}

std::string scratch_file(const std::string& name, std::string_view bytes) {
  static const test::scratch_folder folder;
  std::filesystem::remove(folder.path() + '/' + name); // Some file systems flush a file that is rewritten.
  return folder.write(name, bytes);
}

} // namespace usher::fuzz

/// libFuzzer's entry. $FUZZ_TARGET says which target it stands for.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace usher::fuzz;
  static const char* name = std::getenv("FUZZ_TARGET");
  static const auto chosen = std::ranges::find(all_targets(), name == nullptr ? "" : name, &target::name);
  require(chosen != all_targets().end(), "FUZZ_TARGET names a target");
  chosen->feed({bytes, size});
  return 0;
}
