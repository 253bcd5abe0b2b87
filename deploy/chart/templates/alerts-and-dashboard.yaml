{{- if .Values.monitoring.enabled -}}
{{- $alerts := .Files.Get "monitoring/alerts.yaml" | replace `job="usher"` (printf "job=%q" .Release.Name) | fromYaml -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "usher.labels" . | nindent 4 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    - name: usher
      rules:
        {{- range (first $alerts.spec.groups).rules }}
        {{- if not (has .alert $.Values.monitoring.disabledAlerts) }}{{ list . | toYaml | nindent 8 }}{{ end }}
        {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  namespace: {{ .Release.Namespace }}
  labels: {{- include "usher.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  usher.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
