#include "usher/model/formats/yaml.hpp"
#include "usher/model/formats/yaml_scalar.hpp"
#include "usher/model/formats/yaml_tree.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <yaml.h>

#include <algorithm>

namespace usher::model {
namespace json = boost::json;
namespace {

/// Other parsers know more ways to spell a number or a boolean, so whatever might be one is quoted. So is a
/// text that may need escapes, which keeps it on one line. libyaml quotes what YAML's syntax demands.
yaml_scalar_style_t style_of(std::string_view text) {
  const bool is_ambiguous = text.size() < 2 || typed_scalar(text) || text.front() == '0' || text == "<<" ||
                            std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c > '~'; });
  return is_ambiguous ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
}

/// libyaml's emitter, for one document.
class yaml_writer {
public:
  yaml_writer() {
    check(yaml_emitter_initialize(&emitter_));
    yaml_emitter_set_output(&emitter_, append, &text_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
  }

  yaml_writer(const yaml_writer&) = delete;
  yaml_writer& operator=(const yaml_writer&) = delete;

  ~yaml_writer() { yaml_emitter_delete(&emitter_); }

  std::string write(const json::value& document) && {
    emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, implicit);
    add(document);
    emit(yaml_document_end_event_initialize, implicit);
    emit(yaml_stream_end_event_initialize);
    return std::move(text_);
  }

private:
  static constexpr int implicit = 1; ///< Leaves out a tag, or the marker of a document.

  /// With well-formed events and valid UTF-8, libyaml can fail only for lack of memory.
  static void check(int has_succeeded) {
    if (has_succeeded == 0)
      throw std::bad_alloc{};
  }

  /// No exception may pass through libyaml, which is C.
  static int append(void* text, unsigned char* bytes, std::size_t size) {
    try {
      static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
      return 1;
    } catch (const std::bad_alloc&) {
      return 0;
    }
  }

  void emit(auto initialize, auto... arguments) {
    yaml_event_t event;
    check(initialize(&event, arguments...));
    check(yaml_emitter_emit(&emitter_, &event));
  }

  void add_scalar(const std::string& text, yaml_scalar_style_t style) {
    emit(yaml_scalar_event_initialize, nullptr, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
         static_cast<int>(text.size()), implicit, implicit, style);
  }

  void add_string(std::string_view text) { add_scalar(as_valid_utf8(text), style_of(text)); }

  void add(const json::value& value) {
    if (const auto* object = value.if_object()) {
      std::vector<std::string_view> keys;
      for (const auto& member : *object)
        keys.emplace_back(member.key());
      std::ranges::sort(keys);
      emit(yaml_mapping_start_event_initialize, nullptr, nullptr, implicit, YAML_BLOCK_MAPPING_STYLE);
      for (const auto key : keys) {
        add_string(key);
        add(object->at(key));
      }
      emit(yaml_mapping_end_event_initialize);
    } else if (const auto* array = value.if_array()) {
      emit(yaml_sequence_start_event_initialize, nullptr, nullptr, implicit, YAML_BLOCK_SEQUENCE_STYLE);
      for (const auto& item : *array)
        add(item);
      emit(yaml_sequence_end_event_initialize);
    } else if (const auto* text = value.if_string()) {
      add_string(*text);
    } else {
      add_scalar(value.is_double() ? fmt::format("{:.15g}", value.get_double()) : json::serialize(value),
                 YAML_PLAIN_SCALAR_STYLE);
    }
  }

  std::string text_;
  yaml_emitter_t emitter_{};
};

} // namespace

std::string format_yaml(const json::value& document) {
  return yaml_writer{}.write(document);
}

} // namespace usher::model
