#include "usher/model/objects/amendment.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::model {
namespace {

class amender {
public:
  explicit amender(const object_ptr& original) : original_(original) {}

  amendment_outcome operator()(const assign_volume& change) const {
    const auto& volume = original_->as<persistent_volume>();
    if (volume.claim == change.claim)
      return {original_};
    if (volume.claim && !volume.claim->admits(change.claim))
      return refuse("has gone to another claim");
    if (original_->terminating)
      return refuse("is being deleted");
    if (!volume.claim && !volume.is_available)
      return refuse("is no longer available");
    return edit<persistent_volume>([&](auto& next) { next.claim = change.claim; });
  }

  amendment_outcome operator()(const select_node& change) const {
    const auto& claim = original_->as<volume_claim>();
    if (claim.selected_node == change.node || !claim.volume_name.empty())
      return {original_};
    if (claim.selected_node)
      return refuse("is being provisioned for another node");
    return edit<volume_claim>([&](auto& next) { next.selected_node = change.node; });
  }

  amendment_outcome operator()(const reserve_devices& change) const {
    const auto& claim = original_->as<resource_claim>();
    if (claim.allocation ? !claim.allocation->is_like(change.allocation) : !change.may_allocate)
      return refuse(claim.allocation ? "has been allocated other devices" : "has been deallocated");
    if (claim.allocation && claim.is_reserved_for(change.pod.uid))
      return {original_};
    if (original_->terminating)
      return refuse("is being deleted");
    if (claim.consumers.size() >= max_consumers)
      return refuse(fmt::format("is reserved for {} pods, which is the limit", max_consumers));
    return edit<resource_claim>([&](auto& next) {
      if (!next.allocation) {
        next.allocation = change.allocation;
        next.has_finalizer = true;
      }
      next.consumers.push_back(change.pod);
    });
  }

  amendment_outcome operator()(const unreserve_devices& change) const {
    if (!original_->as<resource_claim>().is_reserved_for(change.pod_uid))
      return {original_};
    return edit<resource_claim>([&](auto& next) {
      std::erase_if(next.consumers, [&](const auto& each) { return each.uid == change.pod_uid; });
    });
  }

  amendment_outcome operator()(const deallocate_devices& change) const {
    const auto& claim = original_->as<resource_claim>();
    if (!claim.allocation)
      return {original_};
    if (std::ranges::any_of(claim.consumers, [&](const auto& each) { return each.uid != change.pod_uid; }))
      return refuse("is in use");
    return edit<resource_claim>([](auto& next) {
      next.allocation.reset();
      next.consumers.clear();
      next.conditions.clear();
    });
  }

private:
  template <class Content, class Edit>
  amendment_outcome edit(Edit change) const {
    auto next = std::make_shared<object>(*original_);
    change(std::get<Content>(next->content));
    return {std::move(next)};
  }

  amendment_outcome refuse(std::string_view state) const {
    return {nullptr, fmt::format("{} {}", original_->key.text(), state)};
  }

  const object_ptr& original_;
};

} // namespace

amendment_outcome amended(const object_ptr& original, const amendment& change) {
  return std::visit(amender{original}, change);
}

} // namespace usher::model
