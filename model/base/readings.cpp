#include "usher/model/base/readings.hpp"

namespace usher::model {

void series::observe(double amount) {
  value += amount;
  std::size_t bucket = 0; // Most amounts are in the first.
  while (bucket < metric->buckets.size() && amount > metric->buckets[bucket])
    ++bucket;
  ++counts[bucket];
}

void series::operator+=(const series& other) {
  value += other.value;
  for (std::size_t bucket = 0; bucket < counts.size(); ++bucket)
    counts[bucket] += other.counts[bucket];
}

series& readings::of(const metric& what, label_values labels) {
  const auto [found, is_new] = all_.try_emplace({what.name, std::move(labels)}, series{&what});
  if (is_new && what.type == metric::kind::histogram)
    found->second.counts.resize(what.buckets.size() + 1);
  return found->second;
}

void readings::merge(const readings& other) {
  for (const auto& [key, each] : other.all_)
    of(*each.metric, key.second) += each;
}

} // namespace usher::model
