"""Probes that need a plugin that usher lacks. It may leave these pending, but never place them wrongly."""

from __future__ import annotations

from corpus import Object, Result

CLAIM_PLUGINS = ["VolumeBinding", "VolumeZone", "NodeVolumeLimits"]
PLUGINS_BY_VOLUME = {
    **dict.fromkeys(["persistentVolumeClaim", "ephemeral"], CLAIM_PLUGINS),
    **dict.fromkeys(["awsElasticBlockStore", "gcePersistentDisk", "azureDisk", "cinder", "portworxVolume"],
                    ["NodeVolumeLimits"]),
}


def filters(config: Object | None, plugin: str) -> bool:
    """Whether the profile leaves the filter of a default plugin on."""
    points = (config or {}).get("profiles", [{}])[0].get("plugins", {})
    for point in "filter", "multiPoint":
        enabled, disabled = ({each["name"] for each in points.get(point, {}).get(key, [])}
                             for key in ("enabled", "disabled"))
        if plugin in enabled or disabled & {plugin, "*"}:
            return plugin in enabled
    return True


def excuses(result: Result) -> bool:
    spec = result.probe["pod"]["spec"]
    needed = ["DynamicResources"] if spec.get("resourceClaims") else []
    needed += [plugin for volume in spec.get("volumes", []) for key in volume
               for plugin in PLUGINS_BY_VOLUME.get(key, [])]
    return result.declined and any(filters(result.case["config"], plugin) for plugin in needed)
