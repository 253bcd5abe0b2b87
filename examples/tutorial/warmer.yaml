apiVersion: v1
kind: Pod
metadata:
  name: warmer
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels: {app: cache}
  containers:
    - name: main
      image: warmer
