# Spreads the pods of each Service or controller evenly over zones and then hosts, and avoids nodes in trouble
# before they are tainted. Each node needs a zone label. A pod still runs when a zone is full or down.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: false
profiles:
  - schedulerName: default-scheduler
    plugins:
      multiPoint:
        enabled:
          - name: PodTopologySpread
            weight: 20
          - name: CheckNodeCondition
          - name: CheckNodeDiskPressure
          - name: CheckNodePIDPressure
    pluginConfig:
      - name: PodTopologySpread
        args:
          defaultingType: List
          defaultConstraints:
            - topologyKey: topology.kubernetes.io/zone
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
