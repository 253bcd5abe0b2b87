#pragma once

#include "usher/model/base/wire.hpp"

#include <atomic>
#include <cstdint>
#include <typeinfo>

namespace usher::plugins {

/// An immutable value of a plugin's own type, which travels from one extension point to another: the plugin's
/// entry in kube-scheduler's CycleState.
///
/// Within a process it is shared. To reach another process it becomes bytes, so the type must be one that
/// `model/base/wire.hpp` covers. There it is decoded when it is first read.
class state {
public:
  state() = default;

  template <class T>
  static state of(T value) {
    auto held = std::make_shared<box>();
    held->value = new typed<T>{std::move(value)};
    return state{std::move(held)};
  }

  static state from_bytes(std::string bytes) {
    if (bytes.empty())
      return {};
    auto held = std::make_shared<box>();
    held->bytes = std::move(bytes);
    return state{std::move(held)};
  }

  bool empty() const { return box_ == nullptr; }

  /// Throws if the state is empty, or T is not the type given to `of`.
  template <class T>
  const T& as() const {
    if (empty())
      throw std::logic_error{"a plugin read a state that it never set"};
    const erased* value = box_->value;
    if (value == nullptr) {
      // Several actors may hold the box. If two decode it at once, the first result stays.
      auto decoded = std::make_unique<const typed<T>>(model::wire::decode<T>(box_->bytes));
      if (box_->value.compare_exchange_strong(value, decoded.get()))
        value = decoded.release();
    }
    if (typeid(*value) != typeid(typed<T>))
      refuse_type(typeid(T));
    return static_cast<const typed<T>*>(value)->value;
  }

  std::string to_bytes() const {
    return empty() ? "" : box_->bytes.empty() ? box_->value.load()->encode() : box_->bytes;
  }

  bool operator==(const state& other) const { return box_ == other.box_ || to_bytes() == other.to_bytes(); }

private:
  struct erased {
    virtual ~erased() = default;
    virtual std::string encode() const = 0;
  };

  template <class T>
  struct typed final : erased {
    explicit typed(T held) : value(std::move(held)) {}
    std::string encode() const override { return model::wire::encode(value); }
    T value;
  };

  struct box {
    ~box() { delete value.load(); }
    std::string bytes;
    mutable std::atomic<const erased*> value = nullptr;
  };

  [[noreturn]] static void refuse_type(const std::type_info& asked);

  explicit state(std::shared_ptr<const box> held) : box_(std::move(held)) {}

  std::shared_ptr<const box> box_;
};

inline const state no_state;

/// A plugin's position in its profile.
using plugin_id = std::uint8_t;
inline constexpr std::size_t max_plugins = 64;

/// A bit for each plugin_id.
using plugin_set = std::uint64_t;
constexpr plugin_set just(plugin_id id) {
  return plugin_set{1} << id;
}

/// The plugins that turned a pod away, and so decide what wakes it.
struct unschedulable_plugins {
  plugin_set plugins = 0;
  plugin_set resolvable = 0; ///< Those among them that said `unschedulable` at least once.

  void add(unschedulable_plugins more) { *this = {plugins | more.plugins, resolvable | more.resolvable}; }
};

/// At most one state for each plugin of a profile.
struct plugin_states {
  struct entry {
    plugin_id plugin = 0;
    state value;
  };
  std::vector<entry> entries;

  void set(plugin_id plugin, state value) {
    if (!value.empty())
      entries.push_back({plugin, std::move(value)});
  }

  const state& operator[](plugin_id plugin) const {
    for (const auto& each : entries)
      if (each.plugin == plugin)
        return each.value;
    return no_state;
  }
};

} // namespace usher::plugins
