{{- $scheme := empty .Values.tls.secret | ternary "HTTP" "HTTPS" }}
{{- range $component, $deployment := include "evaluator.deployments" . | fromYaml }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $deployment.name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evaluator.labels" . | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
spec:
  replicas: {{ $deployment.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "evaluator.selector" . | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  template:
    metadata:
      labels:
        {{- include "evaluator.selector" . | nindent 8 }}
        app.kubernetes.io/component: {{ $component }}
        {{- range $deployment.roles }}
        collector-evaluator/{{ . }}: "true"
        {{- end }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        {{- /* The config is read only at start-up, so a change must replace the pods. */}}
        checksum/config: {{ include "evaluator.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- /* A Service named evaluator would add variables that begin as our settings do. */}}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      {{- range $key := list "imagePullSecrets" "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "evaluator.selector" . | nindent 14 }}
              app.kubernetes.io/component: {{ $component }}
        {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: evaluator
          {{- /* toJson, since a tag of digits in a values file is a float, which would print with an exponent. */}}
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion | toJson | trimAll "\"" }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --roles={{ join "," $deployment.roles }}
            - --log-format=json
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- /* Not a flag, so that commands run with kubectl exec have the config too. */}}
            - name: EVALUATOR_CONFIG
              value: /etc/evaluator/config/config.yaml
            - name: EVALUATOR_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ quote .Values.database.secret }}, key: {{ quote .Values.database.key }}}
            {{- range $place, $token := include "evaluator.tokens" . | fromYamlArray }}
            - name: TOKEN_{{ $place }}
              valueFrom:
                secretKeyRef: {name: {{ quote $token.secret }}, key: {{ quote $token.key }}}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.envFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            {{- if has "receive" $deployment.roles }}
            - {name: otlp-grpc, containerPort: 4317}
            - {name: otlp-http, containerPort: 4318}
            {{- end }}
            - {name: web, containerPort: 4380}
          {{- range $probe, $path := dict "startup" "/healthz" "liveness" "/healthz" "readiness" "/readyz" }}
          {{ $probe }}Probe:
            httpGet: {path: {{ $path }}, port: web, scheme: {{ $scheme }}}
            {{- with get $.Values.probes $probe }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
          {{- if semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version }}
          {{- /* Requests still arrive until every node has heard that the pod is going. */}}
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          {{- end }}
          resources:
            {{- toYaml $deployment.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/evaluator/config, readOnly: true}
            {{- if .Values.tls.secret }}
            - {name: tls, mountPath: /etc/evaluator/tls, readOnly: true}
            {{- end }}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "evaluator.name" . }}}
        {{- with .Values.tls.secret }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
{{- end }}
