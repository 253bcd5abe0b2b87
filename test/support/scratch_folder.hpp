#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace usher::test {

/// A temporary folder, removed with everything in it.
class scratch_folder {
public:
  scratch_folder() {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::runtime_error{"cannot make " + path_};
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const {
    auto file = path_ + '/' + name;
    std::ofstream{file, std::ios::binary} << bytes;
    return file;
  }

private:
  std::string path_ = std::filesystem::temp_directory_path() / "usher-test-XXXXXX";
};

} // namespace usher::test
