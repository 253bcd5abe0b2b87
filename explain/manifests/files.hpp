#pragma once

#include "usher/explain/manifests/document.hpp"
#include "usher/explain/manifests/replica_texts.hpp"

#include <span>

namespace usher::model {

struct file_listener {
  document_handler on_document;
  std::function<void(std::string)> on_caveat = [](const std::string&) {};
  /// The total is 0 if it is not known.
  std::function<void(std::size_t bytes, std::size_t total)> on_progress = [](std::size_t, std::size_t) {};
  template_source last_template; ///< If it is set, replicas may not come as documents.
};

/// Reads the API objects in JSON and YAML files, one by one. `-` is standard input, and a folder stands for
/// the `.json`, `.yaml` and `.yml` files below it, by name. An input_error names the file and the line.
void read_files(std::span<const std::string> paths, const file_listener& listener);

} // namespace usher::model
