#pragma once

#include "usher/model/base/hash.hpp"

#include <memory>
#include <string>

namespace usher::plugins {

/// Values that are made on demand, and kept for as long as they are asked for. Their addresses are stable.
template <class Key, class Value>
class expiring_map {
public:
  /// `make` returns the value if it is not there.
  template <class Make>
  Value& get(const Key& key, Make make) {
    auto found = slots_.find(key);
    if (found == slots_.end())
      found = slots_.emplace(key, std::make_unique<slot>(slot{make()})).first;
    found->second->was_asked_for = true;
    return found->second->value;
  }

  /// Drops what has not been asked for since the last sweep, after showing it to `farewell`.
  template <class Farewell>
  void sweep(Farewell farewell) {
    erase_if(slots_, [&](const auto& each) {
      const bool stays = std::exchange(each.second->was_asked_for, false);
      if (!stays)
        farewell(each.second->value);
      return !stays;
    });
  }

  void sweep() {
    sweep([](const Value&) {});
  }

  template <class Visitor>
  void for_each(Visitor visit) {
    for (auto& [key, each] : slots_)
      visit(each->value);
  }

  std::size_t size() const { return slots_.size(); }

private:
  struct slot {
    Value value;
    bool was_asked_for = false;
  };

  model::quick_map<Key, std::unique_ptr<slot>> slots_;
};

} // namespace usher::plugins
