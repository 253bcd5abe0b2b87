#pragma once

#include "usher/explain/manifests/document.hpp"

#include <vector>

namespace usher::model {

/// Turns the values of one file into documents, by opening lists.
class unpacker {
public:
  /// If `is_lenient`, a value that is no API object is passed over. Otherwise it is handed on, to be refused.
  unpacker(std::string file, document_handler on_document, bool is_lenient)
    : file_(std::move(file)), on_document_(std::move(on_document)), is_lenient_(is_lenient) {}

  const std::string& file() const { return file_; }
  provenance part(std::string text, std::size_t first_line, std::string path = {}) const;

  /// A value at the top of the file. If items have been cut out of it, this ends their list.
  void add(const boost::json::value& whole, const provenance& from);
  /// What precedes the items that are cut out of a list, which may say what they are.
  void begin_list(const boost::json::value& head);
  void add_item(const boost::json::value& item, const provenance& from);

  /// Its own or that which its list implies. Empty if it is no mapping.
  std::string_view kind_of_item(const boost::json::value& item) const;

  /// With empty lists.
  std::size_t count() const { return count_; }
  bool has_passed_over() const { return has_passed_over_; }

private:
  void unpack(const boost::json::value& value, const std::string& implied_kind, const provenance& from);

  std::string file_;
  document_handler on_document_;
  bool is_lenient_;
  std::string implied_kind_;
  std::vector<document> kindless_; ///< Their list's kind says what they are, and it follows them.
  std::size_t count_ = 0;
  bool has_passed_over_ = false;
};

} // namespace usher::model
