image: {repository: registry.example.com/collector-evaluator, tag: 20260301, pullPolicy: Always}
imagePullSecrets: [{name: registry}]
fullnameOverride: evals
database: {secret: postgres, key: uri}
tokens:
  - {secret: support, key: ingest-token, project: support, rights: [ingest]}
  - {secret: support, key: admin-token, project: support, rights: [admin]}
config:
  tokens: [{token: "${READER_TOKEN}", rights: [read]}]
  allowed_hosts: [evals.internal]
  allowed_origins: ["https://shop.example.com"]
  limits: {max_request_bytes: 16777216}
  retention: {spans: 30d}
  metrics:
    - {type: non_answer}
    - {type: user_frustration, mode: heuristic, threshold: 0.4}
env: [{name: GOMEMLIMIT, value: 400MiB}]
envFrom: [{secretRef: {name: settings}}]
extraArgs: [--idle=10m]
split: true
roles:
  work: {replicas: 3, resources: {requests: {cpu: 1}, limits: {memory: 2Gi}}}
disruptionBudget: {maxUnavailable: 50%}
service: {type: NodePort, annotations: {team: support}}
tls: {secret: tls}
ingress: {enabled: true, className: traefik, annotations: {team: support}, host: evals.example.com, tlsSecret: tls}
otlpIngress: {enabled: true, className: traefik, annotations: {team: support}, host: otlp.example.com, tlsSecret: tls}
serviceMonitor: {enabled: true, labels: {release: prometheus}, tlsConfig: {serverName: evals.example.com}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
volumes: [{name: database-ca, secret: {secretName: tls}}]
volumeMounts: [{name: database-ca, mountPath: /etc/database-ca, readOnly: true}]
serviceAccountName: evals
priorityClassName: important
podAnnotations: {team: support}
podLabels: {team: support}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: spot, operator: Exists}]
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, preference: {matchExpressions: [{key: spot, operator: DoesNotExist}]}}
topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}]
