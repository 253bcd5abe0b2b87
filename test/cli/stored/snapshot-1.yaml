---
apiVersion: v1
kind: Node
metadata:
  annotations:
    usher/kubernetes-version: "1.34"
  creationTimestamp: 2026-12-29T13:48:38Z
  labels:
    disk: hdd
    kubernetes.io/hostname: east-1
    topology.kubernetes.io/zone: east
  name: east-1
  resourceVersion: "200"
  uid: f4c18911-6daf-4152-a24d-384727be68ef
spec: {}
status:
  allocatable:
    cpu: "4"
    memory: 16Gi
    pods: "110"
  capacity:
    cpu: "4"
    memory: 16Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    usher/kubernetes-version: "1.34"
  creationTimestamp: 2026-12-29T13:48:38Z
  labels:
    disk: hdd
    kubernetes.io/hostname: north-gpu
    topology.kubernetes.io/zone: north
  name: north-gpu
  resourceVersion: "202"
  uid: 66894f44-4095-46eb-a65c-212f01fa2f78
spec:
  taints:
    - effect: NoSchedule
      key: dedicated
      value: training
status:
  allocatable:
    cpu: "2"
    example.com/gpu: "1"
    memory: 32Gi
    pods: "110"
  capacity:
    cpu: "2"
    example.com/gpu: "1"
    memory: 32Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    usher/kubernetes-version: "1.34"
  creationTimestamp: 2026-12-29T13:48:38Z
  labels:
    disk: hdd
    kubernetes.io/hostname: west-1
    topology.kubernetes.io/zone: west
  name: west-1
  resourceVersion: "201"
  uid: 4d6f9947-b65f-4243-bf64-c92602bfc719
spec: {}
status:
  allocatable:
    cpu: "4"
    memory: 16Gi
    pods: "110"
  capacity:
    cpu: "4"
    memory: 16Gi
    pods: "110"
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: 2026-12-29T13:48:39Z
  generation: 1
  name: database
  namespace: default
  resourceVersion: "225"
  uid: b1019035-bf9c-4f84-8269-12c79c740780
spec:
  containers:
    - image: database
      name: main
      resources: {}
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  schedulerName: default-scheduler
  tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data
status:
  conditions:
    - observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: 2026-12-29T13:48:39Z
  generation: 1
  name: reports
  namespace: default
  resourceVersion: "207"
  uid: 86929b28-f7ec-4cb5-8c73-cbbf841faebe
spec:
  containers:
    - image: reports
      name: main
      resources:
        requests:
          cpu: "2"
          memory: 1Gi
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  schedulerName: default-scheduler
  tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
status:
  conditions:
    - observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: 2026-12-29T13:48:39Z
  generation: 1
  name: search
  namespace: default
  resourceVersion: "211"
  uid: 55189fd4-0ae6-470b-9a14-be2e8b1b9fd3
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - key: disk
                operator: In
                values:
                  - ssd
  containers:
    - image: search
      name: main
      resources: {}
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  schedulerName: default-scheduler
  tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
status:
  conditions:
    - observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: 2026-12-29T13:48:39Z
  generation: 1
  name: trainer
  namespace: default
  resourceVersion: "214"
  uid: 8dbf04c9-4a87-4ce3-97e8-5e7f680c27d3
spec:
  containers:
    - image: trainer
      name: main
      resources:
        limits:
          example.com/gpu: "1"
        requests:
          example.com/gpu: "1"
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  schedulerName: default-scheduler
  tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
status:
  conditions:
    - observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: 2026-12-29T13:48:39Z
  generation: 1
  name: warmer
  namespace: default
  resourceVersion: "217"
  uid: 4593f4cc-3a36-4294-81de-939873e5a193
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - labelSelector:
            matchLabels:
              app: cache
          topologyKey: kubernetes.io/hostname
  containers:
    - image: warmer
      name: main
      resources: {}
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  schedulerName: default-scheduler
  tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
status:
  conditions:
    - observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: 2026-12-29T13:48:39Z
  generation: 1
  labels:
    app: web
  name: web-3
  namespace: default
  resourceVersion: "220"
  uid: 57ec4d2e-88f1-442a-80cc-000a198941f4
spec:
  containers:
    - image: web
      name: main
      resources: {}
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  schedulerName: default-scheduler
  tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  topologySpreadConstraints:
    - labelSelector:
        matchLabels:
          app: web
      maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
status:
  conditions:
    - observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: 2026-12-29T13:48:39Z
  generation: 1
  labels:
    app: web
  name: web-east
  namespace: default
  resourceVersion: "203"
  uid: a72c328f-c196-4551-b793-778c6b76e0ba
spec:
  containers:
    - image: web
      name: main
      resources:
        requests:
          cpu: 2600m
  nodeName: east-1
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  schedulerName: default-scheduler
  tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
status:
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: 2026-12-29T13:48:39Z
  generation: 1
  labels:
    app: web
  name: web-west
  namespace: default
  resourceVersion: "204"
  uid: fcd3f54e-8490-4d83-b8c5-7bba775c7516
spec:
  containers:
    - image: web
      name: main
      resources:
        requests:
          cpu: "3"
  nodeName: west-1
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  schedulerName: default-scheduler
  tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
status:
  phase: Pending
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: 2026-12-29T13:48:37Z
  labels:
    kubernetes.io/metadata.name: default
  name: default
  resourceVersion: "6"
  uid: "0048d698-f3cd-45e3-9aca-7b8a477ef5a0"
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: 2026-12-29T13:48:37Z
  labels:
    kubernetes.io/metadata.name: kube-node-lease
  name: kube-node-lease
  resourceVersion: "7"
  uid: a6557087-6d5b-4612-af88-d25b8ca80462
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: 2026-12-29T13:48:37Z
  labels:
    kubernetes.io/metadata.name: kube-public
  name: kube-public
  resourceVersion: "4"
  uid: dd291303-8fd4-4aa5-ba09-55898002b7bb
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: 2026-12-29T13:48:37Z
  labels:
    kubernetes.io/metadata.name: kube-system
  name: kube-system
  resourceVersion: "3"
  uid: c2e70b1a-f86a-4dea-83e1-722d24310e97
---
apiVersion: v1
kind: Service
metadata:
  creationTimestamp: 2026-12-29T13:48:38Z
  labels:
    component: apiserver
    provider: kubernetes
  name: kubernetes
  namespace: default
  resourceVersion: "197"
  uid: 72d4d09f-e7f6-41fd-8b4a-244b56f9be44
spec: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  creationTimestamp: 2026-12-29T13:48:39Z
  name: data
  namespace: default
  resourceVersion: "221"
  uid: 3409fb0e-0e86-49b2-bceb-d3ed036b03f7
spec:
  accessModes:
    - ReadWriteOnce
  resources:
    requests:
      storage: 10Gi
  storageClassName: local
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
  creationTimestamp: 2026-12-29T13:48:39Z
  name: local
  resourceVersion: "205"
  uid: 55825cad-59cf-4f97-bc6d-ebb8fe8ccfff
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  creationTimestamp: 2026-12-29T13:48:38Z
  generation: 1
  name: system-cluster-critical
  resourceVersion: "64"
  uid: 4ec13c8b-d8f1-4c0a-991d-de4b77e4f36e
preemptionPolicy: PreemptLowerPriority
value: 2000000000
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  creationTimestamp: 2026-12-29T13:48:38Z
  generation: 1
  name: system-node-critical
  resourceVersion: "63"
  uid: 8864bee0-ad87-46d2-8d56-fdc440aee9b9
preemptionPolicy: PreemptLowerPriority
value: 2000001000
