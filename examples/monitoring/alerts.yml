# Alert rules for moonrank. After changing one, run: promtool test rules alerts_test.yml
groups:
  - name: moonrank-daemon
    rules:
      - alert: MoonrankDown
        expr: up{job="moonrank"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: moonrank does not answer. Under write-back, new jobs get no points.

      - alert: MoonrankPassOverdue
        expr: moonrank_pass_age_seconds > 2 * moonrank_calc_period_seconds + 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: moonrank answers, but has stopped ranking the queue. Read its log.

      - alert: MoonrankSourceFailing
        expr: moonrank_source_ok == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: moonrank cannot read the jobs. Run moonrank slurm doctor as its user.

      - alert: MoonrankReloadRejected
        expr: moonrank_last_reload_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: moonrank rejected its new configuration. Run moonrank check before a restart.

      - alert: MoonrankPolicyFailing
        expr: moonrank_site_factor_failing_jobs > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The site factor {{ $labels.factor }} fails for {{ $value }} jobs.

      # A backlog raises the daemon's warning too, and has an alert of its own.
      - alert: MoonrankWarning
        expr: moonrank_warning == 1 unless moonrank_write_back_behind > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Write-back has stopped, or a file cannot be written. Read moonrank's log.

  - name: moonrank-write-back
    rules:
      # Slurm puts off an update now and then, so only refusals that go on are worth an alert.
      - alert: MoonrankWriteBackRefused
        expr: increase(moonrank_write_back_refused_total[15m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Slurm keeps refusing updates. Run moonrank slurm doctor --for write-back.

      - alert: MoonrankWriteBackBehind
        expr: moonrank_write_back_behind > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Slurm lacks the latest points of {{ $value }} jobs.

  - name: moonrank-forecast
    rules:
      - alert: MoonrankForecastFailing
        expr: moonrank_forecast_ok == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: moonrank cannot forecast starts. Read its log.

      - alert: MoonrankForecastInaccurate
        expr: moonrank_forecast_in_range_ratio < 0.5 and moonrank_forecast_checked_jobs >= 100
        for: 6h
        labels: {severity: info}
        annotations:
          summary: Only {{ $value | humanizePercentage }} of recent starts fell within the forecast.

      - alert: MoonrankHistoryUnreadable
        expr: moonrank_history_ok == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: moonrank cannot read its history file.

  # These describe the cluster, so set their thresholds to suit your site.
  - name: moonrank-queue
    rules:
      - alert: MoonrankLongWait
        expr: moonrank_partition_wait_max_seconds > 7 * 86400
        for: 1h
        labels: {severity: info}
        annotations:
          summary: A ready job has waited over a week in partition {{ $labels.partition }}.

      - alert: MoonrankJobsCannotStart
        expr: moonrank_partition_waiting_jobs{cause=~"never|nodes_down"} > 0
        for: 2h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} jobs cannot start in partition {{ $labels.partition }}."

      - alert: MoonrankIdleGPUs
        expr: >
          sum without (state) (moonrank_partition_gpus{state="idle"})
          / sum without (state) (moonrank_partition_gpus) > 0.25
          and moonrank_partition_ready_gpus > 0
        for: 2h
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $value | humanizePercentage }} of the GPUs in partition {{ $labels.partition }} are
            idle while jobs wait for GPUs.
