#pragma once

#include "usher/explain/causes/redactor.hpp"
#include "usher/plugins/framework/attempt.hpp"
#include "usher/plugins/framework/obstacle.hpp"
#include "usher/plugins/runtime/profile.hpp"

#include <map>

namespace usher::explain {

/// Why a pending pod gets no attempt, or nothing if it does get one.
std::optional<std::string> why_not_queued(const plugins::profile_set& profiles, const model::pod& pod,
                                          const plugins::object_table& objects);

/// Asks every plugin about a pod, where the scheduler stops at the first that says no, and has each one that
/// does say no describe why. The cluster must not change while the inspection lives.
class inspection {
public:
  /// Every text that it gives is fit for the reader of `words`.
  inspection(const plugins::profile& profile, model::pod_ptr pod, const plugins::node_table& cluster,
             redactor& words);

  /// What keeps the pod off every node, at PreEnqueue and PreFilter.
  const plugins::obstacles& general() const { return general_; }
  /// What else keeps the pod off this node.
  plugins::obstacles on(const plugins::node_info& node);

private:
  struct active_filter {
    std::uint8_t position = 0;   ///< In the profile's list of filters.
    plugins::describer describe; ///< Null until the filter first rejects a node.
  };

  plugins::subject subject_of(plugins::plugin_id plugin) const;
  void add_refusal(const plugins::plugin& refuser, plugins::plugin_id id, const plugins::verdict& answer);
  void add_rejection(active_filter& rejecter, const plugins::node_info& node, plugins::verdict answer,
                     plugins::obstacles& into);
  void add_reservation(const plugins::node_info& node, const std::string& reason,
                       plugins::obstacles& into) const;
  void word_for_reader(plugins::obstacle& found, plugins::plugin_id plugin) const;
  void add(plugins::obstacles found, plugins::plugin_id plugin, const plugins::verdict& answer,
           plugins::obstacles& into) const;

  const plugins::profile& profile_;
  const plugins::node_table& cluster_;
  redactor& words_;
  plugins::attempt attempt_; ///< It has the notes, and one filter at a time.
  std::vector<active_filter> filters_;
  /// For each PreFilter that names the nodes that can fit, an attempt with those names and no filter.
  std::map<plugins::plugin_id, plugins::attempt> narrowings_;
  plugins::obstacles general_;
};

} // namespace usher::explain
