# Three nodes, and what runs on them. See docs/tutorial.md.
apiVersion: v1
kind: Node
metadata:
  name: east-1
  labels: {kubernetes.io/hostname: east-1, topology.kubernetes.io/zone: east, disk: hdd}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: west-1
  labels: {kubernetes.io/hostname: west-1, topology.kubernetes.io/zone: west, disk: hdd}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: north-gpu
  labels: {kubernetes.io/hostname: north-gpu, topology.kubernetes.io/zone: north, disk: hdd}
spec:
  taints:
    - {key: dedicated, value: training, effect: NoSchedule}
status:
  capacity: {cpu: "2", memory: 32Gi, pods: "110", example.com/gpu: "1"}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-east
  labels: {app: web}
spec:
  nodeName: east-1
  containers:
    - {name: main, image: web, resources: {requests: {cpu: 2600m}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-west
  labels: {app: web}
spec:
  nodeName: west-1
  containers:
    - {name: main, image: web, resources: {requests: {cpu: "3"}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
