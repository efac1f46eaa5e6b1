# No tokens, which a ServiceMonitor must not change.
tokens: []
config: {insecure: true}
serviceMonitor: {enabled: true}
