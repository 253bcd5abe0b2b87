{{- if .Values.monitoring.enabled -}}
{{- $scraper := printf "%s-scraper" .Release.Name -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "usher.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "usher.labels" . | nindent 4 }}
  ports:
    - {name: https, port: 10259, targetPort: https}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "usher.labels" . | nindent 4 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "usher.labels" . | nindent 6 }}
  endpoints:
    {{- /* With one job for both, their `up` series would collide. */}}
    {{- range $path, $job := dict "/metrics" .Release.Name "/metrics/slis" (printf "%s-slis" .Release.Name) }}
    - path: {{ $path }}
      port: https
      scheme: https
      interval: 30s
      tlsConfig: {insecureSkipVerify: true}
      authorization:
        credentials: {name: {{ $scraper }}, key: token}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ $job }}}
    {{- end }}
---
# usher's self-signed certificate cannot be verified, so Prometheus sends a token that is good for metrics alone.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $scraper }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "usher.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $scraper }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "usher.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: {{ $scraper }}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $scraper }}
  labels: {{- include "usher.labels" . | nindent 4 }}
rules:
  - {nonResourceURLs: [/metrics, /metrics/slis], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $scraper }}
  labels: {{- include "usher.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $scraper }}}
subjects:
  - {kind: ServiceAccount, name: {{ $scraper }}, namespace: {{ .Release.Namespace }}}
{{- end }}
