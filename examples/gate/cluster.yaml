# One node, which runs the only pod of the Deployment "edge". See docs/simulate.md.
apiVersion: v1
kind: Node
metadata: {name: n1, labels: {pool: edge}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: edge}
spec:
  selector: {matchLabels: {app: edge}}
  template:
    metadata: {labels: {app: edge}}
    spec:
      containers:
        - name: proxy
          image: example.com/edge:1
          ports: [{containerPort: 80, hostPort: 80}]
          resources: {requests: {cpu: "1", memory: 1Gi}}
