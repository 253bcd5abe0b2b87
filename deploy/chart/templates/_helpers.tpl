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
