apiVersion: v1
kind: Pod
metadata:
  name: reports
spec:
  containers:
    - name: main
      image: reports
      resources:
        requests: {cpu: "2", memory: 1Gi}
