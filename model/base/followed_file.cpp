#include "usher/model/base/followed_file.hpp"

#include "usher/model/base/input_error.hpp"
#include "usher/model/base/text_file.hpp"

#include <utility>

namespace usher::model {

followed_file::followed_file(std::string path) : path_(std::move(path)) {
  refresh();
}

bool followed_file::refresh() {
  auto text = within(path_, [&] { return text_file{path_}.read_all(max_small_file_bytes); });
  return std::exchange(text_, text) != text;
}

} // namespace usher::model
