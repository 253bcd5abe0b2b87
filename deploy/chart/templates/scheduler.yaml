{{- $config := include "usher.config" . | fromYaml -}}
{{- $name := include "usher.name" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  {{- include "usher.metadata" (dict "top" .) | nindent 2 }}
data:
  config.yaml: | {{- include "usher.config" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  {{- include "usher.metadata" (dict "top" . "annotations" .Values.deploymentAnnotations) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "usher.labels" . | nindent 6 }}
  template:
    metadata:
      {{- /* Covers only the fields that usher cannot reload, so that no other change replaces the pods. */}}
      {{- $fixed := list $config.leaderElection $config.delayCacheUntilActive (dig "clientConnection" "kubeconfig" "" $config) }}
      {{- if contains "\"name\":\"Rebalancing\"" (toJson $config) }}{{ $fixed = append $fixed "Rebalancing" }}{{ end }}
      {{- $annotations := merge (dict "checksum/fixed-config" (toJson $fixed | sha256sum)) (.Values.podAnnotations | default dict) }}
      {{- include "usher.checkLabels" (dict "place" "podLabels" "labels" .Values.podLabels) }}
      {{- include "usher.metadata" (dict "top" . "labels" .Values.podLabels "annotations" $annotations) | nindent 6 }}
    spec:
      serviceAccountName: {{ include "usher.serviceAccount" . }}
      terminationGracePeriodSeconds: 30 # usher hands over first, and spends the rest on unwritten Events.
      {{- include "usher.pod" (dict "top" . "own" .Values) | nindent 6 }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- include "usher.spread" (dict "constraints" . "labels" (include "usher.labels" $)) | nindent 8 }}
        {{- else }}
        {{- range $key, $otherwise := dict "kubernetes.io/hostname" "DoNotSchedule" "topology.kubernetes.io/zone" "ScheduleAnyway" }}
        - topologyKey: {{ $key }}
          whenUnsatisfiable: {{ $otherwise }}
          maxSkew: 1
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "usher.labels" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: usher
          {{- include "usher.container" (dict "top" . "own" .Values) | nindent 10 }}
          args:
            - --config=/etc/usher/config.yaml
            {{- if (.Values.workers).enabled }}
            - --workers={{ include "usher.workers" . }}:10260
            {{- include "usher.shardFlags" . | nindent 12 }}
            {{- end }}
            {{- with .Values.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: https, containerPort: 10259}
          volumeMounts:
            # The whole folder: the kubelet never updates a subPath.
            - {name: config, mountPath: /etc/usher, readOnly: true}
            {{- if (.Values.workers).enabled }}{{ include "usher.shardMount" . | nindent 12 }}{{ end }}
            {{- with .Values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
        {{- with .Values.sidecars }}{{ toYaml . | nindent 8 }}{{ end }}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
        {{- if (.Values.workers).enabled }}{{ include "usher.shardVolume" . | nindent 8 }}{{ end }}
        {{- with .Values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- if ne (.Values.podDisruptionBudget).enabled false }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  {{- include "usher.metadata" (dict "top" .) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "usher.labels" . | nindent 6 }}
{{- end }}
