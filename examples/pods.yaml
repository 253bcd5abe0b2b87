# It needs the SSD.
apiVersion: v1
kind: Pod
metadata:
  name: database
spec:
  nodeSelector: {disk: ssd}
  containers:
    - name: main
      image: database
      resources:
        requests: {cpu: "4", memory: 16Gi}
---
# It tolerates the taint, and needs a GPU.
apiVersion: v1
kind: Pod
metadata:
  name: trainer
spec:
  tolerations:
    - {key: example.com/gpu, operator: Exists}
  containers:
    - name: main
      image: trainer
      resources:
        limits: {cpu: "8", memory: 32Gi, example.com/gpu: "1"}
---
# These two want the same host port, so they cannot share a node.
apiVersion: v1
kind: Pod
metadata:
  name: web-1
spec:
  containers:
    - name: main
      image: web
      ports:
        - {containerPort: 8080, hostPort: 80}
      resources:
        requests: {cpu: 500m, memory: 512Mi}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-2
spec:
  containers:
    - name: main
      image: web
      ports:
        - {containerPort: 8080, hostPort: 80}
      resources:
        requests: {cpu: 500m, memory: 512Mi}
---
# It would rather be in the east.
apiVersion: v1
kind: Pod
metadata:
  name: worker
spec:
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          preference:
            matchExpressions:
              - {key: topology.kubernetes.io/zone, operator: In, values: [east]}
  containers:
    - name: main
      image: worker
      resources:
        requests: {cpu: "1", memory: 1Gi}
