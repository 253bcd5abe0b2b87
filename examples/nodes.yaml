# Three nodes in two zones. The one with GPUs is tainted, which keeps other pods off it.
apiVersion: v1
kind: Node
metadata:
  name: east-1
  labels: {topology.kubernetes.io/zone: east}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: west-1
  labels: {topology.kubernetes.io/zone: west, disk: ssd}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: west-gpu
  labels: {topology.kubernetes.io/zone: west}
spec:
  taints:
    - {key: example.com/gpu, effect: NoSchedule}
status:
  allocatable: {cpu: "16", memory: 64Gi, pods: "110", example.com/gpu: "2"}
