#pragma once

#include "usher/plugins/framework/node_table.hpp"
#include "usher/plugins/framework/plugin.hpp"
#include "usher/plugins/framework/removal_sums.hpp"
#include "usher/plugins/framework/scanner.hpp"

#include <functional>

/// The extension points that choose a node. PreFilter and PreScore run in the coordinator and see every node.
/// Filter and Score run in the shards, and see only the nodes there. The coordinator runs Filter too, on
/// a node that changes while a pod is being bound to it.
///
/// `filter` and `score` define a plugin, and are all that it has to provide. Signatures and scanners make it
/// faster, and must not change an answer.
namespace usher::plugins {

struct pod_on_node {
  const model::pod* pod = nullptr;
  const node_info* row = nullptr;
};

/// How the node that a filter is asked about differs from its row in the table. Its `pods` and `used` show
/// the difference already, but a rule that counts pods across nodes has to adjust its counts.
struct what_if {
  std::span<const model::pod* const> removed; ///< Would-be victims of preemption.
  std::span<const model::pod* const> added;   ///< Nominees.
  /// Would-be victims on other nodes: the rest of a pod group that is evicted whole. Their Nodes exist.
  std::span<const pod_on_node> removed_elsewhere;
  removal_sums* sums = nullptr;

  /// The sum of `share(pod)` over `removed`. `key` stands for `share`, for as long as the node is searched.
  template <class Share>
  std::int32_t sum_removed(const void* key, Share share) const {
    if (sums != nullptr)
      return sums->of(key, share);
    std::int32_t sum = 0;
    for (const auto* pod : removed)
      sum += share(*pod);
    return sum;
  }
};

/// The pod that is being placed, as one plugin sees it.
struct subject {
  const model::pod& pod;
  const state& note;              ///< From the plugin's PreFilter for `filter`, and its PreScore for `score`.
  const node_table& nodes;        ///< The table that the node is in.
  const state& survey = no_state; ///< See `score_plugin::survey`.
  plugins::what_if what_if;
  /// Set only for `choose`: the node's devices that a `device_ranker` would have the pod take, best first.
  std::span<const model::device* const> preferred_devices;
};

/// Everything that a rule reads besides the one node. Pods with equal signatures share remembered answers.
struct signature {
  std::string bytes;
  bool reads_pods = false;
  bool is_volatile = false;
  bool reads_local_objects = false;

  /// Whether a placement on the node may change the answer.
  bool follows_placements() const { return reads_pods || reads_local_objects; }
  bool operator==(const signature&) const = default;

  /// For a rule that reads only `node_info::node`.
  template <class... Parts>
  static signature of(const Parts&... parts) {
    return {model::wire::encode(parts...), false};
  }

  /// For a rule that also reads the node's local objects, but no pods. Evictions cannot change its answer.
  template <class... Parts>
  static signature with_local_objects(const Parts&... parts) {
    return {.bytes = model::wire::encode(parts...), .reads_local_objects = true};
  }

  /// For a rule that also reads the pods on the node, and perhaps its local objects.
  template <class... Parts>
  static signature with_pods(const Parts&... parts) {
    return {model::wire::encode(parts...), true};
  }

  /// The same for one that most placements change, so that answers are not worth a column of their own.
  template <class... Parts>
  static signature with_volatile_counts(const Parts&... parts) {
    return {model::wire::encode(parts...), true, true};
  }
};

struct domain_counts; // In indexes/pods/domain_counts.hpp.
using count_list = boost::container::small_vector<const domain_counts*, 4>;

struct pre_filter_result {
  plugins::verdict verdict; ///< Skip turns the plugin's filter off for this attempt.
  state note;
  std::optional<std::vector<std::string>> only_nodes; ///< If set, no other node can fit.
};

class pre_filter_plugin : public virtual plugin {
public:
  virtual pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const = 0;

  /// If true, a profile that has the plugin's Filter gets its PreFilter too.
  virtual bool filter_needs_note() const { return false; }

  /// If true, it would skip each pod whose spec has nothing in `rare`, and is not asked about those.
  virtual bool needs_rare_spec() const { return false; }
};

/// What a filter's scanner says of a row.
namespace filter_cell {
inline constexpr std::uint8_t passed = 0;
inline constexpr std::uint8_t rejected = 1;
/// Rows that are rejected with the same one of these numbers have the same verdict, so `filter` is asked why
/// only once for all of them.
inline constexpr std::uint8_t first_kind = 2;
inline constexpr std::uint8_t last_kind = 127;
} // namespace filter_cell

/// Describes a filter's rejections of one pod, a node at a time.
using describer = std::function<obstacles(const node_info& node, const verdict& answer)>;

class filter_plugin : public virtual plugin {
public:
  virtual verdict filter(const subject& who, const node_info& node) const = 0;

  /// Without one, `filter` runs for each pod on each node that passed the filters before it.
  virtual std::optional<signature> filter_signature(const model::pod& /*pod*/, const state& /*note*/) const {
    return std::nullopt;
  }

