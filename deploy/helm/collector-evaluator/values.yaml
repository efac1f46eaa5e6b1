# docs/guides/kubernetes.md is the guide to this chart.

# No image is published: build one from the Dockerfile, and push it where your cluster can pull it.
image:
  repository: collector-evaluator
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The Secret and key that hold the URL of your Postgres.
database: {secret: collector-evaluator, key: database-url}

# Who may connect. `secret` and `key` say where a token is kept. The rest of an entry,
# such as `project`, is as in the config's `tokens`. For none, also set config.insecure.
tokens:
  - {secret: collector-evaluator, key: ingest-token, rights: [ingest]}
  - {secret: collector-evaluator, key: admin-token, rights: [admin]}

# The evaluator's config file: judges, metrics, alerts and so on. It goes into a ConfigMap,
# so write a secret as "${NAME}" and supply it with env or envFrom.
config: {}
env: []
envFrom: []
extraArgs: []

# Of the one Deployment. The resources are also those of each role.
replicas: 2
resources:
  requests: {cpu: 250m, memory: 256Mi}
  limits: {memory: 1Gi}

# With split, each role has a Deployment of its own, and may have `resources` too.
split: false
roles:
  receive: {replicas: 2}
  work: {replicas: 1}
  web: {replicas: 1}

disruptionBudget:
  enabled: true
  maxUnavailable: 1  # of each Deployment

probes:
  # Ten minutes, since nothing answers until the schema is migrated.
  startup: {periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 300}
  liveness: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
  # /readyz waits two seconds for the database.
  readiness: {periodSeconds: 5, timeoutSeconds: 3, failureThreshold: 3}

service:
  type: ClusterIP
  annotations: {}

# A kubernetes.io/tls Secret. With it, all three ports speak only TLS.
tls: {secret: ""}

# The pages and the API.
ingress:
  enabled: false
  className: ""
  annotations: {}
  host: evals.example.com
  tlsSecret: ""

# OTLP/HTTP, for senders outside the cluster. It may share the host above. It is an
# Ingress of its own, so that a sign-in proxy in the other's annotations does not stop senders.
otlpIngress:
  enabled: false
  className: ""
  annotations: {}
  host: evals.example.com
  tlsSecret: ""

# These two need the Prometheus Operator. Their labels must be those that your Prometheus selects.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  # The chart gives this token the monitor right.
  token: {secret: collector-evaluator, key: monitor-token}
  tlsConfig: {}
prometheusRule:
  enabled: false
  labels: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# More files, such as the database's CA certificate.
volumes: []
volumeMounts: []

fullnameOverride: ""
serviceAccountName: ""
priorityClassName: ""
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
# By default a Deployment's pods prefer different nodes.
topologySpreadConstraints: []
