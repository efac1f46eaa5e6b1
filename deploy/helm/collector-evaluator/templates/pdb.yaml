{{- if .Values.disruptionBudget.enabled }}
{{- range $component, $deployment := include "evaluator.deployments" . | fromYaml }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $deployment.name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "evaluator.labels" $ | nindent 4 }}
spec:
  maxUnavailable: {{ $.Values.disruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      {{- include "evaluator.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
{{- end }}
{{- end }}
