#pragma once

#include "usher/plugins/runtime/profile.hpp"
#include "usher/test/support/builders.hpp"

/// Pod groups and their members, for tests.
namespace usher::test {

/// Of scheduling.x-k8s.io. `spec` has further fields.
model::object_ptr a_gang(std::string_view name, int minimum, std::string_view spec = {});
/// The fields of a spec that keeps it to one value of the label `rack`.
inline constexpr std::string_view in_one_rack = "schedulingConstraints: {topology: [{key: rack}]}";

/// `gang-number`, with the label that makes it a member.
a_pod a_member(std::string_view gang, int number, std::string_view requests = "cpu: 2");
/// So many, from number 0.
std::vector<model::pod_ptr> members_of(std::string_view gang, int count, std::string_view requests = "cpu: 2",
                                       std::string_view spec = {});

/// `n1`, `n2` and so on, each with the next of these as its `rack`, and its name as its hostname.
std::vector<model::node_ptr> nodes_in_racks(const std::vector<std::string>& racks);

} // namespace usher::test