  /// Gives each row its `filter_cell`. Null to decline.
  virtual scanner_ptr filter_scanner(const subject& /*who*/, instruction_set /*set*/) const {
    return nullptr;
  }

  /// The counts in the note, if all that `filter` reads of a node is its domain and its count in each.
  virtual count_list filter_counts(const state& /*note*/) const { return {}; }

  /// What the pod would use on a node that passed, such as volumes or devices. Reserve gets the winner's.
  virtual state choose(const subject& /*who*/, const node_info& /*node*/) const { return {}; }

  /// Tells `explain` why `filter` has rejected the node. `who.nodes` is the whole cluster. If the result is
  /// empty, the verdict's reasons are shown.
  virtual obstacles describe_rejection(const subject& who, const node_info& node,
                                       const verdict& answer) const;

  /// Override this instead to work something out once for all nodes. It is called at the pod's first
  /// rejection. The describer may keep a copy of `who`, as the pod, the note and the cluster outlive it.
  virtual describer describer_for(const subject& who) const;

protected:
  /// `may_help` for a filter that reads only the pod and the Node object.
  bool node_came_to_pass(const model::pod& pod, const change& what) const {
    return node_came_to_pass(rejection{pod}, what);
  }
  /// The same for one that also reads its note, if that depends on the pod alone.
  bool node_came_to_pass(const rejection& earlier, const change& what) const;
};

struct pre_score_result {
  plugins::verdict verdict; ///< Skip leaves the plugin's score out.
  state note;
};

class pre_score_plugin : public virtual plugin {
public:
  /// Runs before filtering, so that one round can do both. An error counts only if two or more nodes fit.
  virtual pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const = 0;

  /// If true, a profile that has the plugin's Score gets its PreScore too.
  virtual bool score_needs_note() const { return false; }
};

inline constexpr points max_points = 100;
/// A raw score that is left out of the range of a plugin that normalises `by_range`. The node gets 0.
inline constexpr points no_score = INT32_MIN;

/// 100 for the highest raw score, and the others in proportion.
constexpr points scale_to_max(points raw, score_range range) {
  return range.highest == 0 ? 0 : static_cast<points>(std::int64_t{max_points} * raw / range.highest);
}

struct node_score {
  std::string_view node;
  points score = 0;
};

/// The form of a plugin's NormalizeScore.
enum class normalization : std::uint8_t {
  none,
  by_range,      ///< `normalize`: the shards exchange two numbers.
  by_all_scores, ///< `normalize_all`: every raw score travels to the coordinator, which is slower.
};

class score_plugin : public virtual plugin {
public:
  /// The raw score. Once normalised it has to be within 0 to 100, or the attempt fails.
  virtual points score(const subject& who, const node_info& node) const = 0;

  /// With one, `score` is also asked about nodes that do not fit.
  virtual std::optional<signature> score_signature(const model::pod& /*pod*/, const state& /*note*/) const {
    return std::nullopt;
  }

  /// Gives each row its raw score. Null to decline.
  virtual scanner_ptr score_scanner(const subject& /*who*/, instruction_set /*set*/) const { return nullptr; }

  /// As `filter_plugin::filter_counts`. The survey must then depend only on which nodes fit.
  virtual count_list score_counts(const state& /*note*/) const { return {}; }

  virtual normalization normalizes() const { return normalization::none; }
  /// `range` is that of the nodes that fit. Within it the result has to rise with `raw`, or else fall with
  /// it.
  virtual points normalize(points raw, score_range /*range*/) const { return raw; }
  /// If true, `normalize` reads only the range's highest end, and never gives more when that end rises.
  virtual bool normalizes_against_best() const { return false; }
  /// The scores are those of the nodes that fit, by name.
  virtual void normalize_all(const model::pod& /*pod*/, std::span<node_score> /*scores*/) const {}

  /// A score that depends on which nodes fit, such as on the number of zones among them, says so here. Each
  /// shard surveys its own such nodes, and `score` sees the merged result. The result must not depend on how
  /// the nodes were divided or ordered.
  virtual bool surveys() const { return false; }
  virtual state survey(const subject& /*who*/, std::span<const node_info* const> /*feasible*/) const {
    return {};
  }
  /// The same by blocks. Empty to decline.
  virtual state survey_blocks(const subject& /*who*/, const row_set& /*feasible*/) const { return {}; }
  virtual state merge_surveys(const state& a, const state& /*b*/) const { return a; }
  /// To save a round, `score` may first be shown the survey of an earlier pod that had the same key.
  virtual std::string survey_key(const state& note) const { return model::wire::encode(note); }
};

/// A score plugin that also has a say in which of a node's DRA devices a pod gets.
class device_ranker {
public:
  virtual ~device_ranker() = default;
  /// The best first. Those that are left out come last. `who.note` is from the plugin's PreScore.
  virtual std::vector<const model::device*> rank_devices(const subject& who, const node_info& node) const = 0;
};

} // namespace usher::plugins
