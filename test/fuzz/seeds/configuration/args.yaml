apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- plugins: {score: {enabled: [{name: MeasuredLoad}, {name: Fragmentation}]}}
  pluginConfig:
  - name: MeasuredLoad
    args: {strategy: Pack, targetUtilization: {cpu: 50}, maxUtilization: {memory: 90}, pollInterval: 5s, maxSampleAge: 1m}
  - {name: Fragmentation, args: {learnFromPending: false}}
  - name: NodeResourcesFit
    args:
      ignoredResources: [a.b/c]
      ignoredResourceGroups: [a.b]
      scoringStrategy:
        type: RequestedToCapacityRatio
        resources: [{name: cpu, weight: 2}]
        requestedToCapacityRatio: {shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}]}
  - {name: NodeResourcesBalancedAllocation, args: {resources: [{name: memory, weight: 1}]}}
  - {name: InterPodAffinity, args: {kind: InterPodAffinityArgs, hardPodAffinityWeight: 5}}
  - {name: DefaultPreemption, args: {minCandidateNodesPercentage: 5, minCandidateNodesAbsolute: 9}}
  - {name: DynamicResources, args: {filterTimeout: 5s}}
  - {name: VolumeBinding, args: {bindTimeoutSeconds: 9}}
  - name: PodTopologySpread
    args: {defaultingType: List, defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}
  - name: NodeAffinity
    args:
      addedAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: [b]}]}]
