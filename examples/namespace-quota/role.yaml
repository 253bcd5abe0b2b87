# Lets usher read the quotas. Keep the subject that it runs as.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: usher-namespace-quotas
rules:
  - {apiGroups: [example.com], resources: [namespacequotas], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: usher-namespace-quotas
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: usher-namespace-quotas}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: "system:kube-scheduler"} # The static pod.
  - {kind: ServiceAccount, name: usher, namespace: kube-system} # The chart, released as usher in kube-system.
