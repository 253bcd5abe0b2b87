# values.schema.json refuses a key that is not here. It leaves what Kubernetes defines to the API server, and `config`
# to usher. deploy/README.md says more about the chart.

# By default the release's name. It names the objects and the Prometheus job, and is the label of the instance.
fullnameOverride: ""

# For every object and pod. A label that the chart selects by is refused, here and in `podLabels`.
commonLabels: {}
commonAnnotations: {}

image:
  repository: usher
  tag: "" # The chart's appVersion.
  digest: "" # sha256:…, which wins over the tag.
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# The fields of a KubeSchedulerConfiguration.
config:
  profiles:
    - schedulerName: usher
  leaderElection:
    resourceName: usher

# Gives usher the new pods of labelled namespaces, through a MutatingAdmissionPolicy. See docs/managed-clusters.md.
admissionPolicy:
  enabled: false
  namespaceLabel: usher/scheduler-name # Its value is the schedulerName of a profile.
  replaces: [default-scheduler, gke.io/optimize-utilization-scheduler] # The names that a pod gets if it asks for none.

# Keeps every profile to the nodes with the label KEY=VALUE. Give those nodes the taint KEY=VALUE:NoSchedule too, which
# keeps the other scheduler off them. With `admissionPolicy`, usher's pods get the toleration and the node selector.
fence:
  enabled: false
  key: usher/pool
  value: usher

# Has the leader evict and move pods, and lets it. These are the args of the plugin Rebalancing, and null stands for the
# default. See docs/rebalance.md.
rebalance:
  goals: [] # Some of spread, load, consolidate and defragment.
  interval: null
  movesPerMinute: null
  concurrentMoves: null
  timeout: null
  pauseAfterFailure: null
  hotUtilization: null
  moveJobs: null

serviceAccount:
  create: true
  name: "" # By default that of the other objects.
  annotations: {}
rbac:
  create: true # The scheduler's own roles and their bindings.

# Of usher's container.
extraArgs: []
env: []
envFrom: []
volumeMounts: []
securityContext: {} # Each field replaces the chart's, and null removes it.
# Memory grows with the cluster, so a limit that suits one cluster would kill the scheduler of another.
resources:
  requests: {cpu: 100m, memory: 128Mi}

# Of the scheduler's pods.
sidecars: [] # Further containers, such as an extender on 127.0.0.1. They get usher's service account token.
initContainers: []
volumes: []
podSecurityContext: {} # As `securityContext`.
priorityClassName: system-cluster-critical
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# These replace the chart's spreading over nodes and zones. One without a labelSelector gets that of the pods.
topologySpreadConstraints: []
dnsPolicy: ""
dnsConfig: {}
hostAliases: []
podLabels: {}
podAnnotations: {}
deploymentAnnotations: {}

podDisruptionBudget:
  enabled: true

podGroups:
  installCRD: false

volcano:
  installCRDs: false

explainApi:
  enabled: false
  groups: ["system:authenticated"]
  caBundle: ""

workers:
  enabled: false
  replicas: 2
  shards: 1
  secretName: "" # By default the chart makes an authority and a certificate.
  networkPolicy: true # It lets no connection out, and none in to a sidecar's port.
  priorityClassName: "" # By default the scheduler's.
  # The rest is as for the scheduler, and is not inherited from it.
  extraArgs: []
  env: []
  envFrom: []
  volumeMounts: []
  securityContext: {}
  resources:
    requests: {cpu: "1", memory: 256Mi}
  sidecars: []
  initContainers: []
  volumes: []
  podSecurityContext: {}
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  dnsPolicy: ""
  dnsConfig: {}
  hostAliases: []
  podLabels: {}
  podAnnotations: {}
  deploymentAnnotations: {}

monitoring:
  enabled: false
  labels: {}
  disabledAlerts: []
