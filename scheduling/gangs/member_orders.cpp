#include "usher/scheduling/gangs/member_orders.hpp"

#include "usher/plugins/devices/device_counts.hpp"
#include "usher/scheduling/gangs/minimum.hpp"

#include <algorithm>
#include <set>

namespace usher::scheduling {

std::vector<std::vector<model::pod_ptr>> with_later_choices(std::span<const model::pod_ptr> members,
                                                            const plugins::node_table& cluster) {
  constexpr std::size_t longest_list = 8; // The API server's limit.
  std::size_t choices = 1;
  for (const auto& each : members)
    choices = std::max(choices, plugins::most_choices_of(*each, cluster));
  std::vector<std::vector<model::pod_ptr>> all(std::min(choices, longest_list) - 1);
  for (std::uint8_t skipped = 0; auto& copies : all) {
    ++skipped;
    for (const auto& each : members) {
      auto copy = std::make_shared<model::pod>(*each);
      copy->spec.rare.edit().skipped_choices = skipped;
      copies.push_back(std::move(copy));
    }
  }
  return all;
}

member_orders::member_orders(const plugins::gang& who, const plugins::node_table& cluster)
  : are_all_alike_(std::ranges::all_of(
      who.pending, [&](const auto& pod) { return pod->spec == who.pending.front()->spec; })) {
  auto members = who.pending;
  const auto unnominated =
    std::ranges::stable_partition(members, [](const auto& pod) { return !pod->nominated_node.empty(); });
  add(members);
  if (are_all_alike_)
    return;
  if (order nominated(members.begin(), unnominated.begin()); nominated.size() >= who.needed())
    add(std::move(nominated));
  auto sorted = members;
  std::ranges::stable_sort(sorted, std::greater{}, size_of);
  put_needed_roles_first(sorted, who);
  add(std::move(sorted));
  std::ranges::stable_sort(members, std::less{}, size_of);
  put_needed_roles_first(members, who);
  add(std::move(members));
  for (auto& each : with_later_choices(fixed_.front(), cluster))
    add(std::move(each));
}

void member_orders::add(order members) {
  if (std::ranges::find(fixed_, members) == fixed_.end())
    fixed_.push_back(std::move(members));
}

member_orders::order member_orders::operator()(std::size_t number,
                                               const std::optional<gang_assignment>& best) const {
  if (number < fixed_.size())
    return fixed_[number];
  if (number > fixed_.size() || are_all_alike_ || !best)
    return {};
  std::set<std::string_view> left_out;
  for (const auto& each : best->others)
    left_out.insert(each.attempt->pod->uid);
  auto members = fixed_.front();
  std::ranges::stable_partition(members, [&](const auto& pod) { return left_out.contains(pod->uid); });
  return std::ranges::find(fixed_, members) == fixed_.end() ? members : order{};
}

} // namespace usher::scheduling
