{{- if .Values.serviceMonitor.enabled }}
{{- /* One Service over all roles makes them one job, by which the alert rules sum. */}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "evaluator.name" . }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evaluator.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  {{- /* A replica that has lost its database is not ready, and must still report that. */}}
  publishNotReadyAddresses: true
  selector:
    {{- include "evaluator.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 4380, targetPort: web}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "evaluator.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evaluator.labels" . | fromYaml | merge (deepCopy .Values.serviceMonitor.labels) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "evaluator.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      path: /metrics
      scheme: {{ empty .Values.tls.secret | ternary "http" "https" }}
      interval: {{ .Values.serviceMonitor.interval }}
      {{- if include "evaluator.tokens" . | fromYamlArray }}
      authorization:
        credentials: {name: {{ quote .Values.serviceMonitor.token.secret }}, key: {{ quote .Values.serviceMonitor.token.key }}}
      {{- end }}
      {{- with .Values.serviceMonitor.tlsConfig }}
      tlsConfig:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
