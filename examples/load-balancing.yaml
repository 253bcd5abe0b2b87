# Evens out the requests over the nodes, even against a pod's preferences and the images that a node has.
# It goes by requests. load-aware.yaml goes by what the nodes really use.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: false
profiles:
  - schedulerName: default-scheduler
    plugins:
      score:
        enabled:
          - name: NodeResourcesFit
            weight: 10
          - name: NodeResourcesBalancedAllocation
            weight: 2
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: LeastAllocated
