# Sends pods to the nodes that last took one, where images and caches are warm. It needs the plugin that
# CMakeLists.txt builds: usher --plugin recently_used.so --config examples/recently-used.yaml
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: false
profiles:
  - schedulerName: default-scheduler
    plugins:
      score:
        enabled:
          - name: RecentlyUsed
            weight: 10
    pluginConfig:
      - name: RecentlyUsed
        args:
          nodes: 3
