{{- range $file, $is_wanted := dict "pod-groups.yaml" (.Values.podGroups).installCRD "volcano.yaml" (.Values.volcano).installCRDs }}
{{- if $is_wanted }}
{{- range splitList "\n---\n" ($.Files.Get $file) }}
{{- $definition := fromYaml . }}
{{- $own := $definition.metadata }}
{{- $more := include "usher.metadata" (dict "top" $ "labels" $own.labels "annotations" $own.annotations) | fromYaml }}
---
{{ set $definition "metadata" (merge $more $own) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
