apiVersion: v1
kind: Pod
metadata:
  name: batch
spec:
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels: {app: web}
  containers:
    - name: main
      image: batch
