apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
parallelism: 4
podMaxBackoffSeconds: 20
leaderElection: {leaseDuration: 1m30s, retryPeriod: 500ms, resourceName: "name"}
clientConnection: {kubeconfig: "a b", qps: 1.5, burst: 3}
profiles:
- schedulerName: one
  percentageOfNodesToScore: 50
  plugins:
    multiPoint: {enabled: [{name: ImageLocality, weight: 3}], disabled: [{name: NodePorts}]}
    score: {enabled: [{name: NodeAffinity}], disabled: [{name: "*"}]}
- schedulerName: two
