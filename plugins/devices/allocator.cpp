#include "usher/plugins/devices/allocator.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

using model::device_demand;
using model::resource_claim;
using offer = inventory::offer;

/// Ends the whole search.
struct abandoned {
  verdict why;
};

/// What it says of one claim or of the time does not hold for the next pod.
[[noreturn]] void abandon(verdict why) {
  why.is_fleeting = true;
  throw abandoned{std::move(why)};
}

class device_search {
public:
  device_search(const device_order& order, inventory& stock, const device_features& enabled,
                selector_cache& selectors, search_clock& clock)
    : order_(order), stock_(stock), offers_(stock.offers()), enabled_(enabled), selectors_(selectors),
      clock_(clock) {}

  device_solution run() {
    for (std::size_t claim = 0; claim < order_.claims.size(); ++claim)
      add_claim(claim);
    if (meet_from(0))
      return {{}, std::move(met_)};
    if (!stock_.invalid_pool().empty() && enabled_.skips_bad_pools)
      return {verdict::unresolvable("invalid resource pools were encountered")};
    if (const auto& pool = stock_.invalid_pool(); !pool.empty())
      return {verdict::error(fmt::format("pool {} is invalid: duplicate device name {}",
                                         pool.substr(pool.find('/') + 1), stock_.repeated_device()))};
    return {verdict::unresolvable(passed_over_conditions_
                                    ? "node(s) were passed over, as usher cannot yet wait for the binding "
                                      "conditions of devices (DynamicResources)"
                                    : "cannot allocate all claims")};
  }

private:
  /// One choice of one request.
  struct option {
    const device_demand* demand = nullptr;
    std::size_t claim = 0;
    std::size_t count = 0;
    std::vector<selector_cache::entry*> selectors; ///< Those of its class are first.
    std::vector<std::optional<bool>> selects;      ///< By offer.
    std::vector<std::size_t> all; ///< The positions of the offers, if it wants all that match.
  };

  std::string claim_name(std::size_t claim) const { return order_.claims[claim]->key.full_name(); }

  [[noreturn]] void refuse(const option& wanted, std::string_view problem) const {
    const auto& name = wanted.demand->name;
    abandon(verdict::error(fmt::format("claim {}, request {}: {}", claim_name(wanted.claim),
                                       name.substr(name.find('/') + 1), problem)));
  }

  [[noreturn]] void time_out() const {
    abandon({enabled_.timeout_is_error ? code::error : code::unresolvable,
             {"timed out trying to allocate devices"}});
  }

  void add_claim(std::size_t claim) {
    std::size_t fewest = 0;
    for (const auto& request : order_.claims[claim]->as<resource_claim>().requests) {
      met_.push_back({claim, &request});
      auto& choices = options_.emplace_back();
      for (const auto& demand : request.choices)
        choices.push_back(option_for(claim, demand, choices));
      fewest += std::ranges::min_element(choices, {}, &option::count)->count;
    }
    if (fewest > model::max_allocated_devices)
      abandon(
        verdict::error(fmt::format("claim {}: number of requested devices {} exceeds the claim limit of {}",
                                   claim_name(claim), fewest, model::max_allocated_devices)));
  }

  option option_for(std::size_t claim, const device_demand& demand, std::span<const option> earlier) {
    option wanted{&demand, claim,
                  static_cast<std::size_t>(std::min<std::int64_t>(demand.count.value_or(0), INT32_MAX))};
    if (demand.is_admin && !enabled_.admin_access)
      refuse(wanted, "admin access is requested, but the feature is disabled");
    for (const auto* expressions : {&order_.class_of(demand).selectors, &demand.selectors})
      for (const auto& text : *expressions)
        wanted.selectors.push_back(&selectors_.compiled(text, {enabled_.consumable_capacity}));
    wanted.selects.resize(offers_.size());
    if (demand.count)
      return wanted;
    if (const auto& pool = stock_.incomplete_pool(); !pool.empty())
      refuse(wanted, "asks for all devices, but resource pool " + pool + " is currently being updated");
    if (const auto& pool = stock_.invalid_pool(); !pool.empty())
      refuse(wanted, "asks for all devices, but resource pool " + pool + " is currently invalid");
    // Before 1.36, kube-scheduler's Allocate gives a second choice of all devices the matches of a first one.
    if (enabled_.mixes_up_choices && earlier.size() == 1)
      wanted.selects = earlier.front().selects;
    for (std::size_t i = 0; i < offers_.size(); ++i)
      if (selects(wanted, i))
        wanted.all.push_back(i);
    wanted.count = wanted.all.size();
    return wanted;
  }

  // -- Which devices qualify --------------------------------------------------------------------------------

  bool selects(option& wanted, std::size_t position) {
    auto& known = wanted.selects[position];
    if (!known) {
      const auto& item = offers_[position];
      const bool has_conditions = item.device->has_binding_conditions;
      known = (!has_conditions || enabled_.binding_conditions) && passes_selectors(wanted, item) &&
              stock_.is_large_enough(item, *wanted.demand);
      passed_over_conditions_ |= *known && has_conditions;
      known = *known && !has_conditions;
    }
    return *known;
  }

  bool passes_selectors(const option& wanted, const offer& item) {
    for (std::size_t i = 0; i < wanted.selectors.size(); ++i) {
      auto& selector = *wanted.selectors[i];
      const auto known = selector.matches.find(item.device->fingerprint);
      if (!(known != selector.matches.end() ? known->second : evaluate(wanted, i, item)))
        return false;
    }
    return true;
  }

