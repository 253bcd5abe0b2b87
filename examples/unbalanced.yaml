# Zone c has come back, and has no pod of web. Try: usher rebalance -f examples/unbalanced.yaml
apiVersion: v1
kind: Node
metadata: {name: a1, labels: {topology.kubernetes.io/zone: a}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: a2, labels: {topology.kubernetes.io/zone: a}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: b1, labels: {topology.kubernetes.io/zone: b}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: b2, labels: {topology.kubernetes.io/zone: b}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: c1, labels: {topology.kubernetes.io/zone: c}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: Pod
metadata: {name: debug}
spec:
  nodeName: a1
  containers: [{name: main, image: shell}]
---
apiVersion: v1
kind: List
items:
  - &web
    apiVersion: v1
    kind: Pod
    metadata:
      name: web-0
      labels: &labels {app: web}
      ownerReferences: &owners [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: web, controller: true}]
    spec: &spec
      nodeName: a1
      containers: [{name: main, image: web, resources: {requests: {cpu: "1"}}}]
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: *labels}
  - {<<: *web, metadata: {name: web-1, labels: *labels, ownerReferences: *owners}, spec: {<<: *spec, nodeName: a1}}
  - {<<: *web, metadata: {name: web-2, labels: *labels, ownerReferences: *owners}, spec: {<<: *spec, nodeName: a2}}
  - {<<: *web, metadata: {name: web-3, labels: *labels, ownerReferences: *owners}, spec: {<<: *spec, nodeName: b1}}
  - {<<: *web, metadata: {name: web-4, labels: *labels, ownerReferences: *owners}, spec: {<<: *spec, nodeName: b1}}
  - {<<: *web, metadata: {name: web-5, labels: *labels, ownerReferences: *owners}, spec: {<<: *spec, nodeName: b2}}
