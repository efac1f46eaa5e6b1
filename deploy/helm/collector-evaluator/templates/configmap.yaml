apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "evaluator.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evaluator.labels" . | nindent 4 }}
data:
  config.yaml: |
    {{- include "evaluator.config" . | nindent 4 }}
