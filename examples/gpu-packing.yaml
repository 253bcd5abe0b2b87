# Strands as few GPUs as it can, and keeps whole nodes free for large jobs. See docs/placement.md.
# The GPUs may be extended resources or DRA devices, shared ones included.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: false
profiles:
  - schedulerName: default-scheduler
    plugins:
      score:
        enabled:
          - name: Fragmentation
            weight: 5
        disabled:
          - name: NodeResourcesFit
          - name: NodeResourcesBalancedAllocation
    pluginConfig:
      - name: DynamicResources
        args:
          preemptForDevices: true # A pod may evict less important ones for their DRA devices.
