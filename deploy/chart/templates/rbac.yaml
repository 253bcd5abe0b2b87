{{- $lease := (include "usher.config" . | fromYaml).leaderElection -}}
{{- $name := include "usher.name" . -}}
{{- $account := include "usher.serviceAccount" . -}}
{{- $rebalancing := include "usher.rebalancing" . | fromYaml -}}
{{- if ne (.Values.serviceAccount).create false }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ .Release.Namespace }}
  {{- include "usher.metadata" (dict "top" . "annotations" (.Values.serviceAccount).annotations) | nindent 2 }}
{{- end }}
{{- if ne (.Values.rbac).create false }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  {{- include "usher.metadata" (dict "top" .) | nindent 2 }}
rules:
  # What decisions rest on.
  - apiGroups: [""]
    resources: [nodes, pods, namespaces, services, replicationcontrollers]
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  # Volumes and devices, with the rights that kube-scheduler has to them.
  - {apiGroups: [""], resources: [persistentvolumes, persistentvolumeclaims], verbs: [get, list, watch, patch, update]}
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
    verbs: [get, list, watch]
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices], verbs: [get, list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [devicetaintrules], verbs: [get, list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch, patch, update]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [create, delete]} # For extended resources.
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/status], verbs: [get, patch, update]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/binding], verbs: [patch, update]} # Checked from 1.36.
  - {apiGroups: [""], resources: [pods/finalizers], verbs: [update]}
  # Gangs.
  - {apiGroups: [scheduling.k8s.io, scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io, scheduling.x-k8s.io], resources: [podgroups/status], verbs: [patch]}
  # Volcano's groups, which have no status subresource, their priorities, and queues.
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [list, watch, patch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [patch]}
  {{- if or (contains "\"name\":\"MeasuredLoad\"" (toJson .Values.config)) (has "load" ($rebalancing.goals | default list)) }}
  # Measured load.
  - {apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [list]}
  {{- end }}
  {{- if $rebalancing }}
  # Rebalancing.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  {{- if $rebalancing.moveJobs }}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  {{- end }}
  {{- end }}
  # Binding, preempting and reporting.
  - {apiGroups: [""], resources: [pods], verbs: [get, delete]}
  - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
  # Checking who calls the HTTPS port.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  {{- include "usher.metadata" (dict "top" .) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-election
  namespace: {{ $lease.resourceNamespace }}
  {{- include "usher.metadata" (dict "top" .) | nindent 2 }}
rules:
  # RBAC cannot limit a create to one name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $lease.resourceName | quote }}]
    verbs: [get, list, watch, update]
  - {apiGroups: [""], resources: [events], verbs: [create]}
  {{- if $rebalancing }}
  # The moves under way, for the next leader.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ printf "%s-moves" $lease.resourceName | quote }}]
    verbs: [get, create, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-client-ca
  namespace: kube-system
  {{- include "usher.metadata" (dict "top" .) | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [get]}
{{- range $role, $namespace := dict "election" $lease.resourceNamespace "client-ca" "kube-system" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-{{ $role }}
  namespace: {{ $namespace }}
  {{- include "usher.metadata" (dict "top" $) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-{{ $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ $.Release.Namespace }}}
{{- end }}
{{- end }}
