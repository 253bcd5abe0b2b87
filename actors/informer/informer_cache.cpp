#include "usher/actors/informer/informer_cache.hpp"

#include <algorithm>
#include <unordered_map>

namespace usher::actors {
namespace {

using model::declared_kind;
using model::field;
using model::input_error;
using model::resource;

/// For what is simply replaced by its next version.
template <class Object>
struct plain_traits {
  using object = Object;

  static std::optional<object> salvage(const field&, const declared_kind&, const model::decode_options&,
                                       const object*, const char*) {
    return std::nullopt;
  }
  static bool is_same_object(const object& /*a*/, const object& /*b*/) { return true; }
  static bool is_news(const object& before, object& after) { return before != after; }
  static bool takes_room(const object& /*any*/) { return false; }
};

struct node_traits : plain_traits<model::node> {
  static object decode(const field& source, const declared_kind& /*kind*/,
                       const model::decode_options& options) {
    return decode_node(source, options.kept);
  }
};

struct other_traits : plain_traits<model::object> {
  static object decode(const field& source, const declared_kind& kind, const model::decode_options& options) {
    return decode_object(source, kind, options);
  }
  static std::optional<object> salvage(const field& source, const declared_kind& kind,
                                       const model::decode_options& /*options*/, const object* /*previous*/,
                                       const char* problem) {
    return salvage_object(source, kind.id, problem, kind.names.api_version);
  }
};

struct pod_traits {
  using object = model::pod;

  static object decode(const field& source, const declared_kind& /*kind*/,
                       const model::decode_options& options) {
    return decode_pod(source, options);
  }
  static std::optional<object> salvage(const field& source, const declared_kind& /*kind*/,
                                       const model::decode_options& options, const object* previous,
                                       const char* problem) {
    return salvage_pod(source, options, previous, problem);
  }
  static bool is_same_object(const object& a, const object& b) { return a.uid == b.uid; }
  static bool takes_room(const object& pod) { return !pod.node_name.empty(); }

  /// The version of a pending pod matters, as status writes name it. That of a bound pod does not.
  static bool is_news(const object& before, object& after) {
    if (!takes_room(after))
      return before != after;
    auto version = std::exchange(after.resource_version, before.resource_version);
    const bool differs = before != after;
    after.resource_version = std::move(version);
    return differs;
  }
};

template <class Traits>
class typed_informer_cache final : public informer_cache {
public:
  typed_informer_cache(declared_kind kind, model::decode_options options, model::logger log)
    : kind_(std::move(kind)), options_(std::move(options)), log_(std::move(log)) {}

  messages::cluster_changes take_changes() override {
    changes_.is_mid_list = is_listing_;
    return is_listing_ && kind_.needs_whole_list ? messages::cluster_changes{} : std::exchange(changes_, {});
  }

  void list_started() override {
    ++list_;
    list_is_whole_ = is_listing_ = is_served_ = true;
    is_forbidden_ = false;
  }

  void unserved() override { is_served_ = false; }
  void forbidden() override { is_forbidden_ = true; }
  bool is_served() const override { return is_served_; }

  void served_as(std::string_view api_version) override {
    kind_.names.api_version = api_version_ = api_version;
  }

  /// An API counts as served until that is known. So the pods with a PodGroup's label wait meanwhile.
  void list_postponed() override {
    if (!has_listed_)
      put_marker(kind_.served_marker);
    changes_.listed.set(kind_.id);
  }

  void list_finished() override {
    is_listing_ = false;
    has_listed_ = true;
    if (is_served_ || is_forbidden_)
      put_marker(is_served_ ? kind_.served_marker : kind_.forbidden_marker);
    std::erase_if(objects_, [&](const auto& each) {
      const auto& [current, listed_in] = each.second;
      const bool gone = listed_in != list_ && (list_is_whole_ || !Traits::takes_room(*current));
      if (gone)
        announce(current, nullptr);
      return gone;
    });
    changes_.listed.set(kind_.id);
  }

  void stored(const field& source) override {
    auto key = key_of(source);
    const auto known = objects_.find(key);
    auto before = known == objects_.end() ? nullptr : known->second.current;
    auto decoded = decode(source, key, before.get());
    if (before && !(decoded && Traits::is_same_object(*before, *decoded))) {
      announce(std::exchange(before, nullptr), nullptr);
      objects_.erase(known);
    }
    if (!decoded)
      return;
    auto& entry = objects_[std::move(key)];
    entry.listed_in = list_;
    if (!before || Traits::is_news(*before, *decoded)) {
      entry.current = std::make_shared<const object>(std::move(*decoded));
      announce(std::move(before), entry.current);
    }
  }

  void deleted(const field& source) override {
    if (const auto gone = objects_.extract(key_of(source)))
      announce(gone.mapped().current, nullptr);
  }

  void garbled(std::string_view problem) override {
    list_is_whole_ = false;
    log_.error("passing over a {} that cannot be read: {}", noun(), problem);
  }

private:
  using object = typename Traits::object;
  using pointer = std::shared_ptr<const object>;

  struct record {
    pointer current;
    std::uint32_t listed_in = 0;
  };

  void put_marker([[maybe_unused]] const model::object_ptr& wanted) {
    if constexpr (std::is_same_v<object, model::object>) {
      if (!wanted)
        return;
      auto& marker = objects_[""];
      marker.listed_in = list_;
      if (marker.current != wanted)
        announce(std::exchange(marker.current, wanted), wanted);
    }
  }

  std::string noun() const {
    std::string text{kind_.names.kind};
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
    return text;
  }

  static std::string key_of(const field& source) {
    const auto space = source["metadata"]["namespace"].string();
    return (space.empty() ? "" : space + '/') + source["metadata"]["name"].required_string();
  }

  std::optional<object> decode(const field& source, const std::string& key, const object* previous) const {
    try {
      return Traits::decode(source, kind_, options_);
    } catch (const input_error& error) {
      log_.error("cannot read the {} {}: {}", noun(), key, error.what());
      return Traits::salvage(source, kind_, options_, previous, error.what());
    }
  }

  void announce(pointer before, pointer after) {
    changes_.updates.emplace_back(model::update<object>{std::move(before), std::move(after)});
  }

  declared_kind kind_;
  std::string api_version_; ///< What `kind_` points to, once the server has turned out to have another.
  model::decode_options options_;
  model::logger log_;
  std::unordered_map<std::string, record> objects_;
  std::uint32_t list_ = 0;
  bool list_is_whole_ = true;
  bool is_listing_ = false;
  bool is_served_ = true;
  bool is_forbidden_ = false;
  bool has_listed_ = false;
  messages::cluster_changes changes_;
};

} // namespace

std::unique_ptr<informer_cache> informer_cache::of(const declared_kind& kind,
                                                   const model::decode_options& options, model::logger log) {
  if (kind.id == resource::nodes)
    return std::make_unique<typed_informer_cache<node_traits>>(kind, options, std::move(log));
  if (kind.id == resource::pods)
    return std::make_unique<typed_informer_cache<pod_traits>>(kind, options, std::move(log));
  return std::make_unique<typed_informer_cache<other_traits>>(kind, options, std::move(log));
}

} // namespace usher::actors
