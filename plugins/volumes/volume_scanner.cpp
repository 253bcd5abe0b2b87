#include "usher/plugins/volumes/volume_scanner.hpp"

#include "usher/plugins/indexes/pods/pod_counts.hpp"
#include "usher/plugins/volumes/claims.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

namespace usher::plugins {
namespace {

/// The keys of the labels that a plan reads.
class label_keys {
public:
  explicit label_keys(const volume_plan& plan) {
    for (const auto& claim : plan.bound) {
      reads_more_ |= claim.migrated != nullptr;
      add(claim.nodes);
    }
    for (const auto& claim : plan.waiting) {
      reads_more_ |= claim.wanted.selected_node.has_value();
      add(claim.provisioning.nodes);
      for (const auto& each : claim.volumes)
        add(each->as<model::persistent_volume>().nodes);
      for (const auto& each : claim.provisioning.shared_room)
        add(each->as<model::storage_capacity>().nodes);
    }
  }

  /// Whether it reads a node's name or drivers too, or more keys than are worth comparing.
  bool reads_more() const { return reads_more_; }
  const std::vector<std::string>& all() const { return keys_; }

private:
  static constexpr std::size_t max_keys = 16;

  void add(const model::node_selector& selector) {
    if (!selector.terms || reads_more_)
      return;
    for (const auto& term : *selector.terms) {
      for (const auto& each : term.labels.requirements)
        if (std::ranges::find(keys_, each.key) == keys_.end())
          keys_.push_back(each.key);
      reads_more_ |= !term.names.empty() || keys_.size() > max_keys;
    }
  }

  std::vector<std::string> keys_;
  bool reads_more_ = false;
};

class volume_scanner final : public scanner {
public:
  volume_scanner(const node_table& nodes, const label_keys& keys, score_range range,
                 std::function<points(const node_info&)> judge)
    : nodes_(nodes), pin_(nodes.index<pod_counts>()), range_(range), judge_(std::move(judge)) {
    for (const auto& key : keys.all())
      labels_.push_back(&nodes.index<pod_counts>().topology_of(nodes, key));
  }

  score_range bounds(block /*rows*/) const override { return range_; }

  void read(leaf_id leaf, row_mask wanted, leaf_values& answers) const override {
    answers.fill(range_.lowest);
    std::vector<domain_id> values(labels_.size());
    for_each_bit(wanted, [&](std::uint32_t i) {
      const auto& node = nodes_.rows()[leaf * leaf_rows + i];
      if (const auto& own = storage_of(node); !own.free_volumes.empty() || !own.capacities.empty()) {
        answers[i] = judge_(node);
        return;
      }
      std::ranges::transform(labels_, values.begin(),
                             [&](const topology* each) { return each->domain_of(node.row); });
      const auto found = known_.find(values);
      answers[i] = (found != known_.end() ? found : known_.emplace(values, judge_(node)).first)->second;
    });
  }

private:
  const node_table& nodes_;
  pod_counts::pin pin_;
  score_range range_;
  std::function<points(const node_info&)> judge_;
  std::vector<const topology*> labels_;
  mutable boost::unordered_flat_map<std::vector<domain_id>, points> known_;
};

bool has_shared_choices(const waiting_claim& claim) {
  return !claim.volumes.empty() || !claim.provisioning.shared_room.empty();
}

} // namespace

scanner_ptr scan_by_labels(const volume_plan& plan, const node_table& nodes, score_range range,
                           std::function<points(const node_info&)> judge) {
  if (std::ranges::none_of(plan.waiting, has_shared_choices))
    return nullptr;
  const label_keys keys{plan};
  return keys.reads_more() ? nullptr : std::make_unique<volume_scanner>(nodes, keys, range, std::move(judge));
}

} // namespace usher::plugins
