#include "usher/cel/selector.hpp"

namespace usher::cel {

struct selector::program {
  std::string error = "1:1: no expression is supported";
};

selector::selector(std::string_view, dialect) : program_(std::make_shared<program>()) {}

const std::string& selector::compile_error() const {
  return program_->error;
}

answer selector::evaluate(const device_facts&) const {
  return {.error = program_->error};
}

} // namespace usher::cel
