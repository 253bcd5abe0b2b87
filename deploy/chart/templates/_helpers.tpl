{{- define "usher.labels" -}}
app.kubernetes.io/name: usher
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The KubeSchedulerConfiguration. */}}
{{- define "usher.config" -}}
{{- $defaults := dict "leaderElection" (dict "resourceName" "usher" "resourceNamespace" .Release.Namespace) }}
{{- $config := mergeOverwrite $defaults (deepCopy .Values.config) }}
{{- range $config.profiles | default (list dict) }}
  {{- if not .schedulerName }}
    {{- fail "config.profiles: give each profile a schedulerName; without one it takes the default scheduler's pods" }}
  {{- end }}
{{- end }}
{{- if not (dig "leaderElect" true $config.leaderElection) }}
  {{- fail "config.leaderElection.leaderElect: leave it on; even one replica overlaps with the next in a rollout" }}
{{- end -}}
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
{{ omit $config "apiVersion" "kind" | toYaml }}
{{- end }}

{{/* What the scheduler's pods and the workers' have in common. */}}
{{- define "usher.podSecurity" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "usher.container" -}}
image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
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
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "usher.workers" -}}
{{ .Release.Name }}-workers
{{- end }}

{{/* The scheduler's selectors must not match these. */}}
{{- define "usher.workerLabels" -}}
app.kubernetes.io/name: usher-worker
app.kubernetes.io/instance: {{ .Release.Name | quote }}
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
