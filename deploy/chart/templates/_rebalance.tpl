{{/* Changes `profile` in place, so that it has Rebalancing with these `args`. */}}
{{- define "usher.rebalanceProfile" -}}
{{- $profile := .profile }}
{{- if contains "\"name\":\"Rebalancing\"" (toJson $profile) }}
  {{- fail (printf "rebalance.goals: the profile %s names Rebalancing already; set it in one place" $profile.schedulerName) }}
{{- end }}
{{- $plugins := $profile.plugins | default dict }}
{{- $point := $plugins.multiPoint | default dict }}
{{- $_ := set $point "enabled" (append ($point.enabled | default list) (dict "name" "Rebalancing")) }}
{{- $_ = set $profile "plugins" (set $plugins "multiPoint" $point) }}
{{- $entry := dict "name" "Rebalancing" "args" (include "usher.overlay" (list .args) | fromYaml) }}
{{- $_ = set $profile "pluginConfig" (append ($profile.pluginConfig | default list) $entry) }}
{{- end }}

{{/* The args with which a profile rebalances, however they were given. Empty if none does. */}}
{{- define "usher.rebalancing" -}}
{{- range .Values.extraArgs }}
  {{- if hasPrefix "--rebalance" . }}{{ fail "extraArgs: set rebalance.goals in place of --rebalance, which also grants the right to evict" }}{{ end }}
{{- end }}
{{- $found := dict }}
{{- range (include "usher.config" . | fromYaml).profiles }}
  {{- $isEnabled := contains "\"name\":\"Rebalancing\"" (toJson .plugins) }}
  {{- range .pluginConfig }}
    {{- if and $isEnabled (eq .name "Rebalancing") (.args).goals }}{{ $found = .args }}{{ end }}
  {{- end }}
{{- end }}
{{- toYaml $found }}
{{- end }}
