#pragma once

#include "usher/explain/admission/admission.hpp"
#include "usher/explain/causes/explanation.hpp"

#include <boost/json/fwd.hpp>

namespace usher::explain {

/// Pending pods, sorted by what keeps each off the nodes that come closest among those that it selects.
struct triage {
  struct member {
    std::string pod;
    std::optional<std::int64_t> seconds; ///< Since it was created, if that is known.
  };
  struct group {
    std::string cause;
    bool fits = false;        ///< A scheduler that runs would place these.
    std::vector<member> pods; ///< The oldest first.
  };

  std::vector<group> groups; ///< The one with the oldest pod first.

  bool all_fit() const;
};

/// `others` has to outlive the result.
request request_for(const model::new_pod& subject, std::span<const model::pod_ptr> others);

/// Each pod is judged alone. Those that differ only in their names are judged once.
triage triage_of(std::span<const model::new_pod> pods, const model::manifests& cluster,
                 const plugins::profiles_ptr& profiles, model::timestamp now);

std::string to_text(const triage& found, bool is_wide);
boost::json::value to_json(const triage& found);

} // namespace usher::explain
