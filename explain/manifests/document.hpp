#pragma once

#include "usher/model/formats/field.hpp"

#include <functional>
#include <memory>
#include <optional>

namespace usher::model {

/// Where an object was written.
struct provenance {
  std::string file;
  std::shared_ptr<const std::string> text; ///< The part of the file that it is in. Null if there is none.
  std::size_t first_line = 1;              ///< Of that part.
  std::string path;                        ///< To the object in that part, such as `items[3]`.
};

/// One API object, which is not a list. It borrows the object, unless it comes from `kept` or `with`.
struct document {
  field object;
  std::string kind; ///< Its own, or that which its list implies.
  provenance from;
  std::shared_ptr<const boost::json::value> owned;

  document kept() const;
  /// The same with another object.
  document with(boost::json::value changed) const;
  /// A copy of the object, to be changed.
  boost::json::value copy() const;

  /// Whether it has been through an API server, as opposed to having been written by hand.
  bool is_stored() const;
  /// Such as `Pod "web"`.
  std::string title() const;
  /// Puts the file, the title and the line around a problem that starts with the path of a field.
  std::string describe(std::string_view problem) const;

  /// Runs `read`, and describes an input_error that it throws.
  template <class Reader>
  decltype(auto) within(Reader read) const {
    try {
      return read();
    } catch (const input_error& error) {
      throw input_error{describe(error.what())};
    }
  }
};

/// What a document says.
enum class role : std::uint8_t {
  state,  ///< This is in the cluster. If it is written by hand, it has just been created.
  live,   ///< The same from an API server. As in the scheduler, an unreadable object is no reason to stop.
  change, ///< Apply this, in place of what has its name.
};

using document_handler = std::function<void(const document&)>;

/// `default` if it names none.
std::string namespace_of(const field& object);
/// The entry of its `ownerReferences` that is its controller. Nothing if it has none.
std::optional<field> controller_of(const field& object);

/// The member, which is made an empty mapping if it is absent or null.
boost::json::value& mapping_at(boost::json::value& parent, std::string_view key);
/// The same for a list.
boost::json::value& list_at(boost::json::value& parent, std::string_view key);
/// A value with storage of its own. An absent one gives an empty mapping.
boost::json::value copy_of(const field& source);

} // namespace usher::model
