{{- $web := dict "values" .Values.ingress "port" "web" "paths" (list "/") }}
{{- $otlp := dict "values" .Values.otlpIngress "port" "http" "paths" (list "/v1" "/api/public/otel") }}
{{- range $suffix, $ingress := dict "web" $web "otlp" $otlp }}
{{- if $ingress.values.enabled }}
{{- $name := printf "%s-%s" (include "evaluator.name" $) $suffix }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "evaluator.labels" $ | nindent 4 }}
  {{- with $ingress.values.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $ingress.values.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.values.tlsSecret }}
  tls:
    - hosts: [{{ quote $ingress.values.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.values.host }}
      http:
        paths:
          {{- range $ingress.paths }}
          - path: {{ . }}
            pathType: Prefix
            backend:
              service:
                name: {{ $name }}
                port: {name: {{ $ingress.port }}}
          {{- end }}
{{- end }}
{{- end }}
