#pragma once

#include "usher/model/formats/bracket_matcher.hpp"

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace usher::model {

/// The largest object that is read from a list, a watch or a file. etcd refuses one above 1.5 MiB by default.
inline constexpr std::size_t max_object_bytes = 32 << 20;

/// Cuts a JSON object into the elements of its `items` and the rest, as the bytes arrive, so that a list of
/// any length is read in the memory of one item. It follows only strings and brackets: the parts still need
/// parsing.
class list_splitter {
public:
  using item_handler = std::function<void(std::string_view)>;
  /// Given the bytes from the bracket that opens an item, it returns the item's length if it knows that, or
  /// 0.
  using item_measure = std::function<std::size_t(std::string_view)>;

  /// Returns the bytes after the end of the object. Throws an input_error if a part is too large.
  std::string_view feed(std::string_view bytes, const item_handler& on_item,
                        const item_measure& measure = {});

  bool started() const { return !envelope_.empty(); }
  bool finished() const { return started() && depth_ == 0; }
  /// The object with its `items` emptied.
  const std::string& envelope() const { return envelope_; }
  /// What has come of an item that is not whole yet, with the blanks before it.
  const std::string& open_item() const { return item_; }

private:
  std::size_t skip_string(std::string_view bytes, std::size_t from);
  bool at_items_key() const;
  void keep(std::string_view bytes);
  void finish_item(std::string_view tail, const item_handler& on_item);

  std::string envelope_;
  std::string item_;       ///< The start of an item that continues in the next bytes.
  bracket_matcher deeper_; ///< For what is nested more deeply than the items.
  std::size_t depth_ = 0;
  bool in_items_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

} // namespace usher::model
