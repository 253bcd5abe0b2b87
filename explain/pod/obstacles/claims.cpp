// The rules about volumes and devices.

#include "usher/plugins/volumes/claims.hpp"

#include "usher/explain/pod/obstacles/obstacle.hpp"
#include "usher/explain/text/words.hpp"
#include "usher/model/storage/in_tree.hpp"
#include "usher/plugins/devices/claim_plan.hpp"
#include "usher/plugins/devices/readiness.hpp"
#include "usher/plugins/volumes/volume_plan.hpp"

#include <fmt/format.h>

#include <set>

namespace usher::explain {

namespace {

using model::object;
using model::resource;
using model::volume_claim;
using plugins::node_info;
using plugins::volume_lookup;

model::persistent_volume volume_for(const volume_claim& claim) {
  return {.modes = claim.modes, .type = claim.type, .bytes = claim.bytes.value_or(0), .is_available = true};
}

obstacle without_driver(const std::string& driver, const std::string& node) {
  const auto install = [driver, node](model::pod& /*pod*/, sandbox& box) {
    const model::object_key key{resource::csi_nodes, "", node};
    const auto* known = content_of<model::csi_node>(box.nodes().objects()[key]);
    auto drivers = known != nullptr ? *known : model::csi_node{};
    drivers.drivers.push_back({driver});
    box.put(std::make_shared<const object>(object{key, std::move(drivers)}));
  };
  return {"driver " + driver,
          "does not have the CSI driver " + driver,
          {{fmt::format("install the CSI driver {} on {}", driver, node), 2, install}}};
}

/// Makes the claim if there is none, and binds it to a new volume that every node can reach.
edit binding(std::string text, double cost, const model::object_key& key) {
  return {std::move(text), cost, [key](model::pod& pod, sandbox& box) {
            const auto* known = box.nodes().find(key);
            auto claim = known != nullptr
                           ? *known
                           : object{.key = key, .content = volume_claim{}, .controller_uid = pod.uid};
            auto& wanted = std::get<volume_claim>(claim.content);
            wanted.volume_name = "a new volume for " + key.name;
            wanted.is_bound = true;
            wanted.is_lost = false;
            auto volume = volume_for(wanted);
            volume.claim = {key.namespace_name, key.name, claim.uid};
            box.put(std::make_shared<const object>(
              object{{resource::volumes, "", wanted.volume_name}, std::move(volume)}));
            box.put(std::make_shared<const object>(std::move(claim)));
          }};
}

obstacle unbound(const model::object_key& key, const volume_claim& claim, const volume_lookup& lookup) {
  const auto& class_name = claim.type.storage_class;
  obstacle result{"claim " + key.name,
                  fmt::format("the claim {} is not bound", key.name),
                  {binding(fmt::format("have the claim {} bound to a volume", key.name), 2.25, key)}};
  if (!claim.volume_name.empty()) {
    result.detail += fmt::format(" yet to its volume {}", claim.volume_name);
  } else if (class_name.empty()) {
    result.detail += ", and has no StorageClass";
  } else if (lookup.class_of(claim) != nullptr) {
    result.detail += fmt::format(", and its StorageClass {} does not wait for a pod", class_name);
  } else {
    result.detail += fmt::format(", and there is no StorageClass {}", class_name);
    result.ways.push_back(
      {fmt::format("create the StorageClass {}, with a provisioner", class_name), 2,
       [class_name](model::pod&, sandbox& box) {
         box.put(std::make_shared<const object>(
           object{{resource::storage_classes, "", class_name}, model::storage_class{"any", true}}));
       }});
  }
  return result;
}

obstacle out_of_reach(const model::object_key& key, const std::string& volume, const std::string& needs,
                      const model::node& node) {
  return {
    "volume " + volume,
    fmt::format("the volume {} of the claim {} needs {}", volume, key.name, needs),
    {binding(fmt::format("move the data of the claim {} to a volume that {} can reach", key.name, node.name),
             4, key)}};
}

obstacle without_volume(const plugins::waiting_claim& claim, const model::node& node,
                        const plugins::verdict& why) {
  const auto size = amount_text("storage", claim.wanted.bytes.value_or(0));
  const auto& class_name = claim.wanted.type.storage_class;
  const auto& terms = claim.provisioning.nodes.terms;
  const auto detail = claim.wanted.selected_node && claim.wanted.selected_node != node.name
                        ? "is being provisioned for " + *claim.wanted.selected_node
                      : terms && terms->empty()
                        ? fmt::format("needs {} of {}, and no such volume is free here", size, class_name)
                      : !claim.provisioning.nodes.matches(node)
                        ? fmt::format("needs {}, which makes volumes only for {}", class_name,
                                      to_text(claim.provisioning.nodes))
                        : fmt::format("needs {} of {}, which has not that much room here", size, class_name);
  return {"no volume " + claim.name,
          fmt::format("the claim {} {}", claim.name, detail),
          {{fmt::format("add a volume of {} and the class {} for {}", size, class_name, node.name), 2,
            [wanted = claim.wanted, name = claim.name, labels = node.labels](model::pod&, sandbox& box) {
              auto volume = volume_for(wanted);
              if (const auto* host = find_label(labels, model::hostname_label))
                volume.nodes.terms.emplace().push_back(
                  {model::label_selector::of({{std::string{model::hostname_label}, *host}})});
              box.put(std::make_shared<const object>(
                object{{resource::volumes, "", "a new volume for " + name}, std::move(volume)}));
            }}},
          1,
          "",
          why.message()};
}

/// Calls `visit(key, name, volume)` for each claim that names a volume. That is null if it does not exist.
template <class Visitor>
void for_each_volume(const inquiry& about, Visitor visit) {
  const volume_lookup lookup{about.cluster.objects()};
  for (const auto& use : about.pod.spec.volume_claims)
    if (const auto* claim = content_of<volume_claim>(lookup.claim(about.pod, use));
        claim != nullptr && !claim->volume_name.empty())
      visit(plugins::volume_claim_key(about.pod, use), claim->volume_name, lookup.volume(claim->volume_name));
}

} // namespace

obstacles describe_unusable_claims(const inquiry& about) {
  const volume_lookup lookup{about.cluster.objects()};
  obstacles found;
  for (const auto& use : about.pod.spec.volume_claims) {
    const auto key = plugins::volume_claim_key(about.pod, use);
    const auto* claim = content_of<volume_claim>(lookup.claim(about.pod, use));
    const auto* maker = claim != nullptr ? lookup.class_of(*claim) : nullptr;
    if (claim == nullptr)
      found.push_back({"claim " + use.name,
                       fmt::format("there is no claim {}", key.full_name()),
                       {binding(fmt::format("create the claim {}, and have it bound", use.name), 2, key)}});
    else if (!claim->is_bound &&
             (!claim->volume_name.empty() || maker == nullptr || !maker->waits_for_consumer))
      found.push_back(unbound(key, *claim, lookup));
  }
  return found;
}

describer describe_volume_binding(const inquiry& about) {
  plugins::volume_plan plan;
  plan_volumes(about.pod, about.cluster, plan);
  return [about, plan](const node_info& row, const plugins::verdict&) {
    obstacles found;
    for_each_volume(
      about, [&](const auto& key, const std::string& name, const model::persistent_volume* volume) {
        if (volume == nullptr)
          found.push_back(
            {"volume " + name, fmt::format("the volume {} of the claim {} does not exist", name, key.name)});
        else if (!reaches(row, volume->nodes, volume->migrated.get()))
          found.push_back(out_of_reach(
            key, name,
            to_text(volume->nodes.terms || !volume->migrated ? volume->nodes : volume->migrated->nodes),
            *row.node));
      });
    for (const auto& claim : plan.waiting)
      if (const auto alone = match_volumes({.waiting = {claim}}, row).verdict; !alone.passed())
        found.push_back(without_volume(claim, *row.node, alone));
    return found;
  };
}

describer describe_volume_zone(const inquiry& about) {
  return [about](const node_info& row, const plugins::verdict&) {
    obstacles found;
    for_each_volume(about, [&](const auto& key, const std::string& name,
                               const model::persistent_volume* volume) {
      for (const auto label :
           {model::zone_label, model::region_label, model::beta_zone_label, model::beta_region_label}) {
        const auto* wanted = volume != nullptr ? find_label(volume->labels, label) : nullptr;
        const auto* own = find_label(row.node->labels, label);
        if (wanted != nullptr && own != nullptr && std::ranges::count(model::split_zones(*wanted), *own) == 0)
          found.push_back(out_of_reach(key, name, fmt::format("{}={}", label, *wanted), *row.node));
      }
    });
    return found;
  };
}

describer describe_volume_limits(const inquiry& about) {
  const auto wanted = volume_lookup{about.cluster.objects()}.attached_for(about.pod);
  return [about, wanted](const node_info& row, const plugins::verdict& answer) {
    if (answer.code == plugins::code::unresolvable)
      return describe_unusable_claims(about);
    if (const auto reason = answer.message(); reason.ends_with("not installed on the node"))
      return obstacles{without_driver(reason.substr(0, reason.find(' ')), row.node->name)};
    const auto& storage = plugins::storage_of(row);
    const auto* drivers = content_of<model::csi_node>(storage.drivers);
    obstacles found;
    for (const auto& driver : drivers != nullptr ? drivers->drivers : decltype(drivers->drivers){}) {
      std::set<std::string_view> handles;
      const auto add = [&](const model::volume_id& each) {
        if (each.driver == driver.name)
          handles.insert(each.handle);
      };
      std::ranges::for_each(storage.attachments, add);
      std::ranges::for_each(storage.mounts, add, &plugins::mounted_volume::volume);
      const auto attached = handles.size();
      std::ranges::for_each(wanted, add);
      if (driver.limit && handles.size() > attached && std::cmp_greater(handles.size(), *driver.limit))
        found.push_back(
          {"attachments " + driver.name, fmt::format("needs {} of {}; it has {} of its {}",
                                                     counted(handles.size() - attached, "more volume"),
                                                     driver.name, attached, *driver.limit)});
    }
    return found;
  };
}

describer describe_volume_restrictions(const inquiry& about) {
  const volume_lookup lookup{about.cluster.objects()};
  obstacles in_use;
  for (const auto& use : about.pod.spec.volume_claims) {
    const auto* claim = content_of<volume_claim>(lookup.claim(about.pod, use));
    if (claim == nullptr || !claim->is_exclusive())
      continue;
    pod_places users;
    for (const auto& row : about.cluster.rows())
      for (const auto& pod : row.node ? about.rivals_on(row) : std::vector<model::pod_ptr>{})
        if (plugins::is_claim_of(*pod, plugins::volume_claim_key(about.pod, use)))
          users.emplace_back(pod, row.node->name);
    if (users.empty())
      continue;
    auto stop = edit::moving(users);
    stop.text = "stop " + first_name_of(users); // Anywhere else it would still have the claim.
    in_use.push_back(
      {"exclusive " + use.name,
       fmt::format("the claim {} is ReadWriteOncePod, and {} has it", use.name, first_name_of(users)),
       {std::move(stop)}});
  }
  return [about, in_use](const node_info& row, const plugins::verdict&) {
    auto found = in_use;
    for (const auto& disk : about.pod.spec.disks) {
      const auto clashes = [&](const model::disk& other) {
        return other.id == disk.id && !(disk.is_shareable && other.is_shareable);
      };
      if (const auto users = about.rivals_with(
            row, [&](const auto& pod) { return std::ranges::any_of(pod.spec.disks, clashes); });
          !users.empty())
        found.push_back({"disk " + disk.id,
                         fmt::format("the disk {} is in use by {}", disk.id, first_name_of(users)),
                         {edit::moving(users)}});
    }
    return found;
  };
}

describer describe_devices(const inquiry& about) {
  const auto* checker = dynamic_cast<const plugins::pre_filter_plugin*>(&about.rule);
  return [note = checker->pre_filter(about.pod, about.cluster).note](const node_info& row,
                                                                     const plugins::verdict& answer) {
    const auto& plan = note.as<plugins::claim_plan>();
    obstacles found;
    for (const auto& claim : plan.allocated) {
      const auto& name = claim->key.name;
      if (const auto& nodes = claim->as<model::resource_claim>().allocation->nodes; !nodes.matches(*row.node))
        found.push_back(
          {"devices " + name, fmt::format("the devices of the claim {} need {}", name, to_text(nodes))});
      else if (std::ranges::count(plan.unprepared, name) > 0)
        found.push_back({"unprepared " + name, fmt::format("the devices of the claim {} {}", name,
                                                           plugins::readiness_of(*claim).failure.empty()
                                                             ? "were not prepared in time"
                                                             : "could not be prepared")});
    }
    for (const auto& name : plan.extended.leftovers)
      found.push_back(
        {"leftover " + name, fmt::format("the claim {} of an earlier attempt has yet to be deleted", name)});
    if (answer.message() != "cannot allocate all claims")
      return found;
    std::vector<std::string> demands;
    const auto order = plan.order_on(*row.node);
    for (const auto& claim : order.claims)
      for (const auto& [choices, is_prioritized] : claim->as<model::resource_claim>().requests)
        demands.push_back(fmt::format("{} of {}",
                                      choices.back().count ? std::to_string(*choices.back().count) : "all",
                                      choices.back().class_name));
    std::size_t devices = 0, in_use = 0;
    for (const auto& pool : row.local_objects ? row.local_objects->pools : std::vector<plugins::pool_ptr>{}) {
      in_use += pool->in_use.size();
      for (const auto& slice : pool->slices)
        devices += slice->as<model::resource_slice>().devices.size();
    }
    found.push_back({"devices", fmt::format("needs {}; it has {} of any class, {} in use", listed(demands, 3),
                                            counted(devices, "device"), in_use)});
    return found;
  };
}

} // namespace usher::explain
