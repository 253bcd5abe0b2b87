# The leader moves pods, to mend their spread and to empty nodes. It needs the right to evict: see docs/rebalance.md.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: false
profiles:
  - schedulerName: default-scheduler
    plugins:
      multiPoint:
        enabled:
          - name: Rebalancing
    pluginConfig:
      - name: Rebalancing
        args:
          goals: [spread, consolidate]
          movesPerMinute: 10
