#include "usher/actors/elector/election.hpp"

#include "usher/model/formats/json_parser.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/test.hpp"

namespace usher::test::election_suite {
namespace {

using namespace std::chrono_literals;
using messages::standing;

/// One candidate with the default times, and a server that keeps the Lease.
struct contest {
  explicit contest(bool contends = true) {
    if (contends)
      me.contend();
  }

  actors::election me{{"me"}, {}};
  model::instant now = model::instant{} + 1h;
  model::lease stored;
  int versions = 0;
  messages::leadership status;
  int refusal = -1; ///< Unless it is negative, the status of every answer.
  bool loses_answer = false;
  int requests = 0;
  strings events;

  void rival_writes(model::lease_spec spec) { stored = {std::move(spec), std::to_string(++versions)}; }

  messages::lease_reply serve(const messages::lease_request& request) {
    ++requests;
    if (refusal >= 0)
      return {{refusal}};
    if (!request.write)
      return {{stored.resource_version.empty() ? 404 : 200}, stored};
    if (request.write->resource_version != stored.resource_version)
      return {{409}};
    rival_writes(request.write->spec);
    stored.handover = request.write->handover;
    if (!request.event.empty())
      events.push_back(request.event);
    return std::exchange(loses_answer, false) ? messages::lease_reply{{0, "lost", true}}
                                              : messages::lease_reply{{200}, stored};
  }

  void settle(model::duration latency = {}) {
    for (;;) {
      const auto [request, news] = me.advance(model::timestamp{now.time_since_epoch()}, now);
      status = news.value_or(status);
      if (!request)
        return;
      auto reply = serve(*request);
      me.receive(std::move(reply), now += std::exchange(latency, {}));
    }
  }

