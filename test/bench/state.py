"""Moves whole cluster states: into an API server, out of one, or into a file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from urllib.parse import urlencode

from builders import Workload
from control_plane import Api, Cluster, Object, collection_path, object_path
from pump import Pump


def _compact(obj: Object) -> str:
    return json.dumps(obj, separators=(",", ":"))


def create_all(cluster: Cluster, items: Iterable[Object]) -> None:
    pump = Pump.of(cluster)
    pump.send(pump.request("POST", collection_path(item), _compact(item).encode(), "application/json")
              for item in items)


def patch_statuses(cluster: Cluster, items: Iterable[Object], status: Object) -> None:
    pump, body = Pump.of(cluster), _compact({"status": status}).encode()
    pump.send(pump.request("PATCH", f"{object_path(item)}/status", body, "application/strategic-merge-patch+json")
              for item in items)


@contextmanager
def cluster_with(workload: Workload) -> Iterator[Cluster]:
    with Cluster(in_memory=True) as cluster:
        for part in (workload.support, workload.nodes, workload.residents, workload.pending):
            create_all(cluster, part)
        yield cluster


def list_all(api: Api, path: str, **query: str) -> Iterator[Object]:
    token = ""
    while True:
        page = api.get(f"{path}?{urlencode({**query, 'limit': 2000, 'continue': token})}")
        for item in page["items"]:
            item["metadata"].pop("managedFields", None)
            yield item
        if not (token := page["metadata"].get("continue")):
            return


def list_kinds(api: Api, collections: dict[str, str]) -> Iterator[Object]:
    """Takes paths by kind, and gives each item the kind that a list leaves out."""
    for kind, path in collections.items():
        yield from ({**item, "kind": kind} for item in list_all(api, path))


def count(api: Api, path: str) -> int:
    page = api.get(f"{path}?limit=1")
    return len(page["items"]) + int(page["metadata"].get("remainingItemCount", 0))


def dump(workload: Workload, path: Path) -> None:
    """Writes a v1 List with one item a line, in constant memory."""
    with path.open("w") as out:
        out.write('{"apiVersion":"v1","kind":"List","items":[')
        for index, item in enumerate(chain(workload.support, workload.nodes, workload.residents, workload.pending)):
            out.write((",\n" if index else "\n") + _compact(item))
        out.write("\n]}\n")
