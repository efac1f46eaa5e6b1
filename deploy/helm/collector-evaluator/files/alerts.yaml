# Alert rules for collector-evaluator; docs/guides/operations.md says what to do about each.
# Edit them in deploy/prometheus: `make chart-rules` copies them into the Helm chart.
#
# Counters are per replica and are summed. Gauges describe the shared database,
# so every replica gives the same value and the maximum is taken.
groups:
  - name: collector-evaluator-scores
    rules:
      - record: metric:evaluator_score_count:increase1h
        expr: sum by (job, metric, version, direction) (increase(evaluator_score_count[1h]))
      - record: metric:evaluator_score:mean1h
        expr: |
          sum by (job, metric, version, direction) (increase(evaluator_score_sum[1h]))
          / metric:evaluator_score_count:increase1h
      - record: metric:evaluator_score_count:increase_day_before
        expr: sum by (job, metric, version, direction) (increase(evaluator_score_count[1d] offset 1h))
      - record: metric:evaluator_score:mean_day_before
        expr: |
          sum by (job, metric, version, direction) (increase(evaluator_score_sum[1d] offset 1h))
          / metric:evaluator_score_count:increase_day_before

      # A version is compared only with itself, and only on the scale from 0 to 1.
      - alert: EvaluatorScoreDrop
        expr: |
          (
              metric:evaluator_score:mean_day_before - metric:evaluator_score:mean1h{direction="higher_is_better"}
            or
              metric:evaluator_score:mean1h{direction="lower_is_better"} - metric:evaluator_score:mean_day_before
          ) > 0.1
          and metric:evaluator_score_count:increase1h >= 50
          and metric:evaluator_score_count:increase_day_before >= 50
          and metric:evaluator_score:mean1h <= 1.001
          and metric:evaluator_score:mean_day_before <= 1.001
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.metric }} is {{ printf "%.2f" $value }} worse over the last hour than over the day before.'

  # A fault in one part of the traffic hardly moves a mean, so this asks whether more results fail than
  # chance explains. Each window is held against the week before it: a short one for a busy app, a long one for a quiet one.
  - name: collector-evaluator-failures
    rules:
      - record: metric:evaluator_verdicts:increase
        labels: {window: 2h, side: now}
        expr: sum by (job, metric, version, verdict) (increase(evaluator_verdicts_total[2h]))
      - record: metric:evaluator_verdicts:increase
        labels: {window: 2h, side: before}
        expr: sum by (job, metric, version, verdict) (increase(evaluator_verdicts_total[7d] offset 2h))
      - record: metric:evaluator_verdicts:increase
        labels: {window: 12h, side: now}
        expr: sum by (job, metric, version, verdict) (increase(evaluator_verdicts_total[12h]))
      - record: metric:evaluator_verdicts:increase
        labels: {window: 12h, side: before}
        expr: sum by (job, metric, version, verdict) (increase(evaluator_verdicts_total[7d] offset 12h))
      - record: metric:evaluator_verdicts:increase
        labels: {window: 3d, side: now}
        expr: sum by (job, metric, version, verdict) (increase(evaluator_verdicts_total[3d]))
      - record: metric:evaluator_verdicts:increase
        labels: {window: 3d, side: before}
        expr: sum by (job, metric, version, verdict) (increase(evaluator_verdicts_total[7d] offset 3d))
      - record: metric:evaluator_graded:increase
        expr: sum without (verdict) (metric:evaluator_verdicts:increase)
      - record: metric:evaluator_failed:ratio
        expr: sum without (verdict) (metric:evaluator_verdicts:increase{verdict="failed"}) / metric:evaluator_graded:increase
      - record: metric:evaluator_failed:rise
        expr: metric:evaluator_failed:ratio{side="now"} - ignoring (side) metric:evaluator_failed:ratio{side="before"}
      - record: metric:evaluator_failed:pooled
        expr: sum without (side, verdict) (metric:evaluator_verdicts:increase{verdict="failed"}) / sum without (side) (metric:evaluator_graded:increase)

      # A rise by a third, of at least four standard errors, with 50 results on each side.
      - alert: EvaluatorFailureRise
        expr: |
          max without (window) (
            metric:evaluator_failed:rise
              > 4 * sqrt(metric:evaluator_failed:pooled * (1 - metric:evaluator_failed:pooled) * sum without (side) (1 / metric:evaluator_graded:increase))
            and metric:evaluator_failed:rise > ignoring (side) metric:evaluator_failed:ratio{side="before"} / 3
            and min without (side) (metric:evaluator_graded:increase) >= 50
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'The failure rate of {{ $labels.metric }} has risen by more than chance explains.'

  - name: collector-evaluator
    rules:
      - alert: EvaluatorDatabaseDown
        expr: evaluator_database_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} gets no answer from its database.'

      - alert: EvaluatorRefusingSpans
        expr: sum by (job, cause) (rate(evaluator_spans_refused_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'Spans keep being refused as {{ $labels.cause }}.'

      # Senders are turned away at limits.max_lag, a minute by default.
      - alert: EvaluatorGroupingBehind
        expr: max by (job) (evaluator_grouping_lag_seconds) > 30
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'Grouping is {{ humanizeDuration $value }} behind.'

      - alert: EvaluatorJobBacklog
        expr: max by (job, kind, metric) (evaluator_oldest_job_age_seconds) > 1800
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'The oldest {{ or $labels.metric $labels.kind }} job has waited {{ humanizeDuration $value }}.'

      - alert: EvaluatorJudgeErrors
        expr: |
          sum by (job, judge) (increase(evaluator_judge_errors_total[15m])) >= 5
          and
          sum by (job, judge) (increase(evaluator_judge_errors_total[15m]))
            > 0.1 * sum by (job, judge) (increase(evaluator_judge_calls_total[15m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Judge {{ $labels.judge }} fails more than one call in ten.'

      - alert: EvaluatorBudgetNearlySpent
        expr: max by (job, judge, unit) (evaluator_budget_used / evaluator_budget_limit) > 0.8
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "Judge {{ $labels.judge }} has used {{ humanizePercentage $value }} of today's {{ $labels.unit }}."

      - alert: EvaluatorBudgetSpent
        expr: max by (job, metric) (evaluator_jobs{class="deferred"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} evaluations of {{ $labels.metric }} are deferred for lack of budget.'
