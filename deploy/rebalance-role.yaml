# Lets usher move pods when it runs as kube-scheduler, whose own role has no such rules. The goal `load` also needs
# metrics-role.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: usher-rebalance
rules:
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]} # Only for moveJobs.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: usher-rebalance
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: usher-rebalance}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: "system:kube-scheduler"}
---
# The moves under way are kept in a ConfigMap beside the Lease. Its name is the Lease's, with `-moves`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: usher-moves
  namespace: kube-system
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kube-scheduler-moves], verbs: [get, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: usher-moves
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: usher-moves}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: "system:kube-scheduler"}