  /// Wakes it only when it asks to be.
  void pass(model::duration span) {
    const auto end = now + span;
    for (settle(); me.next_deadline().value_or(model::instant::max()) <= end; settle())
      now = *me.next_deadline();
    now = end;
  }
};

} // namespace

TEST(a Lease that is not there is created and then renewed each period) {
  contest race;
  race.settle();
  CHECK_EQUAL(race.stored.spec, {"me", 15, "1970-01-01T01:00:00.000000Z", "1970-01-01T01:00:00.000000Z", 0});
  race.pass(5s);
  CHECK_EQUAL(race.stored.spec, {"me", 15, "1970-01-01T01:00:00.000000Z", "1970-01-01T01:00:04.000000Z", 0});
  CHECK_EQUAL(race.status.permit.until, race.now + 11s);
  CHECK_EQUAL(race.status.permit.lease_ends, race.now + 14s);
  CHECK_EQUAL(race.requests, 4);
  CHECK_EQUAL(race.events, {"me became leader"});
}

TEST(a handover reaches the next leader and no later one) {
  contest first, second;
  first.settle();
  first.me.resign(model::handover{12, 3});
  first.settle();
  second.stored = first.stored;
  second.versions = first.versions;
  second.loses_answer = true;
  second.pass(10s);
  CHECK_EQUAL(second.status.handover, model::handover{12, 3});
  CHECK_EQUAL(second.stored.handover, std::nullopt);

  const auto read_back = [&](std::string_view from, std::string_view to) {
    auto text = encode_lease(first.stored, "a", "b");
    text.replace(text.find(from), from.size(), to);
    text.insert(text.find(R"("name":)"), R"("resourceVersion":"1",)");
    return decode_lease(model::json_parser{}.parse(text)).handover;
  };
  CHECK_EQUAL(read_back("", ""), model::handover{12, 3});
  CHECK_EQUAL(read_back(R"("renewTime":"1970)", R"("renewTime":"1971)"),
              std::nullopt); // kube-scheduler has led.
  CHECK_EQUAL(read_back(R"("holderIdentity":")", R"("holderIdentity":"other)"), std::nullopt);
  CHECK_EQUAL(read_back(" 12 3", " twelve"), std::nullopt);
}

TEST(a standby waits out the term of the holder from the last change that it saw) {
  contest race;
  race.rival_writes({"rival", 40, "long ago", "long ago", 3});
  race.pass(30s);
  race.rival_writes({"rival", 40, "long ago", "still long ago", 3});
  race.me.receive(messages::lease_changed{"rival"});
  race.pass(40s - 1ms);
  CHECK_EQUAL(race.status.standing, standing::standing_by);
  race.pass(1ms);
  CHECK_EQUAL(race.status.standing, standing::leading);
  CHECK_EQUAL(race.stored.spec.transitions, 4);
}

TEST(a release is taken up at once if the watch shows it and otherwise by polling) {
  for (const bool is_watched : {true, false}) {
    contest race;
    race.rival_writes({"rival", 15});
    race.settle();
    race.rival_writes({"", 1});
    if (is_watched)
      race.me.receive(messages::lease_changed{""});
    race.pass(is_watched ? 0s : 4400ms);
    CHECK_EQUAL(race.status.standing, standing::leading);
  }
}

TEST(it looks on until it is told to contend and then knows whether anyone has led meanwhile) {
  for (const bool had_rival : {false, true}) {
    contest race{false};
    race.rival_writes({"", 1});
    race.pass(1min);
    CHECK_EQUAL(race.status.standing, standing::standing_by);
    if (had_rival) // It has come and gone between two looks.
      race.rival_writes({"", 1, "then", "then", 1});
    race.me.contend();
    race.settle();
    CHECK_EQUAL(race.status.standing, standing::leading);
    CHECK_EQUAL(race.status.had_rival, had_rival);
  }
}

TEST(a deleted Lease is left to its holder to create again) {
  contest standby;
  standby.rival_writes({"rival", 15});
  standby.settle();
  standby.stored = {};
  standby.me.receive(messages::lease_changed{""});
  standby.pass(14s);
  CHECK_EQUAL(standby.status.standing, standing::standing_by);
  standby.pass(1s);
  CHECK_EQUAL(standby.status.standing, standing::leading);

  contest leader;
  leader.settle();
  leader.stored = {};
  leader.pass(2s);
  CHECK_EQUAL(leader.status.standing, standing::leading);
  CHECK_EQUAL(leader.stored.spec.holder, "me");
}

TEST(a leader outlasts failures and lost answers until its permit ends) {
  contest race;
  race.settle();
  race.loses_answer = true;
  race.pass(4s);
  const auto until = race.status.permit.until;
  CHECK(until > race.now + 10s);
  race.refusal = 500;
  race.pass(until - race.now - 1ms);
  CHECK_EQUAL(race.status.standing, standing::leading);
  CHECK(race.requests < 40);
  race.pass(1ms);
  CHECK_EQUAL(race.status.standing, standing::deposed);
  CHECK(!race.status.permit.allows(true, race.now - 1h));
}

TEST(a leader that was frozen does not even renew) {
  contest race;
  race.settle();
  race.now += 13s;
  race.settle();
  CHECK_EQUAL(race.status.standing, standing::deposed);
  CHECK_EQUAL(race.requests, 2);
}

TEST(a permit counts from when the renewal was sent) {
  contest race;
  race.settle();
  const auto sent_at = race.now += 2s;
  race.settle(1s);
  CHECK_EQUAL(race.status.permit.until, sent_at + 12s);
}

TEST(slow writes lengthen the term at once and no renewal ends it sooner than the one before) {
  contest race;
  race.pass(1s);
  race.me.receive(messages::slow_writes{35s}, race.now);
  race.settle();
  CHECK_EQUAL(race.stored.spec.duration_seconds, 39);
  CHECK_EQUAL(race.status.permit.until, race.now + 12s);
  for (int second = 0; second < 100; ++second) {
    const auto promised = race.status.permit.lease_ends;
    race.pass(1s);
    CHECK(race.status.permit.lease_ends >= promised);
    CHECK(race.now + std::chrono::seconds{race.stored.spec.duration_seconds} >=
          race.status.permit.lease_ends);
    CHECK(second >= 58 || race.status.permit.lease_ends >= race.now + 35s);
  }
  CHECK_EQUAL(race.stored.spec.duration_seconds, 15);
}

TEST(the Lease outlasts a slow handler but not a stuck one) {
  for (const model::duration silence : {35s, 45s}) {
    contest race;
    race.me.receive(messages::confirm_alive{race.now + 30s}, race.now);
    race.pass(silence);
    race.me.receive(messages::confirm_alive{race.now + 30s}, race.now);
    race.pass(20s);
    CHECK_EQUAL(race.status.standing, silence == 35s ? standing::leading : standing::deposed);
  }
}

TEST(a leader that is stopping renews no more but can release while its term lasts) {
  contest race;
  race.settle();
  race.me.receive(messages::slow_writes{35s}, race.now);
  race.settle();
  const auto last = race.stored.spec;
  race.me.receive(messages::confirm_alive{model::instant::min()}, race.now);
  race.pass(30s);
  CHECK_EQUAL(race.stored.spec, last);
  race.me.resign();
  race.settle();
  CHECK_EQUAL(race.stored.spec.holder, "");
}

TEST(a standby that is stuck leaves the Lease to another) {
  contest race;
  race.me.receive(messages::confirm_alive{race.now + 30s}, race.now);
  race.rival_writes({"rival", 40});
  race.pass(2min);
  CHECK_EQUAL(race.stored.spec.holder, "rival");
  race.me.receive(messages::confirm_alive{race.now + 30s}, race.now);
  race.settle();
  CHECK_EQUAL(race.status.standing, standing::leading);
}

TEST(a stale word of the watch deposes nobody but a read does) {
  contest race;
  race.settle();
  race.me.receive(messages::lease_changed{"rival"});
  race.settle();
  CHECK_EQUAL(race.status.standing, standing::leading);
  race.rival_writes({"rival", 15});
  race.me.receive(messages::lease_changed{"rival"});
  race.settle();
  CHECK_EQUAL(race.status.standing, standing::deposed);
}

TEST(only its own Lease is released) {
  for (const std::string holder : {"me", "rival"}) {
    contest race;
    race.settle();
    race.rival_writes({holder, 15, "then", "now", 2});
    race.me.resign();
    race.settle();
    CHECK_EQUAL(race.stored.spec.holder, holder == "me" ? "" : "rival");
    CHECK_EQUAL(race.stored.spec.transitions, 2);
    CHECK_EQUAL(race.status.standing, holder == "me" ? standing::resigned : standing::deposed);
  }
  contest unreachable;
  unreachable.settle();
  unreachable.refusal = 0;
  unreachable.me.resign();
  unreachable.settle();
  CHECK_EQUAL(unreachable.status.standing, standing::resigned);
}

TEST(an update keeps what it does not know) {
  const document stored{
    "{metadata: {resourceVersion: '7', labels: {a: b}}, spec: {holderIdentity: x, strategy: Oldest}}"};
  auto lease = model::decode_lease(stored.root());
  lease.spec.holder = "me";
  const auto text = encode_lease(lease, "space", "name");
  for (const auto* part : {R"("labels":{"a":"b"})", R"("strategy":"Oldest")", R"("resourceVersion":"7")",
                           R"("holderIdentity":"me")"})
    CHECK_CONTAINS(text, part);
}

} // namespace usher::test::election_suite
