#include "usher/apiclient/writes/amendments.hpp"

#include "usher/actors/binder/amendment_run.hpp"
#include "usher/apiclient/writes/protobuf_claims.hpp"
#include "usher/scheduling/cycle/assumed_objects.hpp"
#include "usher/test/support/claims.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/format.h>

namespace usher::test::amendments_suite {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using model::amend_object;
using model::resource_claim;

model::object_ptr claim_at(int version, std::string_view fields = {}) {
  auto claim = *a_device_claim("c", gpus(), fields);
  claim.version = std::to_string(version);
  return std::make_shared<const model::object>(std::move(claim));
}

constexpr auto protection = "metadata: {finalizers: [resource.kubernetes.io/delete-protection]}";

amend_object reserving(model::object_ptr base, const std::string& pod = "pod") {
  const auto given = *claim_at(0, allocated("n1", "a"))->as<resource_claim>().allocation;
  return {std::move(base), model::reserve_devices{{pod, pod}, given, true}};
}

model::write_result holding(model::object_ptr object) {
  return {.status = 200, .object = std::move(object)};
}

/// What a run sends when it gets these answers, and how it stands afterwards. It waits when it has to.
std::string course_of(const std::vector<model::write_result>& answers, bool is_called_off = false) {
  actors::amendment_run run{reserving(claim_at(1))};
  model::instant now;
  std::string course;
  for (const auto& answer : answers) {
    now = std::max(now, run.due_at());
    const auto sent = run.next(now);
    const auto* write = std::get_if<amend_object>(&sent);
    course += write != nullptr ? "write@" + write->base->version + ' ' : "read ";
    run.receive(answer, now);
    if (is_called_off)
      run.call_off();
  }
  return course + (run.is_in_effect() ? "done" : run.is_over() ? "failed: " + run.problem() : "...");
}

bool is_allocated(const model::object_ptr& claim) {
  return claim->as<resource_claim>().allocation.has_value();
}

} // namespace

TEST(an amendment is written again for as long as that can help) {
  const model::write_result conflict{409, "conflict"};
  const model::write_result lost{0, "lost", true};
  const auto ours = holding(claim_at(9, allocated("n1", "a", "pod")));
  CHECK_EQUAL(course_of({holding(claim_at(2, protection)), ours}), "write@1 write@2 done");
  CHECK_EQUAL(course_of({conflict, holding(claim_at(5)), ours}), "write@1 read write@5 done");
  CHECK_EQUAL(course_of({lost, ours}), "write@1 read done");
  CHECK_EQUAL(course_of({lost, lost, holding(claim_at(1)), ours}), "write@1 read read write@1 done");
  CHECK_EQUAL(course_of({{403, "denied"}, holding(claim_at(1))}), "write@1 read failed: denied");
  CHECK_EQUAL(course_of({{404, "gone"}}), "write@1 failed: gone");
  CHECK_EQUAL(course_of({conflict, holding(claim_at(5, allocated("n2", "b")))}),
              "write@1 read failed: ResourceClaim default/c has been allocated other devices");
  CHECK_EQUAL(course_of({conflict, holding(claim_at(5, "metadata: {uid: new}"))}),
              "write@1 read failed: ResourceClaim default/c has been replaced");

  std::vector<model::write_result> endless;
  for (int version = 2; version < 8; ++version)
    endless.insert(endless.end(), {conflict, holding(claim_at(version))});
  endless.pop_back();
  CHECK(course_of(endless).ends_with("write@6 failed: conflict"));
}

TEST(an amendment in doubt is not over until its write can no longer commit) {
  std::vector<model::write_result> answers{{504, "slow", true}, holding(claim_at(1))};
  CHECK_EQUAL(course_of(answers, true), "write@1 read ...");
  CHECK_EQUAL(course_of({answers[0], holding(claim_at(2))}, true), "write@1 read failed: slow");

  actors::amendment_run run{reserving(claim_at(1))};
  model::instant now;
  run.next(now);
  run.receive(answers[0], now);
  for (run.call_off(); !run.is_over(); run.receive(answers[1], now))
    CHECK(std::holds_alternative<model::read_object>(run.next(now = std::max(now, run.due_at()))));
  CHECK(now - model::instant{} >= actors::request_lifetime &&
        now - model::instant{} <= actors::request_lifetime + 10s);
}

TEST(a hold lasts until the watch has reached its write) {
  const auto key = claim_at(1)->key;
  scheduling::assumed_objects holds;
  const auto held = holds.assume("pod", reserving(claim_at(1))).object;
  CHECK(is_allocated(held) && !is_allocated(as_watched(held)));
  CHECK(is_allocated(holds.confirm("pod", key, "10")->object));
  CHECK(holds.forget("pod").empty());
  CHECK(is_allocated(holds.observe(key, claim_at(9, protection))));
  CHECK(!is_allocated(holds.observe(key, claim_at(11)))); // A list may skip the version that had it.
  CHECK_EQUAL(holds.size(), 0);
}

