#pragma once

#include "usher/model/base/logger.hpp"
#include "usher/plugins/runtime/profile.hpp"

#include <stdexcept>

namespace usher::plugins {

/// A plugin has thrown where it has no verdict to give. Whoever runs the attempt fails it with this text.
class plugin_fault : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Wraps a plugin, so that whatever it throws costs one attempt and nothing else.
///
/// | From | It becomes |
/// |---|---|
/// | a method with a verdict | an error verdict |
/// | a score, a survey, a scanner's answer or `choose` | a plugin_fault |
/// | a signature, `may_help`, `on_start`, `goes_before`, Unreserve or PostBind | a log line |
/// | a description for `explain` | a log line, and no description |
/// | an edit that a description proposes | a log line, and a plugin_fault |
profile::instance guard(const std::string& name, std::shared_ptr<const plugin> inner,
                        const model::logger& log);

/// Call it in a handler. It says what is being handled.
std::string describe_exception();

} // namespace usher::plugins
