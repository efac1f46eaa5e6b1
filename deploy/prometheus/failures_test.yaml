# This spans a week, so it is evaluated less often than alerts_test.yaml.
rule_files: [alerts.yaml]
evaluation_interval: 30m

tests:
  - name: failures
    interval: 30m
    # Four steady days, and then three in which the failure rate changes.
    input_series:
      # From 5.7% to 9.5%, at 4,000 chats a week.
      - series: 'evaluator_verdicts_total{job="e", metric="quiet", version="a", verdict="failed"}'
        values: 0+0.684x192 132.468+1.14x150
      - series: 'evaluator_verdicts_total{job="e", metric="quiet", version="a", verdict="passed"}'
        values: 0+11.316x192 2183.532+10.86x150
      # The same at 50,000 a day.
      - series: 'evaluator_verdicts_total{job="e", metric="busy", version="a", verdict="failed"}'
        values: 0+59.28x192 11480.56+98.8x150
      - series: 'evaluator_verdicts_total{job="e", metric="busy", version="a", verdict="passed"}'
        values: 0+980.72x192 189239.44+941.2x150
      # From 5.7% to 8%, which at 4,000 a week may be chance.
      - series: 'evaluator_verdicts_total{job="e", metric="doubtful", version="a", verdict="failed"}'
        values: 0+0.684x192 132.288+0.96x150
      - series: 'evaluator_verdicts_total{job="e", metric="doubtful", version="a", verdict="passed"}'
        values: 0+11.316x192 2183.712+11.04x150
      # From 5.7% to 6.5%, which at 50,000 a day is certain, but small.
      - series: 'evaluator_verdicts_total{job="e", metric="slight", version="a", verdict="failed"}'
        values: 0+59.28x192 11449.36+67.6x150
      - series: 'evaluator_verdicts_total{job="e", metric="slight", version="a", verdict="passed"}'
        values: 0+980.72x192 189270.64+972.4x150
      # From 9.5% to 5.7%.
      - series: 'evaluator_verdicts_total{job="e", metric="improved", version="a", verdict="failed"}'
        values: 0+98.8x192 19028.88+59.28x150
      - series: 'evaluator_verdicts_total{job="e", metric="improved", version="a", verdict="passed"}'
        values: 0+941.2x192 181691.12+980.72x150
    alert_rule_test:
      - {eval_time: 4d, alertname: EvaluatorFailureRise, exp_alerts: []}
      - eval_time: 4d2h30m
        alertname: EvaluatorFailureRise
        exp_alerts:
          - &busy
            exp_labels: {severity: warning, job: e, metric: busy, version: a}
            exp_annotations: {summary: The failure rate of busy has risen by more than chance explains.}
      - eval_time: 7d
        alertname: EvaluatorFailureRise
        exp_alerts:
          - *busy
          - exp_labels: {severity: warning, job: e, metric: quiet, version: a}
            exp_annotations: {summary: The failure rate of quiet has risen by more than chance explains.}
