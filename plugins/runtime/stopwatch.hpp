#pragma once

#include "usher/plugins/framework/plugin.hpp"

namespace usher::plugins {

/// Is told as the steps of one attempt end, so that it can time them. This one does nothing.
class stopwatch {
public:
  virtual ~stopwatch() = default;
  virtual void plugin_ran(extension_point /*point*/, plugin_id /*plugin*/, code /*status*/) {}
  virtual void point_ended(extension_point /*point*/, code /*status*/) {}

  static stopwatch& none() {
    static stopwatch idle;
    return idle;
  }
};

} // namespace usher::plugins
