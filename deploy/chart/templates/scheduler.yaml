{{- $config := include "usher.config" . | fromYaml -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "usher.labels" . | nindent 4 }}
data:
  config.yaml: | {{- include "usher.config" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "usher.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "usher.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "usher.labels" . | nindent 8 }}
      annotations:
        # Covers only the fields that usher cannot reload, so that no other change replaces the pods.
        {{- $fixed := list $config.leaderElection $config.delayCacheUntilActive (dig "clientConnection" "kubeconfig" "" $config) }}
        checksum/fixed-config: {{ toJson $fixed | sha256sum }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      terminationGracePeriodSeconds: 30 # usher hands over first, and spends the rest on unwritten Events.
      {{- range $field := list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}{{ dict $field . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range $key, $otherwise := dict "kubernetes.io/hostname" "DoNotSchedule" "topology.kubernetes.io/zone" "ScheduleAnyway" }}
        - topologyKey: {{ $key }}
          whenUnsatisfiable: {{ $otherwise }}
          maxSkew: 1
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "usher.labels" $ | nindent 14 }}
        {{- end }}
      {{- include "usher.podSecurity" . | nindent 6 }}
      containers:
        - name: usher
          {{- include "usher.container" . | nindent 10 }}
          args:
            - --config=/etc/usher/config.yaml
            {{- if (.Values.workers).enabled }}
            - --workers={{ include "usher.workers" . }}:10260
            {{- include "usher.shardFlags" . | nindent 12 }}
            {{- end }}
            {{- with .Values.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- with .Values.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: https, containerPort: 10259}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            # The whole folder: the kubelet never updates a subPath.
            - {name: config, mountPath: /etc/usher, readOnly: true}
            {{- if (.Values.workers).enabled }}{{ include "usher.shardMount" . | nindent 12 }}{{ end }}
            {{- with .Values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap: {name: {{ .Release.Name }}}
        {{- if (.Values.workers).enabled }}{{ include "usher.shardVolume" . | nindent 8 }}{{ end }}
        {{- with .Values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "usher.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "usher.labels" . | nindent 6 }}
