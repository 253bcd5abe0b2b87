#pragma once

#include "usher/explain/manifests/block_yaml.hpp"
#include "usher/explain/manifests/unpacker.hpp"
#include "usher/model/formats/yaml.hpp"

namespace usher::model {

/// Cuts YAML into documents, and a list into its `items`, as the bytes arrive. So a dump of any length is
/// read in the memory of one object. From the first item that cannot stand alone, such as one with an anchor,
/// the rest of its document is read as a whole.
class yaml_splitter {
public:
  static constexpr std::size_t max_whole_bytes = 256 << 20;

  yaml_splitter(unpacker& into, std::size_t first_line, const std::function<void(std::string)>& on_caveat);

  void feed(std::string bytes);
  void finish();

private:
  enum class phase : std::uint8_t { head, before_items, items, rest };

  void add_line(std::string_view line);
  void add_among_items(std::string_view line, std::size_t indent);
  void end_item();
  void end_document();
  void check_size(std::size_t more);

  unpacker& into_;
  block_yaml_parser quick_;
  yaml_reader full_;
  std::string carried_; ///< The start of a line.
  bool follows_return_ = false;
  std::size_t line_; ///< The number of the one that is being added.

  phase phase_ = phase::head;
  std::string document_; ///< Without the items that have been cut out.
  std::size_t first_line_;
  std::size_t cut_at_ = 0;
  std::size_t cut_lines_ = 0;
  bool is_known_list_ = false;
  std::string item_;
  std::size_t item_line_ = 0;
  std::size_t item_indent_ = 0;
};

} // namespace usher::model
