# promtool test rules deploy/prometheus/alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: scores
    interval: 1m
    # Three steady hours, and then two in which the scores or their number change.
    input_series:
      # From 0.9 to 0.5.
      - series: 'evaluator_score_count{job="e", metric="fell", version="a", direction="higher_is_better"}'
        values: 0+10x180 1810+10x120
      - series: 'evaluator_score_sum{job="e", metric="fell", version="a", direction="higher_is_better"}'
        values: 0+9x180 1625+5x120
      # From 0.1 to 0.5, where less is better.
      - series: 'evaluator_score_count{job="e", metric="rose", version="a", direction="lower_is_better"}'
        values: 0+10x180 1810+10x120
      - series: 'evaluator_score_sum{job="e", metric="rose", version="a", direction="lower_is_better"}'
        values: 0+1x180 185+5x120
      # From 0.5 to 0.9.
      - series: 'evaluator_score_count{job="e", metric="improved", version="a", direction="higher_is_better"}'
        values: 0+10x180 1810+10x120
      - series: 'evaluator_score_sum{job="e", metric="improved", version="a", direction="higher_is_better"}'
        values: 0+5x180 909+9x120
      # From 0.5 to 0.1, where less is better.
      - series: 'evaluator_score_count{job="e", metric="calmed", version="a", direction="lower_is_better"}'
        values: 0+10x180 1810+10x120
      - series: 'evaluator_score_sum{job="e", metric="calmed", version="a", direction="lower_is_better"}'
        values: 0+5x180 901+1x120
      # From 0.9 to 0.85.
      - series: 'evaluator_score_count{job="e", metric="wobbled", version="a", direction="higher_is_better"}'
        values: 0+10x180 1810+10x120
      - series: 'evaluator_score_sum{job="e", metric="wobbled", version="a", direction="higher_is_better"}'
        values: 0+9x180 1628.5+8.5x120
      # From 0.9 to 0, on 30 scores an hour.
      - series: 'evaluator_score_count{job="e", metric="rare", version="a", direction="higher_is_better"}'
        values: 0+10x180 1800.5+0.5x120
      - series: 'evaluator_score_sum{job="e", metric="rare", version="a", direction="higher_is_better"}'
        values: 0+9x180 1620+0x120
      # From 20 to 19, on a scale of its own.
      - series: 'evaluator_score_count{job="e", metric="unbounded", version="a", direction="higher_is_better"}'
        values: 0+10x180 1810+10x120
      - series: 'evaluator_score_sum{job="e", metric="unbounded", version="a", direction="higher_is_better"}'
        values: 0+200x180 36190+190x120
      # 0.9 under one rubric,
      - series: 'evaluator_score_count{job="e", metric="rewritten", version="a", direction="higher_is_better"}'
        values: 0+10x180 1800+0x120
      - series: 'evaluator_score_sum{job="e", metric="rewritten", version="a", direction="higher_is_better"}'
        values: 0+9x180 1620+0x120
      # and 0.5 under the next.
      - series: 'evaluator_score_count{job="e", metric="rewritten", version="b", direction="higher_is_better"}'
        values: 0+0x180 10+10x120
      - series: 'evaluator_score_sum{job="e", metric="rewritten", version="b", direction="higher_is_better"}'
        values: 0+0x180 5+5x120
    alert_rule_test:
      - {eval_time: 3h, alertname: EvaluatorScoreDrop, exp_alerts: []}
      - eval_time: 4h25m
        alertname: EvaluatorScoreDrop
        exp_alerts:
          - exp_labels: {severity: warning, job: e, metric: fell, version: a, direction: higher_is_better}
            exp_annotations: {summary: fell is 0.35 worse over the last hour than over the day before.}
          - exp_labels: {severity: warning, job: e, metric: rose, version: a, direction: lower_is_better}
            exp_annotations: {summary: rose is 0.35 worse over the last hour than over the day before.}

  - name: ingest
    interval: 1m
    input_series:
      - {series: 'evaluator_database_up{job="e", instance="a"}', values: 1x30}
      - {series: 'evaluator_database_up{job="e", instance="b"}', values: 1x10 0x20}
      - {series: 'evaluator_spans_refused_total{job="e", cause="too_large"}', values: 0+5x30}
      - {series: 'evaluator_spans_refused_total{job="e", cause="overloaded"}', values: 0x10 500x20}
    alert_rule_test:
      - eval_time: 25m
        alertname: EvaluatorDatabaseDown
        exp_alerts:
          - exp_labels: {severity: critical, job: e, instance: b}
            exp_annotations: {summary: b gets no answer from its database.}
      - eval_time: 25m
        alertname: EvaluatorRefusingSpans
        exp_alerts:
          - exp_labels: {severity: warning, job: e, cause: too_large}
            exp_annotations: {summary: Spans keep being refused as too_large.}

  - name: backlog
    interval: 1m
    input_series:
      - {series: 'evaluator_grouping_lag_seconds{job="e", instance="a"}', values: 20x10 45x20}
      - {series: 'evaluator_grouping_lag_seconds{job="e", instance="b"}', values: 20x10 45x20}
      - {series: 'evaluator_oldest_job_age_seconds{job="e", kind="evaluation", metric="stuck"}', values: 0+60x60}
      - {series: 'evaluator_oldest_job_age_seconds{job="e", kind="evaluation", metric="busy"}', values: 300x60}
    alert_rule_test:
      - {eval_time: 10m, alertname: EvaluatorGroupingBehind, exp_alerts: []}
      - eval_time: 20m
        alertname: EvaluatorGroupingBehind
        exp_alerts:
          - exp_labels: {severity: critical, job: e}
            exp_annotations: {summary: Grouping is 45s behind.}
      - eval_time: 45m
        alertname: EvaluatorJobBacklog
        exp_alerts:
          - exp_labels: {severity: warning, job: e, kind: evaluation, metric: stuck}
            exp_annotations: {summary: The oldest stuck job has waited 45m 0s.}

  - name: judge errors
    interval: 1m
    input_series:
      - {series: 'evaluator_judge_calls_total{job="e", judge="failing"}', values: 0+10x30}
      - {series: 'evaluator_judge_errors_total{job="e", judge="failing", kind="transient"}', values: 0+3x30}
      - {series: 'evaluator_judge_calls_total{job="e", judge="busy"}', values: 0+100x30}
      - {series: 'evaluator_judge_errors_total{job="e", judge="busy", kind="transient"}', values: 0+3x30}
      - {series: 'evaluator_judge_calls_total{job="e", judge="quiet"}', values: 0x15 1x15}
      - {series: 'evaluator_judge_errors_total{job="e", judge="quiet", kind="permanent"}', values: 0x15 1x15}
    alert_rule_test:
      - eval_time: 25m
        alertname: EvaluatorJudgeErrors
        exp_alerts:
          - exp_labels: {severity: warning, job: e, judge: failing}
            exp_annotations: {summary: Judge failing fails more than one call in ten.}

  - name: budget
    interval: 1m
    input_series:
      - {series: 'evaluator_budget_limit{job="e", judge="default", unit="cost"}', values: 20x40}
      - {series: 'evaluator_budget_used{job="e", judge="default", unit="cost"}', values: 10x10 18x30}
      - {series: 'evaluator_jobs{job="e", instance="a", metric="coherence", class="live"}', values: 9x40}
      - {series: 'evaluator_jobs{job="e", instance="a", metric="coherence", class="deferred"}', values: 0x25 40x15}
      - {series: 'evaluator_jobs{job="e", instance="b", metric="coherence", class="deferred"}', values: 0x25 40x15}
    alert_rule_test:
      - {eval_time: 10m, alertname: EvaluatorBudgetNearlySpent, exp_alerts: []}
      - eval_time: 20m
        alertname: EvaluatorBudgetNearlySpent
        exp_alerts:
          - exp_labels: {severity: info, job: e, judge: default, unit: cost}
            exp_annotations: {summary: Judge default has used 90% of today's cost.}
      - {eval_time: 20m, alertname: EvaluatorBudgetSpent, exp_alerts: []}
      - eval_time: 35m
        alertname: EvaluatorBudgetSpent
        exp_alerts:
          - exp_labels: {severity: warning, job: e, metric: coherence}
            exp_annotations: {summary: 40 evaluations of coherence are deferred for lack of budget.}
