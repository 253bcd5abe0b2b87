#pragma once

#include "usher/model/base/input_error.hpp"

#include <span>
#include <string_view>
#include <vector>

/// A target gives arbitrary bytes to some parsers. Nothing but an input_error may come out of them.
namespace usher::fuzz {

struct target {
  std::string_view name; ///< Also that of its folder of seeds.
  void (*feed)(std::string_view input);
};

std::span<const target> all_targets();

void addresses(std::string_view input);
void admin(std::string_view input);
void amendments(std::string_view input);
void configuration(std::string_view input);
void credentials(std::string_view input);
void json(std::string_view input);
void list_watch(std::string_view input);
void manifests(std::string_view input);
void objects(std::string_view input);
void options(std::string_view input);
void plans(std::string_view input);
void policy(std::string_view input);
void protobuf(std::string_view input);
void extender_reply(std::string_view input);
void scalars(std::string_view input);
void selectors(std::string_view input);
void stored_moves(std::string_view input);
void tunnel(std::string_view input);
void wire(std::string_view input);
void yaml(std::string_view input);

/// Aborts unless it holds.
void require(bool holds, const char* promise);

/// False if `parse` throws an input_error. Outside this, one is a fault like any other exception.
template <class Parser>
bool accepts(Parser parse) {
  try {
    parse();
    return true;
  } catch (const model::input_error&) {
    return false;
  }
}

/// Removes the text up to the separator, and the separator too, and returns the former.
std::string_view take_until(std::string_view& text, std::string_view separator);

/// Cuts the input as a network might, and the same input always alike. No piece is empty.
std::vector<std::string> pieces_of(std::string_view input);

/// Writes a file in a folder that lasts as long as the process, and returns its path.
std::string scratch_file(const std::string& name, std::string_view bytes);

} // namespace usher::fuzz
