#include "usher/scheduling/engine/node_classes.hpp"

#include "usher/scheduling/engine/leaf_loops.hpp"

namespace usher::scheduling {
namespace {

using plugins::block;
using plugins::leaf_id;
using plugins::leaf_values;
using plugins::points;
using plugins::row_mask;
using plugins::score_range;

/// The number of each node's domain.
class domain_scanner final : public plugins::scanner {
public:
  domain_scanner(plugins::topology& domains, const plugins::row_set& present)
    : domains_(domains), ids_(domains.summarise(present)) {}

  score_range bounds(block rows) const override {
    return {static_cast<points>(ids_[rows].lowest), static_cast<points>(ids_[rows].highest)};
  }
  void read(leaf_id leaf, row_mask /*wanted*/, leaf_values& ids) const override {
    std::copy_n(domains_.domains_in(leaf), ids.size(), ids.begin());
  }

private:
  const plugins::topology& domains_;
  const plugins::block_summaries<plugins::extent<plugins::domain_id>>& ids_;
};

/// Each node's own count.
class own_count_scanner final : public plugins::scanner {
public:
  own_count_scanner(const plugins::count_readers& readers, std::size_t position)
    : readers_(readers), position_(position) {}

  score_range bounds(block rows) const override { return readers_[position_].bounds(rows); }
  void read(leaf_id leaf, row_mask /*wanted*/, leaf_values& pods) const override {
    readers_[position_].read(leaf, pods);
  }

private:
  const plugins::count_readers& readers_;
  std::size_t position_;
};

} // namespace

void node_classes::tell_apart_by(const plugins::domain_counts& counts) {
  plugins::topology* domains = nullptr;
  if (counts.has_lone_domains) {
    readers_.add(counts);
    own_scanners_.push_back(std::make_unique<own_count_scanner>(readers_, reader_count_++));
  } else {
    domains = &nodes_.index<plugins::pod_counts>().topology_of(nodes_, counts.scope->topology_key);
    own_scanners_.push_back(std::make_unique<domain_scanner>(*domains, nodes_.present()));
  }
  traits_.push_back(own_scanners_.back().get());
  domains_.push_back(domains);
}

void node_classes::tell_apart_by(const plugins::scanner& scores) {
  traits_.push_back(&scores);
  domains_.push_back(nullptr);
}

std::uint64_t node_classes::digest_of(std::size_t position) const {
  std::uint64_t digest = 0;
  for (std::size_t i = 0; i < traits_.size(); ++i) {
    const auto value = static_cast<std::uint32_t>(keys_[position][i]);
    digest = domains_[i] == nullptr || value == plugins::no_domain
               ? model::mix(digest, value)
               : model::hash_bytes(domains_[i]->value_of(value), digest);
  }
  return digest;
}

std::vector<plugins::row_set> node_classes::divide(const plugins::row_set& rows) {
  values_.resize(traits_.size());
  class_key key(traits_.size());
  rows.descend(rows.root(), [&](block some) {
    bool is_one_class = true;
    for (std::size_t i = 0; i < traits_.size() && is_one_class; ++i) {
      const auto range = traits_[i]->bounds(some);
      key[i] = range.lowest;
      is_one_class = range.is_single();
    }
    if (auto* own = is_one_class ? rows_of(key) : nullptr)
      own->insert(some, rows);
    else if (some.is_leaf())
      divide_leaf(some.index, rows.mask(some.index));
    return !is_one_class && !has_too_many_;
  });
  return has_too_many_ ? std::vector<plugins::row_set>{} : std::move(classes_);
}

void node_classes::divide_leaf(leaf_id leaf, row_mask rows) {
  class_key key(traits_.size());
  boost::container::small_vector<std::size_t, 6> varying;
  for (std::size_t i = 0; i < traits_.size(); ++i) {
    const auto range = traits_[i]->bounds({0, leaf});
    key[i] = range.lowest;
    if (!range.is_single())
      traits_[varying.emplace_back(i)]->read(leaf, rows, values_[i]);
  }
  while (rows != 0) {
    const auto first = std::countr_zero(rows);
    auto alike = rows;
    for (const auto i : varying)
      alike &= rows_with(set_, values_[i], key[i] = values_[i][first]);
    auto* own = rows_of(key);
    if (own == nullptr)
      return;
    own->insert(leaf, alike);
    rows &= ~alike;
  }
}

plugins::row_set* node_classes::rows_of(const class_key& key) {
  if (const auto known = std::ranges::find(keys_, key); known != keys_.end())
    return &classes_[known - keys_.begin()];
  has_too_many_ |= keys_.size() == most;
  if (has_too_many_)
    return nullptr;
  keys_.push_back(key);
  return &classes_.emplace_back(nodes_.present().leaves());
}

} // namespace usher::scheduling