TEST(a hold that was never written ends with its last pod, or with its object) {
  scheduling::assumed_objects holds;
  holds.assume("first", reserving(claim_at(1), "first"));
  holds.assume("second", reserving(claim_at(1), "second"));
  CHECK_EQUAL(holds.forget("first").at(0).object->as<resource_claim>().consumers, {{"second", "second"}});
  CHECK(!is_allocated(holds.forget("second").at(0).object));

  holds.assume("pod", reserving(claim_at(1)));
  CHECK(!is_allocated(holds.observe(claim_at(1)->key, claim_at(2, "metadata: {uid: new}"))));
  CHECK_EQUAL(holds.size(), 0);
}

TEST(a patch names the version, and only the fields that it changes) {
  const auto patch_for = [](const amend_object& what) {
    const auto call = apiclient::request_to_amend(what);
    return call.path.substr(call.path.rfind('/')) + ' ' + call.body;
  };
  const std::string version = R"([{"op":"add","path":"/metadata/resourceVersion","value":"7"},)";
  CHECK_EQUAL(patch_for(reserving(claim_at(7, "metadata: {finalizers: [other]}"))),
              "/c " + version +
                R"({"op":"add","path":"/metadata/finalizers/-",)"
                R"("value":"resource.kubernetes.io/delete-protection"}])");
  CHECK_EQUAL(patch_for(reserving(claim_at(7, allocated("n1", "a", "other")))),
              "/status " + version +
                R"({"op":"add","path":"/status/reservedFor/-",)"
                R"("value":{"resource":"pods","name":"pod","uid":"pod"}}])");
  const model::assign_volume assignment{{"default", "c", "u"}};
  CHECK_CONTAINS(patch_for({a_volume("v"), assignment}), "bound-by-controller");
  CHECK(patch_for({a_volume("v", "1Gi", "spec: {claimRef: {namespace: default, name: c}}"), assignment})
          .find("bound-by") == std::string::npos);

  const auto first = apiclient::request_to_amend(reserving(claim_at(7, protection)));
  const auto written = fmt::format(R"({{"metadata":{{"name":"c"}},"status":{{"allocation":{}}}}})",
                                   first.body.substr(first.body.find(R"({"devices")"),
                                                     first.body.find(R"(},{"op":"add","path":"/status/res)") -
                                                       first.body.find(R"({"devices")")));
  CHECK_EQUAL(apiclient::with_object({200}, written, model::resource::resource_claims)
                .object->as<resource_claim>()
                .allocation,
              std::get<model::reserve_devices>(reserving(nullptr).change).allocation);
  CHECK(apiclient::with_object({200}, "{", model::resource::resource_claims).unknown);
  const auto* odd = R"({"metadata":{"name":"c"},"spec":{"devices":{"requests":[{}]}}})";
  CHECK(apiclient::with_object({200}, odd, model::resource::resource_claims).object != nullptr);
  CHECK_EQUAL(apiclient::with_object({200}, "{}", model::resource::resource_claims).status, 404);
}

TEST(a claim in protobuf is changed without touching its other bytes) {
  const auto field = [](char tag, const std::string& content) {
    return tag + (static_cast<char>(content.size()) + content);
  };
  const auto consumer = [&](const std::string& name) {
    return field(0x12, field(0x1a, "pods") + field(0x22, name) + field(0x2a, name));
  };
  const auto claim = [&](const std::string& metadata, const std::string& status) {
    return "k8s\0"s + field(0x0a, field(0x0a, "v1") + field(0x12, "ResourceClaim")) +
           field(0x12, field(0x0a, "\x38\x81\x01" + metadata) + field(0x12, "{ }") + field(0x1a, status));
  };
  const auto version = field(0x32, "7");
  const auto base = claim_at(7, allocated("n1", "a"));
  using apiclient::request_to_replace;
  CHECK_EQUAL(request_to_replace(reserving(claim_at(7)), claim("", "")).body,
              claim(version + field(0x72, std::string{model::claim_finalizer}), ""));
  CHECK_EQUAL(request_to_replace(reserving(base), claim("", consumer("x"))).body,
              claim(version, consumer("x") + consumer("pod")));
  CHECK_EQUAL(
    request_to_replace({base, model::unreserve_devices{"x"}}, claim("", consumer("x") + consumer("y"))).body,
    claim(version, consumer("y")));
  CHECK_EQUAL(refusal_of([&] { request_to_replace(reserving(base), claim("", "").substr(0, 9)); }),
              "not valid protobuf: end of buffer exception");
}

} // namespace usher::test::amendments_suite
