// A plugin's file whose plugins do as the annotations of a pod say.
#include "usher/plugins/plugin_file.hpp"

#include <thread>

namespace {

using namespace usher;
using namespace usher::plugins;
using namespace std::chrono_literals;

std::string annotation(const model::label_set& annotations, std::string_view key) {
  const auto* value = find_label(annotations, key);
  return value != nullptr ? *value : "";
}

/// A pod with the annotation `team` goes to a node that has the same, and one with `throw` makes it throw.
class team final : public filter_plugin {
public:
  static constexpr std::string_view name = "example.com/Team";

  verdict filter(const subject& who, const node_info& node) const override {
    if (!annotation(who.pod.annotations, "throw").empty())
      throw std::runtime_error{"a planted fault"};
    const auto wanted = annotation(who.pod.annotations, "team");
    return wanted.empty() || wanted == annotation(node.node->annotations, "team")
             ? verdict{}
             : verdict::unresolvable("node(s) belong to another team");
  }
  event_set retry_on() const override { return event::node_added | event::node_updated; }
};

/// Answers from another thread. It refuses a pod whose annotation `refuse` names the extension point.
class approval final : public permit_plugin, public pre_bind_plugin {
public:
  static constexpr std::string_view name = "example.com/Approval";

  step permit(const placement& where, const node_table& /*cluster*/) const override {
    return ask(where, "permit");
  }
  step pre_bind(const placement& where) const override { return ask(where, "preBind"); }

private:
  static step ask(const placement& where, const std::string& point) {
    const auto answer = annotation(where.pod->annotations, "refuse") == point
                          ? verdict::unresolvable("refused at " + point)
                          : verdict{};
    return step::after([answer](const completion& done) { std::thread{done, answer}.detach(); }, 30s);
  }
};

} // namespace

USHER_PLUGINS(team, approval)
