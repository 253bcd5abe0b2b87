#pragma once

#include "usher/plugins/framework/audience.hpp"
#include "usher/plugins/framework/node_table.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace usher::explain {

/// Keeps other namespaces out of the texts that usher has not written: those of outside plugins and of
/// extenders. It masks each word that holds a name or a label that only another namespace has.
class redactor {
public:
  /// For a reader who may see everything.
  redactor() = default;
  /// `pending` are further pods, which are on no node. Both have to outlive it. The cluster is read when the
  /// first text comes.
  redactor(plugins::audience reader, const plugins::node_table& cluster,
           std::span<const model::pod_ptr> pending, model::pod_ptr subject);

  const plugins::audience& reader() const { return reader_; }
  bool hides_anything() const { return !reader_.visible_namespace.empty(); }

  std::string masked(std::string_view text);
  /// The words of a text that usher has written are then left alone where it is part of another.
  void allow_words_of(std::string_view text);
  /// Reads the cluster now, if it has not yet. Call it before the cluster loses a pod.
  void read_cluster();

private:
  using word_set = boost::unordered_flat_set<std::string>;

  word_set& words_of(const std::string& namespace_name);
  void read(const model::pod& pod);
  void read(const model::object& object);
  bool gives_away(std::string_view word) const;

  plugins::audience reader_;
  const plugins::node_table* unread_ = nullptr;
  std::span<const model::pod_ptr> pending_;
  model::pod_ptr subject_;
  word_set known_;      ///< From the reader's namespace, the nodes and other objects of no namespace.
  word_set hidden_;     ///< From other namespaces.
  word_set namespaces_; ///< The names of those.
};

} // namespace usher::explain
