# A read-only account for `usher --shadow`, `explain`, `simulate`, `rebalance` and `snapshot`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: usher-reader
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: usher-reader
rules:
  - apiGroups: [""]
    resources: [nodes, pods, namespaces, services, replicationcontrollers, persistentvolumes, persistentvolumeclaims]
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io, scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups, queues], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
    verbs: [list, watch]
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices, resourceclaims], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [devicetaintrules], verbs: [list, watch]}
  - {apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [list]}
  # Shadow mode does not need these. They say what would become of manifests.
  - {apiGroups: [""], resources: [limitranges, resourcequotas], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [list]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
  - {apiGroups: [argoproj.io], resources: [rollouts], verbs: [list]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [list]}
  - {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [list]}
  - apiGroups: [kubeflow.org]
    resources: [pytorchjobs, tfjobs, mpijobs, xgboostjobs, paddlejobs, jaxjobs]
    verbs: [list]
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: usher-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: usher-reader}
subjects:
  - {kind: ServiceAccount, name: usher-reader, namespace: kube-system}
