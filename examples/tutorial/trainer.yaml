apiVersion: v1
kind: Pod
metadata:
  name: trainer
spec:
  containers:
    - name: main
      image: trainer
      resources:
        limits: {example.com/gpu: "1"}
