#pragma once

#include "usher/test/support/surroundings/timeline.hpp"

#include <boost/json/value.hpp>

#include <deque>
#include <vector>

namespace usher::test {

/// Empty if there is no string at this JSON pointer.
std::string_view text_at(const boost::json::value& object, std::string_view pointer);

/// One object, as one change has left it.
struct revision {
  std::string plural;
  std::string key; ///< `namespace/name`
  std::size_t version = 0;
  model::duration made_at{};
  const revision* before = nullptr; ///< Null if the object is new.
  bool is_deleted = false;
  boost::json::value object;
  std::string text;

  std::string_view at(std::string_view pointer) const { return text_at(object, pointer); }
};

/// Stands for etcd. Revisions stay where they are for as long as it lives.
class object_store {
public:
  explicit object_store(const timeline& time) : time_(&time) {}

  std::size_t version() const { return history_.size(); }
  /// Versions start at 1.
  const revision& at(std::size_t version) const { return history_[version - 1]; }
  /// No watch or list may go on from an older version.
  std::size_t oldest_version() const { return oldest_version_; }
  void compact() { oldest_version_ = version(); }

  /// Null if it does not exist.
  const revision* find(const std::string& plural, const std::string& key) const;
  /// In the order of their keys.
  std::vector<const revision*> list(const std::string& plural, std::size_t as_of = SIZE_MAX) const;

  /// Gives it a version, and a uid if it is new.
  const revision& put(const std::string& plural, boost::json::value object);
  void erase(const std::string& plural, const std::string& key);

  std::function<void()> on_change;

private:
  const revision& append(const std::string& plural, boost::json::value object, bool is_deleted);

  const timeline* time_;
  std::deque<revision> history_;
  std::map<std::string, std::map<std::string, const revision*>> latest_;
  std::size_t oldest_version_ = 0;
};

} // namespace usher::test
