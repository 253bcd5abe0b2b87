#include "usher/cli/daemon/logging.hpp"

#include <boost/json/serialize.hpp>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace usher::cli {

model::logger make_logger(int verbosity, bool as_json, bool is_split) {
  const auto logger_on = [as_json](spdlog::sink_ptr sink) {
    auto result = std::make_shared<spdlog::logger>("usher", std::move(sink));
    result->set_pattern(as_json ? R"({"ts":%E%e,"level":"%l",%v})" : "%L%m%d %H:%M:%S.%f %7P usher] %v");
    return result;
  };
  const auto errors = logger_on(std::make_shared<spdlog::sinks::stderr_sink_mt>());
  const auto news = is_split ? logger_on(std::make_shared<spdlog::sinks::stdout_sink_mt>()) : errors;
  const auto write = [errors, news, as_json](model::severity severity, int level, std::string_view text) {
    const auto& output = severity == model::severity::info ? news : errors;
    const auto line = as_json ? fmt::format(R"("v":{},"msg":{})", level,
                                            boost::json::serialize(boost::json::string_view{text}))
                              : printable(text);
    output->log(severity == model::severity::info      ? spdlog::level::info
                : severity == model::severity::warning ? spdlog::level::warn
                                                       : spdlog::level::err,
                line);
  };
  return {write, verbosity};
}

model::logger make_plain_logger() {
  const auto write = [](model::severity severity, int /*level*/, std::string_view text) {
    const auto* lead = severity == model::severity::info      ? ""
                       : severity == model::severity::warning ? "Warning: "
                                                              : "Error: ";
    std::fputs((lead + printable(text) + '\n').c_str(), stderr);
  };
  return {write, 0};
}

} // namespace usher::cli
