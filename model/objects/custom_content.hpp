#pragma once

#include "usher/model/api_resource.hpp"
#include "usher/model/base/wire.hpp"

#include <any>
#include <mutex>
#include <typeinfo>

namespace usher::model {

/// A plugin's struct for the objects of a kind that usher does not know. It has
///
///     static constexpr model::resource_names names{"example.com/v1", "Widget", "widgets"};
///     static widget decode(const model::field& object);
///
/// and members of the types that `model/base/wire.hpp` covers.
template <class Content>
concept custom_kind = std::is_same_v<decltype(Content::names), const resource_names>;

/// It is a hash, so that every process and every configuration gives the same number with no registry.
resource custom_kind_number(const resource_names& names, const std::type_info& content);

/// The number goes with the struct. So two plugins may read one API, each with a decoder of its own.
template <custom_kind Content>
resource kind_of() {
  static const auto number = custom_kind_number(Content::names, typeid(Content));
  return number;
}

/// The immutable value of such a struct. It is compared as bytes, and travels to a worker as bytes. There it
/// is decoded when it is first read.
class custom_content {
public:
  custom_content() = default;

  template <custom_kind Content>
  static custom_content of(Content value) {
    auto made = from_bytes(wire::encode(value));
    std::call_once(made.box_->decoded, [&] { made.box_->value = std::move(value); });
    return made;
  }

  template <custom_kind Content>
  const Content& as() const {
    std::call_once(box_->decoded, [&] { box_->value = wire::decode<Content>(box_->bytes); });
    return std::any_cast<const Content&>(box_->value);
  }

  static custom_content from_bytes(std::string bytes);
  const std::string& to_bytes() const { return box_->bytes; }
  bool operator==(const custom_content& other) const { return to_bytes() == other.to_bytes(); }

private:
  struct box {
    std::string bytes;
    std::once_flag decoded;
    std::any value;
  };

  std::shared_ptr<box> box_ = std::make_shared<box>();
};

} // namespace usher::model
