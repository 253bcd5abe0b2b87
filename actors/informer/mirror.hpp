#pragma once

#include "usher/apiclient/collection_reader.hpp"
#include "usher/messages/cluster.hpp"
#include "usher/model/decode.hpp"
#include "usher/model/logger.hpp"

namespace usher::actors {

/// Our copy of one collection. It decodes each object once, and passes on only what changes something that
/// scheduling reads.
///
/// When in doubt it errs towards less room. A pod that cannot be read keeps its room (see
/// `salvage_pod`), and any other such object counts as gone until it can be read. And if a list had an item
/// that could not even be named, no bound pod counts as deleted for being absent from it.
class mirror : public apiclient::object_listener {
public:
  static std::unique_ptr<mirror> of(model::resource kind, const model::pod_rules& rules, model::logger log);

  /// What has changed since the last call.
  virtual messages::cluster_changes take_changes() = 0;
};

} // namespace usher::actors
