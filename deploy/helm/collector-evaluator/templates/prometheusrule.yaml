{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "evaluator.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evaluator.labels" . | fromYaml | merge (deepCopy .Values.prometheusRule.labels) | toYaml | nindent 4 }}
spec:
  {{- /* A chart cannot read outside its folder, so make copies deploy/prometheus/alerts.yaml here, and a test compares the two. */}}
  {{- .Files.Get "files/alerts.yaml" | trim | nindent 2 }}
{{- end }}
