"""Stand-in kubelets, which also keep what the watch of pods has shown at every moment."""

import contextlib
import json
import socket
import threading
from collections import Counter, defaultdict
from http.client import HTTPException

from control_plane import ApiError, object_path


def condition_of(pod, kind):
    return next((each for each in pod["status"].get("conditions", [])
                 if each["type"] == kind and each["status"] == "True"), None)


def is_serving(pod):
    return condition_of(pod, "Ready") is not None and "deletionTimestamp" not in pod["metadata"]


def stored_moves(api, name):
    return json.loads(api.get(f"/api/v1/namespaces/kube-system/configmaps/{name}")["data"]["moves.json"])


class WatchedKubelets:
    """For the length of a `with`, bound pods become Ready and deleted ones end, while `starts` and `ends` hold."""

    def __init__(self, api, store="kube-scheduler-moves"):
        self.store = store
        self.api, self.starts, self.ends, self.lock = api, True, True, threading.Lock()
        self.pods = {}  # By uid.
        self.begin_record()

    def __enter__(self):
        self.connection = self.api.connect()
        self.connection.timeout = None
        self.connection.request("GET", "/api/v1/pods?watch=1&resourceVersion=0", headers=self.api.authorization)
        self.thread = threading.Thread(target=self.follow, args=[self.connection.getresponse()])
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.connection.sock.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.connection.close()

    def begin_record(self):
        with self.lock:
            self.fewest = self.serving()  # Serving pods by the value of any label, at the worst moment.
            self.planned, self.landed = defaultdict(list), defaultdict(list)  # Nodes by `app`, in order.

    def serving(self):
        return Counter(value for pod in self.pods.values() if is_serving(pod)
                       for value in set(pod["metadata"].get("labels", {}).values()))

    def count_serving(self):
        with self.lock:
            return sum(map(is_serving, self.pods.values()))

    def resume(self):
        with self.lock:
            self.starts = self.ends = True
            for pod in self.pods.values():
                self.act_on(pod)

    def follow(self, response):
        with contextlib.suppress(OSError, HTTPException):
            for event in map(json.loads, response):
                with self.lock:
                    self.see(event["type"], event["object"])

    def see(self, change, pod):
        uid, app = pod["metadata"]["uid"], pod["metadata"].get("labels", {}).get("app")
        before = self.pods.pop(uid, None)
        if change != "DELETED":
            self.pods[uid] = pod
            self.act_on(pod)
        if "nodeName" in pod["spec"] and "nodeName" not in (before["spec"] if before else {}):
            self.landed[app].append(pod["spec"]["nodeName"])
        if before and is_serving(before) and (change == "DELETED" or not is_serving(pod)):
            self.planned[app].append(self.target_of(uid))
            self.fewest &= self.serving()

    def target_of(self, uid):
        """A move stays stored until its replacement is Ready, which takes a later event."""
        with contextlib.suppress(ApiError):
            return next((each["to"] for each in stored_moves(self.api, self.store)["underWay"]
                         if each["uid"] == uid), None)

    def act_on(self, pod):
        only_this = {"uid": pod["metadata"]["uid"]}
        with contextlib.suppress(ApiError):  # It may be gone.
            if "deletionTimestamp" in pod["metadata"]:
                if self.ends:
                    self.api.request("DELETE", object_path(pod), {"gracePeriodSeconds": 0, "preconditions": only_this})
            elif self.starts and "nodeName" in pod["spec"] and pod["status"]["phase"] == "Pending":
                status = {"phase": "Running", "startTime": "2020-01-01T00:00:00Z",
                          "conditions": [{"type": "Ready", "status": "True"}]}
                self.api.request("PATCH", f"{object_path(pod)}/status", {"metadata": only_this, "status": status},
                                 "application/strategic-merge-patch+json")
