#pragma once

#include "usher/model/words.hpp"
#include "usher/plugins/framework/binding_points.hpp"
#include "usher/plugins/framework/obstacle.hpp"
#include "usher/plugins/framework/queue_points.hpp"
#include "usher/plugins/framework/registry.hpp"
#include "usher/release.hpp"

/// All that an outside plugin needs.
///
/// A file for `usher --plugin` ends with `USHER_PLUGINS(one_class, another)`. It loads only in the release
/// that it was built against: what is promised is that its source keeps compiling.

// These two settings of libstdc++ change the layout of its containers.
#if defined(_GLIBCXX_DEBUG) || (defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI)
#define USHER_PLUGIN_STAMP USHER_RELEASE " with another layout of the standard library"
#else
#define USHER_PLUGIN_STAMP USHER_RELEASE
#endif

/// The stamp is text that usher finds in the file, so that it runs no code of one that it has to refuse.
#define USHER_PLUGINS(...)                                                                                   \
  extern "C" [[gnu::visibility("default")]] const char usher_plugin_stamp[] =                                \
    "usher plugin for " USHER_PLUGIN_STAMP;                                                                  \
  extern "C" [[gnu::visibility("default")]] void usher_add_plugins(::usher::plugins::registry& known) {      \
    ::usher::plugins::describe_all<__VA_ARGS__>(known);                                                      \
  }

namespace usher::plugins {

template <class... Plugins>
void describe_all(registry& known) {
  (known.push_back(describe<Plugins>()), ...);
}

} // namespace usher::plugins
