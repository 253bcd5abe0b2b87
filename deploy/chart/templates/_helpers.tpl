{{/*
`helm upgrade --reuse-values` passes on the values of the older chart in place of values.yaml. So a value that a release
adds may be absent, and its default has to be in the templates too.
*/}}

{{- define "usher.name" -}}
{{ .Values.fullnameOverride | default .Release.Name }}
{{- end }}

{{- define "usher.serviceAccount" -}}
{{ (.Values.serviceAccount).name | default (include "usher.name" .) }}
{{- end }}

{{/* What the scheduler's pods are selected by. */}}
{{- define "usher.labels" -}}
app.kubernetes.io/name: usher
app.kubernetes.io/instance: {{ include "usher.name" . | quote }}
{{- end }}

{{/* Refuses the `labels` from the value at `place` if one is in a selector. */}}
{{- define "usher.checkLabels" -}}
{{- range list "app.kubernetes.io/name" "app.kubernetes.io/instance" "pod-template-hash" }}
  {{- if hasKey ($.labels | default dict) . }}
    {{- fail (printf "%s: the pods are selected by %s; use another label" $.place .) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The labels and annotations of an object or a pod. Takes `top`, and may take `worker`, `labels` and `annotations`. */}}
{{- define "usher.metadata" -}}
{{- $values := .top.Values }}
{{- include "usher.checkLabels" (dict "place" "commonLabels" "labels" $values.commonLabels) }}
{{- $selected := include (ternary "usher.workerLabels" "usher.labels" (hasKey . "worker")) .top | fromYaml -}}
labels: {{- include "usher.overlay" (list $values.commonLabels $selected .labels) | nindent 2 }}
{{- with include "usher.overlay" (list $values.commonAnnotations .annotations) | fromYaml }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* Joins a list of mappings. A later one's field replaces an earlier one's, or removes it if it is null. */}}
{{- define "usher.overlay" -}}
{{- $result := dict }}
{{- range . }}
  {{- range $key, $value := . }}
    {{- $_ := set $result $key $value }}
    {{- if kindIs "invalid" $value }}{{ $_ = unset $result $key }}{{ end }}
  {{- end }}
{{- end }}
{{- toYaml $result }}
{{- end }}

{{/* The KubeSchedulerConfiguration. */}}
{{- define "usher.config" -}}
{{- $defaults := dict "leaderElection" (dict "resourceName" "usher" "resourceNamespace" .Release.Namespace) }}
{{- $config := mergeOverwrite $defaults (deepCopy .Values.config) }}
{{- range $config.profiles | default (list dict) }}
  {{- if not .schedulerName }}
    {{- fail "config.profiles: give each profile a schedulerName; without one it takes the default scheduler's pods" }}
  {{- end }}
  {{- if ($.Values.fence).enabled }}{{ include "usher.fenceProfile" (dict "top" $ "profile" .) }}{{ end }}
  {{- if ($.Values.rebalance).goals }}{{ include "usher.rebalanceProfile" (dict "args" $.Values.rebalance "profile" .) }}{{ end }}
{{- end }}
{{- if not (dig "leaderElect" true $config.leaderElection) }}
  {{- fail "config.leaderElection.leaderElect: leave it on; even one replica overlaps with the next in a rollout" }}
{{- end -}}
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
{{ omit $config "apiVersion" "kind" | toYaml }}
{{- end }}

{{/* What the scheduler's pods and the workers' have in common. `own` is the values of the one or the other. */}}
{{- define "usher.pod" -}}
{{- $security := dict "runAsNonRoot" true "runAsUser" 65532 "runAsGroup" 65532 "seccompProfile" (dict "type" "RuntimeDefault") -}}
securityContext: {{- include "usher.overlay" (list $security .own.podSecurityContext) | nindent 2 }}
{{- with .own.priorityClassName | default .top.Values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with .top.Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $field := list "nodeSelector" "tolerations" "affinity" "dnsPolicy" "dnsConfig" "hostAliases" "initContainers" }}
{{- with get $.own $field }}{{ dict $field . | toYaml | nindent 0 }}{{ end }}
{{- end }}
{{- end }}

{{/* The user's spread `constraints`, where those without a selector select the `labels`. */}}
{{- define "usher.spread" -}}
{{- $result := list }}
{{- range .constraints }}
  {{- $default := dict "labelSelector" (dict "matchLabels" (fromYaml $.labels)) }}
  {{- $result = append $result (include "usher.overlay" (list $default .) | fromYaml) }}
{{- end }}
{{- toYaml $result }}
{{- end }}

{{- define "usher.image" -}}
{{- $image := .Values.image }}
{{- /* A values file gives a tag of digits as a float, which would be printed with an exponent. */}}
{{- $tag := kindIs "float64" $image.tag | ternary (int64 $image.tag) $image.tag }}
{{- if not $image.digest }}{{ $tag = $tag | default .Chart.AppVersion }}{{ end }}
{{- $image.repository }}{{ with $tag }}:{{ . }}{{ end }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end }}

{{/* Takes the same as "usher.pod". */}}
{{- define "usher.container" -}}
image: {{ include "usher.image" .top | quote }}
imagePullPolicy: {{ .top.Values.image.pullPolicy }}
command: [usher]
startupProbe:
  httpGet: {scheme: HTTPS, port: https, path: /livez}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 120
livenessProbe:
  httpGet: {scheme: HTTPS, port: https, path: /livez}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {scheme: HTTPS, port: https, path: /readyz}
  periodSeconds: 2
  timeoutSeconds: 5
{{- $security := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) }}
securityContext: {{- include "usher.overlay" (list $security .own.securityContext) | nindent 2 }}
{{- range $field := list "env" "envFrom" "resources" }}
{{- with get $.own $field }}{{ dict $field . | toYaml | nindent 0 }}{{ end }}
{{- end }}
{{- end }}

{{- define "usher.workers" -}}
{{ include "usher.name" . }}-workers
{{- end }}

{{/* The scheduler's selectors must not match these. */}}
{{- define "usher.workerLabels" -}}
app.kubernetes.io/name: usher-worker
app.kubernetes.io/instance: {{ include "usher.name" . | quote }}
{{- end }}

{{- define "usher.shardFlags" -}}
- --shard-ca-file=/etc/usher-shards/ca.crt
- --shard-cert-file=/etc/usher-shards/tls.crt
- --shard-key-file=/etc/usher-shards/tls.key
{{- end }}

{{- define "usher.shardMount" -}}
- {name: shard-tls, mountPath: /etc/usher-shards, readOnly: true}
{{- end }}

{{- define "usher.shardVolume" -}}
- name: shard-tls
  secret: {secretName: {{ .Values.workers.secretName | default (include "usher.workers" .) | quote }}}
{{- end }}

{{- define "usher.namespaceLabel" -}}
{{ .Values.admissionPolicy.namespaceLabel | default "usher/scheduler-name" }}
{{- end }}
