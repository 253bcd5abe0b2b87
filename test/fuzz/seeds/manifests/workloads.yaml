items:
- kind: Node
  metadata: {name: n1}
- kind: DaemonSet
  metadata: {name: d}
  spec: {template: {spec: {containers: [{image: a}], runtimeClassName: r}}}
- kind: StatefulSet
  metadata: {name: s}
  spec:
    replicas: 2
    template: {spec: {containers: [{image: a}], volumes: [{name: e, ephemeral: {volumeClaimTemplate: {spec: {}}}}]}}
    volumeClaimTemplates: [{metadata: {name: v}}]
- {kind: RuntimeClass, metadata: {name: r}, scheduling: {nodeSelector: {a: b}, tolerations: [{key: a}]}}
- {kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}
kind: List
