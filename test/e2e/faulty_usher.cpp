// usher with one more plugin of its own, which throws, waits on a pipe or never returns if the pod's name
// says so.

#include "usher/cli/run.hpp"
#include "usher/plugins/framework/node_points.hpp"

#include <fstream>
#include <unistd.h>

namespace {

using namespace usher::plugins;

class faulty final : public pre_filter_plugin {
public:
  static constexpr std::string_view name = "Faulty";

  pre_filter_result pre_filter(const usher::model::pod& pod, const node_table& /*cluster*/) const override {
    if (pod.name == "throws")
      throw std::runtime_error{"a planted fault"};
    if (const char* pipe = std::getenv("FAULTY_PIPE"); pipe != nullptr && pod.name == "slow")
      std::ifstream{pipe}.get();
    while (pod.name == "hangs")
      pause();
    return {};
  }
};

} // namespace

int main(int argc, char** argv) {
  auto own = describe<faulty>(1);
  own.is_trusted = true;
  return usher::cli::run({argv + 1, argv + argc}, {own});
}
