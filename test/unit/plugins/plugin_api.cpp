// What the framework does for a plugin, and about a plugin's mistakes.

#include "usher/plugins/framework/node_points.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::plugin_api_suite {
namespace {

using namespace plugins;

class named_by_note final : public filter_plugin {
public:
  verdict filter(const subject& who, const node_info& node) const override {
    return node.node->name == who.note.as<std::string>() ? verdict{} : verdict::unresolvable("another node");
  }
  bool may_help(const rejection& earlier, const change& what) const override {
    return node_came_to_pass(earlier, what);
  }
};

} // namespace

TEST(a state that is read as another type throws) {
  const auto note = state::of(std::int32_t{7});
  CHECK_EQUAL(note.as<std::int32_t>(), 7);
  const auto sent = state::from_bytes(note.to_bytes());
  CHECK_EQUAL(sent.as<std::int32_t>(), 7);
  for (const auto& each : {note, sent}) {
    std::string problem;
    try {
      each.as<float>();
    } catch (const std::logic_error& error) {
      problem = error.what();
    }
    CHECK_CONTAINS(problem, "state as float");
  }
}

TEST(a hint that asks the filter gives it the note) {
  const model::pod pod;
  const auto note = state::of(std::string{"n2"});
  CHECK(!named_by_note{}.may_help({pod, note}, node_change{nullptr, a_node{"n1"}}));
  CHECK(named_by_note{}.may_help({pod, note}, node_change{nullptr, a_node{"n2"}}));
}

TEST(an unknown plugin may be one whose file was not loaded) {
  CHECK_CONTAINS(refusal_of([] { profile_of("plugins: {score: {enabled: [{name: RecentlyUsed}]}}"); }),
                 "--plugin");
}

TEST(every field of a pod but its status and its binding counts as a change) {
  struct row {
    const char* field;
    void (*edit)(model::pod&);
    bool counts;
  };
  for (const auto& [field, edit, counts] : std::vector<row>{
         {"a rare field", [](model::pod& pod) { pod.spec.rare.edit().volume_images = {"a"}; }, true},
         {"limits", [](model::pod& pod) { pod.limits.cpu = 1; }, true},
         {"a detail", [](model::pod& pod) { pod.details.edit().controller_uid = "b"; }, true},
         {"an annotation",
          [](model::pod& pod) {
            pod.annotations = {{"a", "b"}};
          },
          true},
         {"a rare field that is as usual", [](model::pod& pod) { pod.spec.rare.edit(); }, false},
         {"its node", [](model::pod& pod) { pod.node_name = "n1"; }, false},
         {"its whole object", [](model::pod& pod) { pod.whole = model::whole_object{"{}"}; }, false}}) {
    const story told{field};
    model::pod before;
    before.details.edit().controller_uid = "a";
    auto after = before;
    edit(after);
    CHECK_EQUAL(differ_for_plugins(before, after), counts);
  }
}

} // namespace usher::test::plugin_api_suite
