#pragma once

#include "usher/apiclient/watch/collection_reader.hpp"
#include "usher/messages/cluster.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/model/decode.hpp"

namespace usher::actors {

/// Our copy of one collection. It decodes each object once, and passes on only what changes something that
/// scheduling reads.
///
/// When in doubt it errs towards less room. A pod that cannot be read keeps its room (see
/// `salvage_pod`), and any other such object counts as gone until it can be read. And if a list had an item
/// that could not even be named, no bound pod counts as deleted for being absent from it.
class informer_cache : public apiclient::object_listener {
public:
  static std::unique_ptr<informer_cache> of(const model::declared_kind& kind,
                                            const model::decode_options& options, model::logger log);

  /// What has changed since the last call.
  virtual messages::cluster_changes take_changes() = 0;
  /// False if the last list was empty because it could not be had.
  virtual bool is_served() const = 0;
};

} // namespace usher::actors
