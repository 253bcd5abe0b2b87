"""Stands in for the volume controller and a provisioner, which a scheduler waits for before it binds a pod."""

from __future__ import annotations

from collections.abc import Callable

from control_plane import Object, object_path
from stage import Stage

SELECTED_NODE = "volume.kubernetes.io/selected-node"
BETA_CLASS = "volume.beta.kubernetes.io/storage-class"  # It outranks the field.


class VolumeController:
    """Serves one pod's claims, and only once the scheduler has chosen for them.

    A claim that has its node or its volume from the start shows no sign of that, so `is_binding` has to tell.
    """

    def __init__(self, stage: Stage, pod: Object, is_binding: Callable[[], bool]) -> None:
        self._api, self._is_binding = stage.api, is_binding
        self._provisioned: list[Object] = []
        names = {volume.get("persistentVolumeClaim", {}).get("claimName", f"{pod['metadata']['name']}-{volume['name']}")
                 for volume in pod["spec"].get("volumes", [])}
        self._waiting = [obj for obj in stage.served.values() if obj["kind"] == "PersistentVolumeClaim"
                         and obj["metadata"]["name"] in names and "volumeName" not in obj["spec"]]

    def step(self) -> None:
        if self._waiting and self._is_binding():
            volumes = self._api.get("/api/v1/persistentvolumes")["items"]
            reserved = {pv["spec"].get("claimRef", {}).get("uid"): pv["metadata"]["name"] for pv in volumes}
            self._waiting = [pvc for pvc in self._waiting if not self._bind(pvc, reserved.get(pvc["metadata"]["uid"]))]

    def clean_up(self) -> None:
        for pv in self._provisioned:
            self._api.delete(pv)

    def _bind(self, original: Object, volume: str | None) -> bool:
        if volume is None:
            pvc = self._api.get(object_path(original))
            if SELECTED_NODE not in pvc["metadata"].get("annotations", {}):
                return False
            volume = self._provision(pvc)
        self._api.patch(object_path(original), {
            "metadata": {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}, "spec": {"volumeName": volume}})
        self._api.patch(object_path(original) + "/status", {"status": {"phase": "Bound"}})
        return True

    def _provision(self, pvc: Object) -> str:
        name, spec = f"pvc-{pvc['metadata']['uid']}", pvc["spec"]
        class_name = pvc["metadata"]["annotations"].get(BETA_CLASS, spec.get("storageClassName"))
        provisioner = self._api.get(f"/apis/storage.k8s.io/v1/storageclasses/{class_name}")["provisioner"]
        driver = provisioner.replace("/", ".")  # An in-tree name is not valid for a CSI driver.
        self._provisioned.append(self._api.create({
            "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name},
            "spec": {"storageClassName": class_name, "accessModes": spec["accessModes"],
                     "capacity": spec["resources"]["requests"], "csi": {"driver": driver, "volumeHandle": name},
                     "claimRef": {field: pvc["metadata"][field] for field in ("namespace", "name", "uid")}}}))
        return name
