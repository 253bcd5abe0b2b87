#pragma once

#include "usher/model/base/intern.hpp"

#include <boost/stl_interfaces/iterator_interface.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace usher::model {

struct label {
  std::string key;
  std::string value;
  bool operator==(const label&) const = default;
};

struct label_view {
  std::string_view key;
  std::string_view value;
};

/// The number by which indexes know a label. It is the same in every process of one release.
std::uint64_t label_hash(label_view pair);

/// Labels or annotations, which have to be sorted by key, so that equal sets compare equal.
///
/// It is used like a vector. Each label is interned, and so is the whole set: copying, hashing and comparing
/// sets take the same time whatever their size. Any access that is not const first gives the set labels of
/// its own, which a copy of it interns again.
class label_set {
  using entry = box_ptr<label>;

  template <class Label>
  class cursor
    : public boost::stl_interfaces::iterator_interface<cursor<Label>, std::random_access_iterator_tag, label,
                                                       Label&, Label*> {
  public:
    cursor() = default;
    explicit cursor(const entry* at) : at_(at) {}
    operator cursor<const label>() const requires(!std::is_const_v<Label>) {
      return cursor<const label>{at_};
    }

    Label& operator*() const { return (*at_)->value; }
    cursor& operator+=(std::ptrdiff_t steps) {
      at_ += steps;
      return *this;
    }
    std::ptrdiff_t operator-(cursor other) const { return at_ - other.at_; }

  private:
    const entry* at_ = nullptr;
  };

public:
  using as_vector = std::vector<label>;
  using value_type = label;
  using iterator = cursor<label>;
  using const_iterator = cursor<const label>;

  label_set() = default;
  label_set(std::initializer_list<label> labels);
  label_set(const as_vector& labels);
  static label_set of(std::span<const label_view> labels);

  label_set(const label_set& other) : list_(other.is_interned() ? other.list_ : other.interned().list_) {}
  label_set& operator=(const label_set& other) { return *this = label_set(other); }
  label_set(label_set&&) = default;
  label_set& operator=(label_set&&) = default;
  ~label_set() = default;

  /// A copy that has each of these, in place of any with the same key.
  label_set with_all(std::span<const label_view> changed) const;
  label_set with(label_view changed) const { return with_all({&changed, 1}); }
  label_set without(std::string_view key) const;

  const_iterator begin() const { return const_iterator{entries().data()}; }
  const_iterator end() const { return const_iterator{entries().data() + size()}; }
  std::size_t size() const { return entries().size(); }
  bool empty() const { return entries().empty(); }
  const label& operator[](std::size_t position) const { return entries()[position]->value; }
  const label& at(std::size_t position) const;
  const label& front() const { return (*this)[0]; }
  const label& back() const { return (*this)[size() - 1]; }

  iterator begin() { return iterator{empty() ? entries().data() : own().data()}; }
  iterator end() { return begin() + std::ssize(*this); }
  label& operator[](std::size_t position) { return own()[position]->value; }
  iterator insert(const_iterator before, label added);
  iterator erase(const_iterator first, const_iterator last);
  iterator erase(const_iterator gone) { return erase(gone, gone + 1); }
  void push_back(label added);
  template <class... Parts>
  void emplace_back(Parts&&... parts) {
    push_back(label{std::forward<Parts>(parts)...});
  }
  void reserve(std::size_t count) { own().reserve(count); }
  void clear() { list_ = nullptr; }

  /// The `label_hash` of one.
  std::uint64_t hash_at(std::size_t position) const {
    const auto& pair = *entries()[position];
    return is_interned() ? pair.hash : label_hash({pair.value.key, pair.value.value});
  }
  std::uint64_t hash() const { return !list_ ? 0 : is_interned() ? list_->hash : interned().hash(); }
  bool operator==(const label_set& other) const { return list_ == other.list_ || has_same_labels(other); }

private:
  struct list {
    std::vector<entry> entries;
    /// What a set had before it got labels of its own. References to those stay valid.
    boost::intrusive_ptr<any_box> origin;
  };

  static label_set of_entries(std::vector<entry> entries);

  std::span<const entry> entries() const { return list_ ? list_->value.entries : std::span<const entry>{}; }
  bool is_interned() const { return !list_ || list_->bytes > 0; }
  label_set interned() const;
  std::vector<entry>& own();
  bool has_same_labels(const label_set& other) const;

  box_ptr<list> list_;
};

} // namespace usher::model
