{{- /* They select by role, so their names hold whether or not the roles are split. */}}
{{- range $suffix, $role := dict "otlp" "receive" "web" "web" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "evaluator.name" $ }}-{{ $suffix }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "evaluator.labels" $ | nindent 4 }}
  {{- with $.Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $.Values.service.type }}
  selector:
    {{- include "evaluator.selector" $ | nindent 4 }}
    collector-evaluator/{{ $role }}: "true"
  ports:
    {{- if eq $role "receive" }}
    - {name: grpc, port: 4317, targetPort: otlp-grpc}
    - {name: http, port: 4318, targetPort: otlp-http}
    {{- else }}
    - {name: web, port: 4380, targetPort: web}
    {{- end }}
{{- end }}
