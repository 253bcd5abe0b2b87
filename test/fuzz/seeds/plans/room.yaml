apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: n0, labels: {z: a, h: n0}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
- {apiVersion: v1, kind: Node, metadata: {name: n1, labels: {z: b, h: n1}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
- {apiVersion: v1, kind: Node, metadata: {name: n2, labels: {z: c, h: n2}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
- {apiVersion: v1, kind: Pod, metadata: {name: w0, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]}, spec: {nodeName: n0, containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: w1, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]}, spec: {nodeName: n1, containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: w2, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]}, spec: {nodeName: n2, containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: w3, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]}, spec: {nodeName: n0, containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: big, labels: {app: big}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: big, controller: true}]}, spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 4}}}]}}
- {apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: n0}, timestamp: '2026-01-01T00:00:00Z', usage: {cpu: 4}}
- {apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: n1}, timestamp: '2026-01-01T00:00:00Z', usage: {cpu: 1}}
- {apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: n2}, timestamp: '2026-01-01T00:00:00Z', usage: {cpu: 1}}
- {apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {name: w0}, timestamp: '2026-01-01T00:00:00Z', containers: [{name: a, usage: {cpu: 1}}]}
