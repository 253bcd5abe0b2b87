# Two teams share 16 GPUs. `research` has borrowed all of them, and `production` now wants its part.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-1}
    status: &eight-gpus {allocatable: {cpu: 96, memory: 1Ti, pods: 110, nvidia.com/gpu: 8}}
  - {apiVersion: v1, kind: Node, metadata: {name: gpu-2}, status: *eight-gpus}

  - apiVersion: scheduling.volcano.sh/v1beta1
    kind: Queue
    metadata: {name: research}
    spec:
      deserved: {nvidia.com/gpu: 8}
  - apiVersion: scheduling.volcano.sh/v1beta1
    kind: Queue
    metadata: {name: production}
    spec:
      deserved: {nvidia.com/gpu: 8}
      capability: {nvidia.com/gpu: 8}

  - apiVersion: scheduling.volcano.sh/v1beta1
    kind: PodGroup
    metadata: {name: sweep}
    spec: {queue: research, minMember: 1}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: sweep-0
      annotations: {scheduling.k8s.io/group-name: sweep}
    spec:
      nodeName: gpu-1
      containers: &a-whole-node [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 8}}}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: sweep-1
      annotations: {scheduling.k8s.io/group-name: sweep}
    spec: {nodeName: gpu-2, containers: *a-whole-node}

  - apiVersion: scheduling.volcano.sh/v1beta1
    kind: PodGroup
    metadata: {name: nightly}
    spec: {queue: production, minMember: 1}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: nightly-0
      annotations: {scheduling.k8s.io/group-name: nightly}
    spec: {containers: *a-whole-node}

  - apiVersion: scheduling.volcano.sh/v1beta1
    kind: PodGroup
    metadata: {name: retrain}
    spec: {queue: production, minMember: 1}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: retrain-0
      annotations: {scheduling.k8s.io/group-name: retrain}
    spec: {containers: *a-whole-node}
