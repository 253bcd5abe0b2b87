# The new pod has to run before the old one goes, and both need port 80. With `strategy: {type: Recreate}` it passes.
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
          image: example.com/edge:2
          ports: [{containerPort: 80, hostPort: 80}]
          resources: {requests: {cpu: "1", memory: 1Gi}}
