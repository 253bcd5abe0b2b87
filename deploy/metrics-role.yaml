# Lets MeasuredLoad read metrics.k8s.io when usher runs as kube-scheduler, whose own role has no such rule.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: usher-metrics
rules:
  - {apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: usher-metrics
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: usher-metrics}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: "system:kube-scheduler"}
