apiVersion: v1
kind: Pod
metadata:
  name: web-3
  labels: {app: web}
spec:
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector:
        matchLabels: {app: web}
  containers:
    - name: main
      image: web
