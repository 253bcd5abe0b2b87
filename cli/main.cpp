#include "usher/cli/run.hpp"

/// jemalloc reads this, and then $MALLOC_CONF. One thread decodes objects and another replaces them, so with
/// an arena for each, what the first has freed is of no use to the second. Each thread still has a cache of
/// its own.
const char* malloc_conf = "narenas:1";

int main(int argc, char** argv) {
  return usher::cli::run({argv + 1, argv + argc});
}
