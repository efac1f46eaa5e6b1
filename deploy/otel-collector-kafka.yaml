# An OpenTelemetry Collector that reads OTLP from Kafka and feeds collector-evaluator.
# An offset is committed only after its message is acknowledged. See docs/guides/scaling.md.
#
#   KAFKA_BROKER         host:port of a broker
#   EVALUATOR_OTLP_URL   the replicas' OTLP/HTTP address, such as http://evaluator:4318
#   EVALUATOR_TOKEN      an ingest token, if the server needs one

receivers:
  kafka:
    brokers: ["${env:KAFKA_BROKER}"]
    group_id: collector-evaluator
    traces: {topics: [otlp_spans]}
    initial_offset: earliest
    message_marking:
      after: true
      on_error: false
      # True would skip a message that is refused for good: with a wrong token, all of them.
      on_permanent_error: false
    error_backoff: {enabled: true, initial_interval: 1s, max_interval: 10s, multiplier: 2, max_elapsed_time: 0s}

exporters:
  otlp_http:
    endpoint: ${env:EVALUATOR_OTLP_URL}
    headers: {Authorization: "Bearer ${env:EVALUATOR_TOKEN:-none}"}
    compression: zstd
    # The evaluator answers only after its commit, for which it allows 30 seconds.
    timeout: 35s
    # A queue here, or a batch processor, would report success before the spans were stored.
    sending_queue: {enabled: false}
    retry_on_failure: {initial_interval: 1s, max_interval: 10s, max_elapsed_time: 0s}

service:
  pipelines:
    traces:
      receivers: [kafka]
      exporters: [otlp_http]
