apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: n0, labels: {z: a, h: n0}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
- {apiVersion: v1, kind: Node, metadata: {name: n1, labels: {z: b, h: n1}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
- {apiVersion: v1, kind: Node, metadata: {name: n2, labels: {z: c, h: n2}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
- {apiVersion: v1, kind: Pod, metadata: {name: w0, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]}, spec: {nodeName: n0, topologySpreadConstraints: [{topologyKey: z, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}], containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: w1, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]}, spec: {nodeName: n0, topologySpreadConstraints: [{topologyKey: z, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}], containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: w2, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]}, spec: {nodeName: n0, topologySpreadConstraints: [{topologyKey: z, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}], containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: s-0, labels: {app: s}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: s, controller: true}]}, spec: {nodeName: n0, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: h, labelSelector: {matchLabels: {app: web}}}]}}, containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}
