// `fuzz FOLDER` runs each target over the files in FOLDER/TARGET, with no need for libFuzzer.

#include "usher/test/fuzz/targets.hpp"

#include <filesystem>
#include <fstream>
#include <iostream>

int main(int count, char** arguments) { // NOLINT(bugprone-exception-escape): that is how a seed fails.
  using namespace usher::fuzz;
  namespace fs = std::filesystem;
  require(count == 2, "the one argument is the folder of seeds");
  for (const auto& [name, feed] : all_targets()) {
    const auto folder = fs::path{arguments[1]} / name;
    std::cerr << folder.string() << '\n';
    require(fs::is_directory(folder) && !fs::is_empty(folder), "every target has a seed");
    for (const auto& seed : fs::directory_iterator{folder}) {
      std::cerr << "  " << seed.path().filename().string() << '\n';
      std::ifstream file{seed.path(), std::ios::binary};
      require(file.is_open(), "every seed can be read");
      feed(std::string{std::istreambuf_iterator<char>{file}, {}});
    }
  }
}
