apiVersion: v1
kind: Pod
metadata:
  name: search
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: disk, operator: In, values: [ssd]}
  containers:
    - name: main
      image: search
