# Lets usher use the PodGroups of scheduling.x-k8s.io and Volcano, and Volcano's Queues, when it runs as
# kube-scheduler, whose own role has no such rules.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: usher-pod-groups
rules:
  - {apiGroups: [scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.x-k8s.io], resources: [podgroups/status], verbs: [patch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [list, watch, patch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: usher-pod-groups
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: usher-pod-groups}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: "system:kube-scheduler"}
