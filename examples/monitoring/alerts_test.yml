# Unit tests for alerts.yml. In each, the alert fires for the instance "bad" and for no other, and
# not before its time. Run them with: promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - series: up{instance="bad",job="moonrank"}
        values: '0x10'
      - series: up{instance="good",job="moonrank"}
        values: '0x2 1x7'
      - series: up{job="node"}
        values: '0x10'
    alert_rule_test:
      - {alertname: MoonrankDown, eval_time: 4m, exp_alerts: []}
      - alertname: MoonrankDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: bad, job: moonrank, severity: critical}
            exp_annotations:
              summary: moonrank does not answer. Under write-back, new jobs get no points.

  - interval: 1m
    input_series:
      - series: moonrank_pass_age_seconds{instance="bad"}
        values: '0+60x20'
      - series: moonrank_calc_period_seconds{instance="bad"}
        values: '60x20'
      - series: moonrank_pass_age_seconds{instance="good"}
        values: '0+60x20'
      - series: moonrank_calc_period_seconds{instance="good"}
        values: '3600x20'
    alert_rule_test:
      - {alertname: MoonrankPassOverdue, eval_time: 8m, exp_alerts: []}
      - alertname: MoonrankPassOverdue
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations:
              summary: moonrank answers, but has stopped ranking the queue. Read its log.

  - interval: 1m
    input_series:
      - series: moonrank_source_ok{instance="bad"}
        values: '0x20'
      - series: moonrank_source_ok{instance="good"}
        values: '0x12 1x7'
    alert_rule_test:
      - {alertname: MoonrankSourceFailing, eval_time: 14m, exp_alerts: []}
      - alertname: MoonrankSourceFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations:
              summary: moonrank cannot read the jobs. Run moonrank slurm doctor as its user.

  - interval: 1m
    input_series:
      - series: moonrank_last_reload_ok{instance="bad"}
        values: '0x10'
      - series: moonrank_last_reload_ok{instance="good"}
        values: '0x2 1x7'
    alert_rule_test:
      - {alertname: MoonrankReloadRejected, eval_time: 4m, exp_alerts: []}
      - alertname: MoonrankReloadRejected
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: moonrank rejected its new configuration. Run moonrank check before a restart.

  - interval: 1m
    input_series:
      - series: moonrank_site_factor_failing_jobs{instance="bad",factor="bonus"}
        values: '3x20'
      - series: moonrank_site_factor_failing_jobs{instance="good",factor="bonus"}
        values: '0x20'
    alert_rule_test:
      - {alertname: MoonrankPolicyFailing, eval_time: 14m, exp_alerts: []}
      - alertname: MoonrankPolicyFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: bad, factor: bonus, severity: warning}
            exp_annotations:
              summary: The site factor bonus fails for 3 jobs.

  - interval: 1m
    input_series:
      - series: moonrank_warning{instance="bad"}
        values: '1x20'
      - series: moonrank_warning{instance="good"}
        values: '0x20'
      - series: moonrank_warning{instance="behind"}
        values: '1x20'
      - series: moonrank_write_back_behind{instance="behind"}
        values: '9x20'
    alert_rule_test:
      - {alertname: MoonrankWarning, eval_time: 14m, exp_alerts: []}
      - alertname: MoonrankWarning
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: Write-back has stopped, or a file cannot be written. Read moonrank's log.

  - interval: 1m
    input_series:
      - series: moonrank_write_back_refused_total{instance="bad"}
        values: '0+1x40'
      - series: moonrank_write_back_refused_total{instance="good"}
        values: '0 50x39'
    alert_rule_test:
      - {alertname: MoonrankWriteBackRefused, eval_time: 29m, exp_alerts: []}
      - alertname: MoonrankWriteBackRefused
        eval_time: 32m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: Slurm keeps refusing updates. Run moonrank slurm doctor --for write-back.

  - interval: 1m
    input_series:
      - series: moonrank_write_back_behind{instance="bad"}
        values: '40x40'
      - series: moonrank_write_back_behind{instance="good"}
        values: '40x20 0 40x20'
    alert_rule_test:
      - {alertname: MoonrankWriteBackBehind, eval_time: 29m, exp_alerts: []}
      - alertname: MoonrankWriteBackBehind
        eval_time: 31m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: Slurm lacks the latest points of 40 jobs.

  - interval: 1m
    input_series:
      - series: moonrank_forecast_ok{instance="bad"}
        values: '0x35'
      - series: moonrank_forecast_ok{instance="good"}
        values: '0x27 1x7'
    alert_rule_test:
      - {alertname: MoonrankForecastFailing, eval_time: 29m, exp_alerts: []}
      - alertname: MoonrankForecastFailing
        eval_time: 31m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: moonrank cannot forecast starts. Read its log.

  - interval: 1m
    input_series:
      - series: moonrank_forecast_in_range_ratio{instance="bad"}
        values: '0.3x370'
      - series: moonrank_forecast_checked_jobs{instance="bad"}
        values: '500x370'
      - series: moonrank_forecast_in_range_ratio{instance="good"}
        values: '0.8x370'
      - series: moonrank_forecast_checked_jobs{instance="good"}
        values: '500x370'
      - series: moonrank_forecast_in_range_ratio{instance="new"}
        values: '0.3x370'
      - series: moonrank_forecast_checked_jobs{instance="new"}
        values: '20x370'
    alert_rule_test:
      - {alertname: MoonrankForecastInaccurate, eval_time: 359m, exp_alerts: []}
      - alertname: MoonrankForecastInaccurate
        eval_time: 361m
        exp_alerts:
          - exp_labels: {instance: bad, severity: info}
            exp_annotations:
              summary: Only 30% of recent starts fell within the forecast.

  - interval: 1m
    input_series:
      - series: moonrank_history_ok{instance="bad"}
        values: '0x20'
      - series: moonrank_history_ok{instance="good"}
        values: '0x12 1x7'
    alert_rule_test:
      - {alertname: MoonrankHistoryUnreadable, eval_time: 14m, exp_alerts: []}
      - alertname: MoonrankHistoryUnreadable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: moonrank cannot read its history file.

  - interval: 1m
    input_series:
      - series: moonrank_partition_wait_max_seconds{instance="bad",partition="big"}
        values: '700000x70'
      - series: moonrank_partition_wait_max_seconds{instance="good",partition="big"}
        values: '600000x70'
    alert_rule_test:
      - {alertname: MoonrankLongWait, eval_time: 59m, exp_alerts: []}
      - alertname: MoonrankLongWait
        eval_time: 61m
        exp_alerts:
          - exp_labels: {instance: bad, partition: big, severity: info}
            exp_annotations:
              summary: A ready job has waited over a week in partition big.

  - interval: 1m
    input_series:
      - series: moonrank_partition_waiting_jobs{instance="bad",partition="big",cause="never"}
        values: '2x130'
      - series: moonrank_partition_waiting_jobs{instance="good",partition="big",cause="never"}
        values: '0x130'
      - series: moonrank_partition_waiting_jobs{instance="good",partition="big",cause="priority"}
        values: '90x130'
    alert_rule_test:
      - {alertname: MoonrankJobsCannotStart, eval_time: 119m, exp_alerts: []}
      - alertname: MoonrankJobsCannotStart
        eval_time: 121m
        exp_alerts:
          - exp_labels: {instance: bad, partition: big, cause: never, severity: info}
            exp_annotations:
              summary: 2 jobs cannot start in partition big.

  - interval: 1m
    input_series:
      - series: moonrank_partition_gpus{instance="bad",partition="gpu",state="idle"}
        values: '4x130'
      - series: moonrank_partition_gpus{instance="bad",partition="gpu",state="allocated"}
        values: '4x130'
      - series: moonrank_partition_ready_gpus{instance="bad",partition="gpu"}
        values: '2x130'
      - series: moonrank_partition_gpus{instance="good",partition="gpu",state="idle"}
        values: '1x130'
      - series: moonrank_partition_gpus{instance="good",partition="gpu",state="allocated"}
        values: '7x130'
      - series: moonrank_partition_ready_gpus{instance="good",partition="gpu"}
        values: '2x130'
      - series: moonrank_partition_gpus{instance="quiet",partition="gpu",state="idle"}
        values: '8x130'
      - series: moonrank_partition_gpus{instance="quiet",partition="gpu",state="allocated"}
        values: '0x130'
      - series: moonrank_partition_ready_gpus{instance="quiet",partition="gpu"}
        values: '0x130'
    alert_rule_test:
      - {alertname: MoonrankIdleGPUs, eval_time: 119m, exp_alerts: []}
      - alertname: MoonrankIdleGPUs
        eval_time: 121m
        exp_alerts:
          - exp_labels: {instance: bad, partition: gpu, severity: info}
            exp_annotations:
              summary: 50% of the GPUs in partition gpu are idle while jobs wait for GPUs.
