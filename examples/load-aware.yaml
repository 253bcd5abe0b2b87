# Evens out what the nodes really use, as metrics.k8s.io reports it. See docs/placement.md.
# The scheduler needs the right to list nodes and pods in that API, which deploy/metrics-role.yaml grants.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: false
profiles:
  - schedulerName: default-scheduler
    plugins:
      score:
        enabled:
          - name: MeasuredLoad
            weight: 5
        disabled: # They go by requests. A pod's requests still have to fit.
          - name: NodeResourcesFit
          - name: NodeResourcesBalancedAllocation
    pluginConfig:
      - name: MeasuredLoad
        args:
          strategy: Spread # Or Pack, with a targetUtilization such as {cpu: 60, memory: 80}.
