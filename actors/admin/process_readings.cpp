#include "usher/actors/admin/process_readings.hpp"

#include "usher/model/base/metrics.hpp"

#include <filesystem>
#include <fstream>
#include <sys/resource.h>
#include <unistd.h>

namespace usher::actors {

model::readings measure_process() {
  namespace metrics = model::metrics;
  model::readings result;
  if (timespec used{}; clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0)
    result.add(metrics::cpu, {}, static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0)
    result.add(metrics::max_files, {}, files.rlim_cur);
  if (long mapped = 0, resident = 0; std::ifstream{"/proc/self/statm"} >> mapped >> resident) {
    result.add(metrics::virtual_memory, {}, mapped * sysconf(_SC_PAGESIZE));
    result.add(metrics::resident_memory, {}, resident * sysconf(_SC_PAGESIZE));
  }
  std::error_code error;
  for (std::filesystem::directory_iterator each{"/proc/self/fd", error}; !error && each != end(each);
       each.increment(error))
    result.add(metrics::open_files, {}, 1);
  return result;
}

} // namespace usher::actors
