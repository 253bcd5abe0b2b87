#include "usher/plugins/queues/claim_charges.hpp"

#include <ranges>

namespace usher::plugins {
namespace {

/// The lowest pays.
int rank_as_payer(const job_member& member) {
  if (member.booked.is_placed)
    return member.pod->terminating ? 1 : 0;
  return member.booked.is_nominated ? 2 : 3;
}

/// Whether just so many of its pods are on nodes.
bool is_last_user(const claim_users& claim, std::size_t count, bool with_leaving) {
  const auto is_on_node = [&](const auto& user) { return user.first.first <= (with_leaving ? 1 : 0); };
  return std::cmp_equal(std::ranges::count_if(claim.users | std::views::take(count + 1), is_on_node), count);
}

/// The member's charge, with each of its claims that passes the test.
template <class Test>
amounts charge_with(const job_member& member, Test test) {
  auto sum = member.charge();
  if (member.claims)
    for (const auto* each : member.claims->all)
      if (test(*each))
        sum.add(each->devices);
  return sum;
}

} // namespace

void claim_charges::measure(claim_users& claim, const node_table& cluster) const {
  claim.devices = claim.undecided = {};
  const auto* content = content_of<model::resource_claim>(cluster.objects()[claim.key]);
  if (content == nullptr)
    return;
  for (const auto& request : content->requests) {
    auto devices = room_.devices_for(chosen_demand(request, *content), *content, numbers_);
    if (request.choices.size() > 1 && !content->allocation) {
      for (const auto& each : request.choices)
        devices.raise_to(room_.devices_for(each, *content, numbers_));
      claim.undecided.add(devices);
    }
    claim.devices.add(devices);
  }
}

void claim_charges::charge(job_member& member, const node_table& cluster) {
  if (!member.claims) {
    member.claims = std::make_unique<job_member::with_claims>();
    member.claims->rank.second = ++tickets_;
    for (const auto& use : member.pod->spec.resource_claims) {
      // One that is yet to be made has a name that the pod's replicas share.
      if (const model::object_key key{model::resource::resource_claims, member.pod->namespace_name, use.name};
          !use.is_awaited)
        member.claims->all.push_back(&claims_.try_emplace(key, claim_users{key}).first->second);
    }
  }
  auto& own = *member.claims;
  const auto earlier_rank = own.rank;
  own.rank.first = rank_as_payer(member);
  own.charge = member.shape->request;
  own.undecided = {};
  for (auto* claim : own.all) {
    auto* earlier_payer = claim->users.empty() ? &member : &claim->payer();
    claim->users.erase(earlier_rank);
    claim->users[own.rank] = &member;
    if (auto& payer = claim->payer(); &payer != earlier_payer)
      recharge_(&payer == &member ? *earlier_payer : payer);
    if (&claim->payer() == &member) {
      measure(*claim, cluster);
      own.charge.add(claim->devices);
      own.undecided.add(claim->undecided);
    }
  }
}

void claim_charges::release(job_member& member) {
  const auto own = std::move(member.claims);
  for (auto* claim : own->all) {
    const bool has_paid = &claim->payer() == &member;
    claim->users.erase(own->rank);
    if (claim->users.empty())
      claims_.erase(model::object_key{claim->key});
    else if (has_paid)
      recharge_(claim->payer());
  }
}

void claim_charges::note_claim(const model::object_key& key) const {
  if (const auto found = claims_.find(key); found != claims_.end())
    recharge_(found->second.payer());
}

amounts claim_charges::request_of(const job_member& member) {
  return charge_with(member, [&](const claim_users& each) {
    return &each.payer() != &member && !each.payer().counts_as_used();
  });
}

amounts claim_charges::use_of(const job_member& member) {
  return charge_with(member, [&](const claim_users& each) { return &each.payer() != &member; });
}

amounts claim_charges::freed_by(std::span<const job_member* const> victims, bool with_leaving) {
  amounts sum;
  std::unordered_map<const claim_users*, std::size_t> users;
  for (const auto* each : victims) {
    sum.add(each->shape->request);
    if (each->claims)
      for (const auto* claim : each->claims->all)
        if (is_last_user(*claim, ++users[claim], with_leaving))
          sum.add(claim->devices);
  }
  return sum;
}

} // namespace usher::plugins
