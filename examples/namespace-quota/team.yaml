# The namespace has three cores. `report` does not fit in them, and `api` preempts `batch` to do so.
apiVersion: example.com/v1
kind: NamespaceQuota
metadata: {name: team}
spec: {cpu: 3}
---
apiVersion: v1
kind: Node
metadata: {name: big}
status:
  allocatable: {cpu: 16, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: batch, namespace: team}
spec:
  nodeName: big
  containers: [{name: main, image: batch, resources: {requests: {cpu: 2}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: report, namespace: team}
spec:
  containers: [{name: main, image: report, resources: {requests: {cpu: 1500m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: api, namespace: team}
spec:
  priority: 1000
  containers: [{name: main, image: api, resources: {requests: {cpu: 2}}}]
