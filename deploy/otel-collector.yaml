# An OpenTelemetry Collector that sends to collector-evaluator as well as to your present backend.
# In a config of your own, add the exporter otlp_http/evaluator and the two pipelines that use it.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:COLLECTOR_GRPC:-127.0.0.1:4317}
      http:
        endpoint: ${env:COLLECTOR_HTTP:-127.0.0.1:4318}

exporters:
  otlp_http/backend:
    endpoint: ${env:BACKEND_OTLP_URL}

  otlp_http/evaluator:
    # The evaluator's --http address, such as http://evaluator:4318.
    endpoint: ${env:EVALUATOR_OTLP_URL}
    headers:
      Authorization: Bearer ${env:EVALUATOR_TOKEN:-none}
    compression: zstd
    # The evaluator answers only after its commit, for which it allows 30 seconds.
    timeout: 35s
    # Outlast a database outage. The default gives up after five minutes.
    retry_on_failure:
      max_elapsed_time: 1h
    sending_queue:
      # Chat spans are large, so the queue and the batches are bounded in bytes.
      sizer: bytes
      queue_size: 268435456
      batch:
        sizer: bytes
        flush_timeout: 1s
        min_size: 1048576
        max_size: 16777216

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [otlp_http/backend]
    # Pipelines of its own keep your sampling and filtering away from it: a dropped span is a missing turn.
    traces/evaluator:
      receivers: [otlp]
      exporters: [otlp_http/evaluator]
    # Some instrumentation puts the messages in log records.
    logs/evaluator:
      receivers: [otlp]
      exporters: [otlp_http/evaluator]
