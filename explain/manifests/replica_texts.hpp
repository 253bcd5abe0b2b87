#pragma once

#include "usher/model/base/hash.hpp"
#include "usher/model/extras.hpp"
#include "usher/model/label_set.hpp"

#include <functional>
#include <optional>

/// Most pods in a dump are replicas, whose JSON differs from that of an earlier one only in some strings:
/// their own name and node, and fields that nothing reads. The nodes of a pool may be replicas too, which
/// also differ in the values of labels. Comparing the two texts costs far less than parsing one, and shows as
/// well that it is valid.
namespace usher::model {

/// What is read of a replica. A field that its template lacks is empty, and no other is.
struct replica_fields {
  std::string_view name;
  std::string_view uid;
  std::string_view resource_version;
  std::string_view creation_time;
  std::string_view node_name;
  std::string_view start_time;
  std::vector<label_view>
    labels; ///< Only of a node: all of a template's, and those in which a replica differs.
};

/// A pod or a node that has been read in full.
struct replica_template {
  /// Has the effect of the replica's document, or returns false and has none.
  std::function<bool(const replica_fields&)> add_replica;
  name_set read_annotations; ///< Beside those that are always kept.
};

/// Gives the object that has just been read, if that has these fields and can have replicas.
using template_source = std::function<std::optional<replica_template>(const replica_fields&)>;

class replica_texts {
public:
  struct replica {
    std::string_view text;
    std::size_t line_ends = 0;
    replica_fields fields;
    const replica_template* source = nullptr; ///< Valid until `learn`.
  };

  /// The replica with which the bytes start, if all of it is there.
  std::optional<replica> find(std::string_view bytes);
  /// For the text of an object that was none, and has just been read. It has to be valid JSON.
  void learn(std::string_view kind, std::string_view text, const template_source& source);

private:
  /// The contents of a string that may differ.
  struct gap {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string_view replica_fields::*field = nullptr;
    std::string_view label; ///< The key, if this is the value of a label.
  };

  struct known_text {
    std::string text;
    std::size_t line_ends = 0;
    std::vector<gap> gaps;
    replica_fields fields; ///< They point into `text`, and have no labels.
    replica_template source;
  };

  /// The pods that have the same labels, or all nodes.
  struct family {
    std::vector<std::unique_ptr<known_text>> texts; ///< The last to be of use is first.
    std::size_t learnt = 0;
    std::size_t found = 0;
  };

  class gap_finder;

  static std::optional<replica> compare(const known_text& known, std::string_view bytes);
  std::optional<replica> find_in(family& known, std::string_view bytes);

  boost::unordered_flat_map<std::uint64_t, family> families_;
  family nodes_;
  std::size_t bytes_ = 0;
  std::int64_t credit_ = 64; ///< Each replica that is found adds one, and each text that is learnt takes one.
};

} // namespace usher::model
