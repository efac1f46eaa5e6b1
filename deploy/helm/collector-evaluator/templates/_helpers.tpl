{{/* Short enough to take the longest suffix, "-metrics", within 63 characters. */}}
{{- define "evaluator.name" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 55 | trimSuffix "-" -}}
{{- end -}}

{{- define "evaluator.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "evaluator.labels" -}}
{{ include "evaluator.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* The Deployments by component, as YAML: each with its name, roles, replicas and resources. */}}
{{- define "evaluator.deployments" -}}
{{- $name := include "evaluator.name" . -}}
{{- if .Values.split -}}
{{- range $role, $own := .Values.roles }}
{{ $role }}:
  name: {{ $name }}-{{ $role }}
  roles: [{{ $role }}]
  replicas: {{ $own.replicas }}
  resources: {{ $own.resources | default $.Values.resources | toJson }}
{{- end }}
{{- else -}}
all:
  name: {{ $name }}
  roles: [receive, work, web]
  replicas: {{ .Values.replicas }}
  resources: {{ .Values.resources | toJson }}
{{- end -}}
{{- end -}}

{{/* The tokens that come from Secrets, as a YAML list. The one at place N is in the variable TOKEN_N. */}}
{{- define "evaluator.tokens" -}}
{{- $tokens := .Values.tokens | default list -}}
{{- /* Where there is no other token, Prometheus's would lock everyone else out. */ -}}
{{- if and .Values.serviceMonitor.enabled (or $tokens .Values.config.tokens) -}}
{{- $tokens = append $tokens (merge (dict "rights" (list "monitor")) .Values.serviceMonitor.token) -}}
{{- end -}}
{{- toYaml $tokens -}}
{{- end -}}

{{/* The config file: the user's, with what follows from the other values. */}}
{{- define "evaluator.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- range $key, $advice := dict "grpc" "its port is 4317" "http" "its port is 4318" "web" "its port is 4380" "roles" "use split" "tls" "use tls.secret" "database_url" "use database" "data_dir" "use database" -}}
{{- if hasKey $config $key }}{{ fail (printf "config.%s is the chart's to set: %s" $key $advice) }}{{ end -}}
{{- end -}}
{{- $config = merge $config (dict "grpc" ":4317" "http" ":4318" "web" ":4380") -}}

{{- $tokens := list -}}
{{- range $place, $token := include "evaluator.tokens" . | fromYamlArray -}}
{{- $tokens = append $tokens (set (omit $token "secret" "key") "token" (printf "${TOKEN_%d}" $place)) -}}
{{- end -}}
{{- $tokens = concat $tokens ($config.tokens | default list) -}}
{{- if $tokens -}}
{{- $_ := set $config "tokens" $tokens -}}
{{- else if not $config.insecure -}}
{{- fail "without tokens, anything in the cluster can read every chat: set tokens, or else config.insecure" -}}
{{- end -}}

{{- $service := printf "%s-web" (include "evaluator.name" .) -}}
{{- $local := printf "%s.%s" $service .Release.Namespace -}}
{{- $hosts := list $service $local (print $local ".svc") (print $local ".svc.cluster.local") -}}
{{- with .Values.ingress }}{{ if .enabled -}}
{{- $hosts = append $hosts .host -}}
{{- $config = merge $config (dict "public_url" (printf "%s://%s" (empty .tlsSecret | ternary "http" "https") .host)) -}}
{{- end }}{{ end -}}
{{- $_ := set $config "allowed_hosts" (concat $hosts ($config.allowed_hosts | default list) | uniq) -}}

{{- if .Values.tls.secret -}}
{{- $_ := set $config "tls" (dict "cert_file" "/etc/evaluator/tls/tls.crt" "key_file" "/etc/evaluator/tls/tls.key") -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}
