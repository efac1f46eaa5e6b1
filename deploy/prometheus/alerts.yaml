# Alert rules for collector-evaluator; docs/operations.md says what to do about each.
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
