#include "usher/explain/controllers/daemon_set.hpp"

#include <array>

namespace usher::model {

namespace {

class daemon_set_controller final : public controller {
public:
  daemon_set_controller(pod_control& control, const workload_history& history)
    : control_(control), strategy_(history.spec->strategy), model_(history.template_of(control)) {
    const auto unpinned = model_.named(control.id().name).pod;
    std::unordered_map<std::string_view, std::size_t> by_name;
    for (const auto& each : control.cluster().nodes()) {
      if (!daemon_runs_on(*unpinned, *each, true))
        continue;
      by_name[each->name] = slots_.size();
      wanted_ += slots_.emplace_back(slot{each->name, daemon_runs_on(*unpinned, *each)}).is_wanted ? 1 : 0;
    }
    for (const auto& each : history.revisions) {
      for (const auto id : each.pods) {
        const auto own = by_name.find(node_of_daemon(*control.cluster()[id].pod));
        auto* place = own == by_name.end() ? nullptr
                      : each.is_current    ? &slots_[own->second].current
                                           : &slots_[own->second].old;
        if (place != nullptr && !*place)
          slot_of_[place->emplace(id)] = own->second;
        else if (!control.cluster()[id].is_gone)
          control.remove(id);
      }
    }
    for (std::size_t i = 0; i < slots_.size(); ++i)
      classify(i);
  }

  void notice(pod_id id) override {
    if (const auto found = slot_of_.find(id); found != slot_of_.end())
      classify(found->second);
  }

  void sync() override {
    for_each_in(replaced, [&](std::size_t i) { return remove_old(i); });
    for_each_in(vacant, [&](std::size_t i) { return create(i); });
    if (strategy_.how != update_strategy::method::rolling)
      return;
    const auto surge = strategy_.max_surge.rounded_up(wanted_);
    const auto replace = [&](std::size_t i) {
      return surge > 0 && slots_[i].is_wanted ? create(i) : remove_old(i);
    };
    const auto has_room = [&] {
      return surge > 0 ? in_[surging].size() < surge
                       : in_[vacant].size() + in_[starting].size() + in_[surging].size() <
                           std::max<std::size_t>(1, strategy_.max_unavailable.rounded_up(wanted_));
    };
    for_each_in(old_unready, replace);
    for_each_in(old_ready, [&](std::size_t i) { return has_room() && replace(i); });
    for_each_in(vacant, [&](std::size_t i) { return create(i); }); // Before another takes their quota.
  }

  std::size_t wanted() const override { return wanted_; }

  std::size_t outdated() const override {
    return strategy_.how == update_strategy::method::rolling
             ? in_[old_ready].size() + in_[old_unready].size() + in_[surging].size()
             : 0;
  }

private:
  enum phase : std::uint8_t {
    done,
    vacant,
    old_ready,
    old_unready,
    starting,
    surging,
    replaced,
    phase_count
  };

  /// A node that may keep a pod. It `is_wanted` if it is to get one.
  struct slot {
    std::string node;
    bool is_wanted = false;
    std::optional<pod_id> old, current; ///< They may be gone.
    phase state = done;
  };

  void classify(std::size_t i) {
    auto& own = slots_[i];
    const auto is_there = [&](const std::optional<pod_id>& id) {
      return id && !control_.cluster()[*id].is_gone;
    };
    const auto is_ready = [&](const std::optional<pod_id>& id) {
      return id && control_.cluster()[*id].is_ready();
    };
    in_[own.state].erase(i);
    if (is_there(own.old) && is_there(own.current))
      own.state = is_ready(own.current) || !is_ready(own.old) ? replaced : surging;
    else if (is_there(own.old))
      own.state = is_ready(own.old) ? old_ready : old_unready;
    else if (is_there(own.current))
      own.state = is_ready(own.current) ? done : starting;
    else
      own.state = own.is_wanted ? vacant : done;
    in_[own.state].insert(i);
  }

  /// `act` moves the slot on to another phase, or returns false.
  template <class Action>
  void for_each_in(phase state, Action act) {
    while (!in_[state].empty() && act(*in_[state].begin())) {
    }
  }

  bool remove_old(std::size_t i) {
    if (const auto old = slots_[i].old)
      control_.remove(*old);
    classify(i);
    return true;
  }

  bool create(std::size_t i) {
    auto& own = slots_[i];
    if (own.current) {
      control_.make_again(*own.current);
    } else {
      auto name = control_.id().name + '-' + own.node;
      while (control_.has_had(name))
        name += "-new";
      if (const auto id = own.current = control_.create(model_.for_node(name, own.node)))
        slot_of_[*id] = i;
    }
    classify(i);
    return own.current && !control_.cluster()[*own.current].is_gone;
  }

  pod_control& control_;
  update_strategy strategy_;
  pod_template model_;
  std::vector<slot> slots_;
  std::unordered_map<pod_id, std::size_t> slot_of_;
  std::array<std::set<std::size_t>, phase_count> in_; ///< The slots in each phase.
  std::size_t wanted_ = 0;
};

} // namespace

std::unique_ptr<controller> make_daemon_set_controller(pod_control& control,
                                                       const workload_history& history) {
  return std::make_unique<daemon_set_controller>(control, history);
}

} // namespace usher::model
