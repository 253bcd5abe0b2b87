#include "usher/cli/run.hpp"

#include <cerrno>
#include <dlfcn.h>
#include <new>
#include <pthread.h>

/// jemalloc reads this, and then $MALLOC_CONF. One thread decodes objects and another replaces them, so with
/// an arena for each, what the first has freed is of no use to the second. Each thread still has a cache of
/// its own.
const char* malloc_conf = "narenas:1";

/// Tells the new-handler, if there is one, of a thread that gets no memory for its stack. The exception that
/// std::thread throws comes too late: CAF has counted the thread by then, and aborts or waits for it for
/// ever.
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                              void* argument) noexcept {
  static const auto usual = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  const int error = usual(thread, attributes, start, argument);
  if (const auto handler = std::get_new_handler(); error != 0 && errno == ENOMEM && handler != nullptr)
    handler();
  return error;
}

int main(int argc, char** argv) {
  return usher::cli::run({argv + 1, argv + argc});
}
