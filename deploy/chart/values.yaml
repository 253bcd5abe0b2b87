# deploy/README.md describes each value.

image:
  repository: usher
  tag: "" # The chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# The fields of a KubeSchedulerConfiguration.
config:
  profiles:
    - schedulerName: usher
  leaderElection:
    resourceName: usher

extraArgs: []
env: []
volumes: []
volumeMounts: []

# Memory grows with the cluster, so a limit that suits one cluster would kill the scheduler of another.
resources:
  requests: {cpu: 100m, memory: 128Mi}

priorityClassName: system-cluster-critical
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
podAnnotations: {}

podGroups:
  installCRD: false

explainApi:
  enabled: false
  groups: ["system:authenticated"]
  caBundle: ""

workers:
  enabled: false
  replicas: 2
  shards: 1
  secretName: "" # By default the chart makes an authority and a certificate.
  networkPolicy: true
  extraArgs: []
  resources:
    requests: {cpu: "1", memory: 256Mi}
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  podAnnotations: {}

monitoring:
  enabled: false
  labels: {}
  disabledAlerts: []
