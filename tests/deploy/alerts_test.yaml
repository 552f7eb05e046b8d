rule_files: [../../deploy/monitoring/alerts.yaml]
tests:
  - name: a short reserve matters only while renewals have stopped
    interval: 1m
    input_series:
      - series: 'firn_reserve_seconds{instance="a",kind="time"}'
        values: 60x5
      - series: 'firn_reserve_seconds{instance="a",kind="business"}'
        values: 600x5
      - series: 'firn_lag_seconds{instance="a"}'
        values: 0 0 0 30 90
    alert_rule_test:
      - {eval_time: 2m, alertname: FirnReserveRunningOut, exp_alerts: []}
      - eval_time: 3m
        alertname: FirnReserveRunningOut
        exp_alerts:
          - exp_labels: {instance: a, kind: time, severity: critical}
            exp_annotations:
              summary: a is about to run out of time IDs.

  - name: a lease that is lost and replaced is no alert
    interval: 1m
    input_series:
      - series: 'firn_slots_held{instance="a"}'
        values: 1 0 1 0 0
    alert_rule_test:
      - {eval_time: 1m, alertname: FirnNoLease, exp_alerts: []}
      - eval_time: 4m
        alertname: FirnNoLease
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: a holds no lease. Do not restart it.

  - name: lag
    interval: 1m
    input_series:
      - series: 'firn_lag_seconds{instance="a"}'
        values: 0 30 90
    alert_rule_test:
      - {eval_time: 1m, alertname: FirnLagging, exp_alerts: []}
      - eval_time: 2m
        alertname: FirnLagging
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: The time in the IDs of a is over a minute behind.

  - name: starting up is no alert
    interval: 1m
    input_series:
      - series: 'firn_ready{instance="a"}'
        values: 0 1 0 0 0
    alert_rule_test:
      - {eval_time: 1m, alertname: FirnNotReady, exp_alerts: []}
      - eval_time: 4m
        alertname: FirnNotReady
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: a cannot issue IDs.

  - name: a filling pool is one alert, and half full is none
    interval: 1m
    input_series:
      - series: 'firn_pool_slots{instance="a"}'
        values: 32x40
      - series: 'firn_pool_free_slots{instance="a"}'
        values: 16x15 4x20
      - series: 'firn_pool_slots{instance="b"}'
        values: 32x40
      - series: 'firn_pool_free_slots{instance="b"}'
        values: 16x15 4x20
    alert_rule_test:
      - {eval_time: 15m, alertname: FirnPoolFilling, exp_alerts: []}
      - eval_time: 30m
        alertname: FirnPoolFilling
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 87.5% of the slots are held.

  - name: clocks differ in either direction
    interval: 1m
    input_series:
      - series: 'firn_clock_difference_seconds{instance="a"}'
        values: 0.2x9 -3x10
    alert_rule_test:
      - {eval_time: 9m, alertname: FirnClocksDiffer, exp_alerts: []}
      - eval_time: 16m
        alertname: FirnClocksDiffer
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: The clocks of a and Redis are over a second apart.

  - name: the time field ends in a year and five minutes
    interval: 1m
    input_series:
      - series: 'firn_time_field_end_timestamp_seconds{instance="a"}'
        values: 31536300x10
    alert_rule_test:
      - {eval_time: 4m, alertname: FirnTimeFieldEnding, exp_alerts: []}
      - eval_time: 6m
        alertname: FirnTimeFieldEnding
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The time field of the layout runs out within a year.

  - name: steady retries are no alert, and a jump is
    interval: 1m
    input_series:
      - series: 'firn_guard_begins_total{instance="a",outcome="replay"}'
        values: 0+300x90 30000+3000x20
      - series: 'firn_guard_begins_total{instance="a",outcome="acquired"}'
        values: 0+600x60 96000+60000x50
    alert_rule_test:
      - {eval_time: 75m, alertname: FirnDuplicateRequestsJumped, exp_alerts: []}
      - eval_time: 100m
        alertname: FirnDuplicateRequestsJumped
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Callers repeat requests over three times as often as in the past hour.