  bool evaluate(const option& wanted, std::size_t position, const offer& item) {
    if (!clock_.slow_step())
      time_out();
    auto& selector = *wanted.selectors[position];
    const auto [matches, error] = selectors_.evaluate(selector, item.slice->driver, *item.device);
    if (error.empty())
      return matches;
    const auto of_class = wanted.selectors.size() - wanted.demand->selectors.size();
    abandon(verdict::error(fmt::format(
      "{}: selector #{}: CEL {} error: {}",
      position < of_class ? "class " + wanted.demand->class_name : "claim " + claim_name(wanted.claim),
      position < of_class ? position : position - of_class,
      selector.selector.compile_error().empty() ? "runtime" : "compile", error)));
  }

  /// Calls `test(demand, device)` for what the claim has been given so far, until it is true.
  template <class Test>
  bool has_given(std::size_t claim, Test test) const {
    return std::ranges::any_of(met_, [&](const met_request& each) {
      return each.claim == claim && std::ranges::any_of(each.devices, [&](const given_device& given) {
               return test(*given.demand, *given.item);
             });
    });
  }

  bool is_free(const option& wanted, const offer& item) const {
    if (!wanted.demand->is_admin)
      return item.is_shareable ? !item.is_taken_whole : item.users == 0;
    return !has_given(wanted.claim,
                      [&](const auto& /*demand*/, const offer& other) { return &other == &item; });
  }

  bool is_eligible(option& wanted, std::size_t position) {
    if (!clock_.step())
      time_out();
    const auto& item = offers_[position];
    return is_free(wanted, item) && selects(wanted, position) &&
           !(enabled_.taints && keeps_off(item.device->taints, wanted.demand->tolerations));
  }

  bool keeps_constraints(const option& wanted, const offer& item) const {
    const auto keeps = [&](const model::device_constraint& rule) {
      if (!wanted.demand->is_among(rule.requests))
        return true;
      const auto* value = item.attribute(rule.attribute);
      return value != nullptr &&
             !has_given(wanted.claim, [&](const device_demand& demand, const offer& other) {
               return demand.is_among(rule.requests) &&
                      (*other.attribute(rule.attribute) == *value) == rule.must_differ;
             });
    };
    return std::ranges::all_of(order_.claims[wanted.claim]->as<resource_claim>().constraints, keeps);
  }

  // -- The search. Each step that fails leaves everything as it found it. -----------------------------------

  bool meet_from(std::size_t request) {
    if (request == met_.size())
      return true;
    auto& met = met_[request];
    for (met.choice = 0; met.choice < options_[request].size(); ++met.choice)
      if (fill(request, options_[request][met.choice], 0))
        return true;
    return false;
  }

  /// Gives the request its remaining devices, from among the offers at `from` and later.
  bool fill(std::size_t request, option& wanted, std::size_t from) {
    const auto given = met_[request].devices.size();
    if (given >= wanted.count)
      return wanted.count > 0 && meet_from(request + 1);
    const auto missing = wanted.count - given;
    if (devices_of(wanted.claim) + missing > model::max_allocated_devices)
      return false;
    if (!wanted.demand->count)
      return is_eligible(wanted, wanted.all[given]) && try_device(request, wanted, wanted.all[given], [&] {
               return fill(request, after_first_of_all(request, wanted), 0);
             });
    for (auto position = from; position < offers_.size(); ++position) {
      if (!is_eligible(wanted, position))
        continue;
      if (try_device(request, wanted, position, [&] { return fill(request, wanted, position + 1); }))
        return true;
      if (missing > 1 && !has_eligible(wanted, position + 1, missing))
        break;
    }
    return false;
  }

  /// Before 1.36, kube-scheduler's allocateOne falls back to the first choice of a request once it has taken
  /// one device for a choice that wants all.
  option& after_first_of_all(std::size_t request, option& wanted) {
    return enabled_.mixes_up_choices ? options_[request].front() : wanted;
  }

  template <class Rest>
  bool try_device(std::size_t request, const option& wanted, std::size_t position, Rest rest) {
    auto& item = offers_[position];
    if (!keeps_constraints(wanted, item)) {
      if (!wanted.demand->count)
        refuse(wanted,
               "cannot add device " + item.id() + " because a claim constraint would not be satisfied");
      return false;
    }
    if (!stock_.take(item, *wanted.demand))
      return false;
    met_[request].devices.push_back({wanted.demand, &item});
    if (rest())
      return true;
    met_[request].devices.pop_back();
    stock_.put_back(item, *wanted.demand);
    return false;
  }

  std::size_t devices_of(std::size_t claim) const {
    std::size_t count = 0;
    for (const auto& each : met_)
      count += each.claim == claim ? each.devices.size() : 0;
    return count;
  }

  /// It looks at every device, as a search without this short cut would.
  bool has_eligible(option& wanted, std::size_t from, std::size_t count) {
    std::size_t found = 0;
    for (auto position = from; position < offers_.size(); ++position)
      found += is_eligible(wanted, position) ? 1 : 0;
    return found >= count;
  }

  const device_order& order_;
  inventory& stock_;
  std::span<offer> offers_;
  const device_features& enabled_;
  selector_cache& selectors_;
  search_clock& clock_;
  std::vector<std::vector<option>> options_; ///< By request, like `met_`.
  std::vector<met_request> met_;
  bool passed_over_conditions_ = false;
};

} // namespace

const model::device_class& device_order::class_of(const device_demand& demand) const {
  const auto is_it = [&](const model::object_ptr& each) { return each->key.name == demand.class_name; };
  return (*std::ranges::find_if(classes, is_it))->as<model::device_class>();
}

device_solution find_devices(const device_order& order, inventory& stock, const device_features& enabled,
                             selector_cache& selectors, search_clock& clock) {
  selectors.trim();
  try {
    return device_search{order, stock, enabled, selectors, clock}.run();
  } catch (abandoned& end) {
    return {std::move(end.why)};
  }
}

} // namespace usher::plugins
