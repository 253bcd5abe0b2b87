#pragma once

#include "usher/plugins/framework/obstacle.hpp"
#include "usher/plugins/volumes/claims.hpp"

/// What the volume plugins have in common when they describe a rejection to `explain`.
namespace usher::plugins {

/// For a refusal at PreFilter: the pod's claims that are missing, or unbound and not waiting for a pod.
obstacles describe_unusable_claims(const subject& who);

/// The claim's volume cannot be used on the node. `needs` says what the volume asks of a node.
obstacle out_of_reach(const model::object_key& key, const std::string& volume, const std::string& needs,
                      const model::node& node);

/// A volume that suits the claim, and that every node can reach.
model::persistent_volume free_volume_for(const model::volume_claim& claim);

/// Calls `visit(key, name, volume)` for each claim that names a volume. `volume` is null if it is missing.
template <class Visitor>
void for_each_claimed_volume(const subject& who, Visitor visit) {
  const volume_lookup lookup{who.nodes.objects()};
  for (const auto& use : who.pod.spec.volume_claims)
    if (const auto* claim = content_of<model::volume_claim>(lookup.claim(who.pod, use));
        claim != nullptr && !claim->volume_name.empty())
      visit(volume_claim_key(who.pod, use), claim->volume_name, lookup.volume(claim->volume_name));
}

} // namespace usher::plugins
