#include "usher/model/label_set.hpp"

#include "usher/model/base/hash.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace usher::model {
namespace {

template <class T>
using few = boost::container::small_vector<T, 16>;

bool is_same(const box_ptr<label>& known, label_view pair) {
  return known->value.key == pair.key && known->value.value == pair.value;
}

bool are_equal(const box_ptr<label>& a, const box_ptr<label>& b) {
  return a == b || a->value == b->value;
}

box_ptr<label> intern(label_view pair, std::uint64_t hash) {
  if (box_ptr<label> known = find_interned<label>(hash); known && is_same(known, pair))
    return known;
  return add_interned(label{std::string{pair.key}, std::string{pair.value}}, hash,
                      pair.key.size() + pair.value.size());
}

template <class Labels>
label_set set_of(const Labels& labels) {
  few<label_view> views;
  views.reserve(labels.size());
  for (const auto& [key, value] : labels)
    views.push_back({key, value});
  return label_set::of({views.data(), views.size()});
}

} // namespace

std::uint64_t label_hash(label_view pair) {
  return hash_bytes(pair.value, hash_bytes(pair.key));
}

label_set::label_set(std::initializer_list<label> labels) : label_set(set_of(labels)) {}

label_set::label_set(const as_vector& labels) : label_set(set_of(labels)) {}

label_set label_set::of(std::span<const label_view> labels) {
  few<std::uint64_t> hashes;
  hashes.reserve(labels.size());
  std::uint64_t sum = 0;
  for (const auto each : labels)
    sum += hashes.emplace_back(label_hash(each));
  label_set known;
  known.list_ = labels.empty() ? nullptr : find_interned<list>(mix(labels.size(), sum));
  if (std::ranges::equal(known.entries(), labels, is_same))
    return known;
  std::vector<entry> entries;
  entries.reserve(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i)
    entries.push_back(intern(labels[i], hashes[i]));
  return of_entries(std::move(entries));
}

label_set label_set::of_entries(std::vector<entry> entries) {
  std::uint64_t sum = 0;
  for (const auto& each : entries)
    sum += each->hash;
  const auto hash = mix(entries.size(), sum);
  const auto bytes = entries.size() * sizeof(entry);
  label_set result;
  result.list_ = entries.empty() ? nullptr : find_interned<list>(hash);
  if (!std::ranges::equal(result.entries(), entries, are_equal))
    result.list_ = add_interned(list{std::move(entries)}, hash, bytes);
  return result;
}

label_set label_set::with_all(std::span<const label_view> changed) const {
  const label_set original = *this;
  std::vector<entry> entries(original.entries().begin(), original.entries().end());
  const auto key_of = [](const entry& each) { return std::string_view{each->value.key}; };
  for (const auto each : changed) {
    auto place = std::ranges::lower_bound(entries, each.key, {}, key_of);
    if (place == entries.end() || key_of(*place) != each.key)
      place = entries.emplace(place);
    *place = intern(each, label_hash(each));
  }
  return of_entries(std::move(entries));
}

label_set label_set::without(std::string_view key) const {
  const label_set original = *this;
  std::vector<entry> entries;
  std::ranges::copy_if(original.entries(), std::back_inserter(entries),
                       [&](const entry& each) { return each->value.key != key; });
  return of_entries(std::move(entries));
}

const label& label_set::at(std::size_t position) const {
  if (position >= size())
    throw std::out_of_range{"a set of labels has no such position"};
  return (*this)[position];
}

label_set::iterator label_set::insert(const_iterator before, label added) {
  const auto position = before - std::as_const(*this).begin();
  auto& entries = own();
  entries.insert(entries.begin() + position, entry{new box<label>{std::move(added)}});
  return begin() + position;
}

label_set::iterator label_set::erase(const_iterator first, const_iterator last) {
  const auto position = first - std::as_const(*this).begin(), count = last - first;
  auto& entries = own();
  entries.erase(entries.begin() + position, entries.begin() + position + count);
  return begin() + position;
}

void label_set::push_back(label added) {
  insert(std::as_const(*this).end(), std::move(added));
}

label_set label_set::interned() const {
  return set_of(*this);
}

std::vector<label_set::entry>& label_set::own() {
  if (is_interned()) {
    list copy{.origin = list_};
    copy.entries.reserve(size());
    for (const auto& each : entries())
      copy.entries.emplace_back(new box<label>{each->value});
    list_ = new box<list>{std::move(copy)};
  }
  return list_->value.entries;
}

bool label_set::has_same_labels(const label_set& other) const {
  return (!is_interned() || !other.is_interned() || hash() == other.hash()) &&
         std::ranges::equal(entries(), other.entries(), are_equal);
}

} // namespace usher::model
