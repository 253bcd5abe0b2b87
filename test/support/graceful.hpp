#pragma once

#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"

namespace usher::test {

/// A server on which a deleted pod stays, terminating, until the test removes it.
struct graceful : rig {
  explicit graceful(plugins::profiles_ptr profiles = profile_of()) : rig(std::move(profiles)) {
    answer = [this](const model::write& what) {
      const auto* deletion = std::get_if<model::delete_preempted>(&what);
      if (deletion == nullptr)
        return cluster.apply(what);
      deleted.push_back(deletion->pod->name);
      auto leaving = std::make_shared<model::pod>(*deletion->pod);
      leaving->terminating = leaving->preempted = true;
      cluster.edit({.pods = {leaving}});
      return model::write_result{200};
    };
  }

  strings deleted;
};

} // namespace usher::test
