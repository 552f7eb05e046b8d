# Prometheus alerts for Firn. docs/runbook.md has a section for each.
groups:
  - name: firn
    rules:
      - alert: FirnReserveRunningOut
        expr: firn_reserve_seconds < 120 and ignoring (kind) firn_lag_seconds > 5
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is about to run out of {{ $labels.kind }} IDs."

      - alert: FirnNoLease
        expr: firn_slots_held == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} holds no lease. Do not restart it."

      - alert: FirnLagging
        expr: firn_lag_seconds > 60
        labels:
          severity: warning
        annotations:
          summary: "The time in the IDs of {{ $labels.instance }} is over a minute behind."

      - alert: FirnNotReady
        expr: firn_ready == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot issue IDs."

      # Busy daemons take extra slots until half are held, so only a larger share means trouble.
      - alert: FirnPoolFilling
        expr: max without (instance, pod, node) (1 - firn_pool_free_slots / firn_pool_slots) > 0.8
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the slots are held."

      - alert: FirnClocksDiffer
        expr: abs(firn_clock_difference_seconds) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The clocks of {{ $labels.instance }} and Redis are over a second apart."

      - alert: FirnTimeFieldEnding
        expr: min without (instance, pod, node) (firn_time_field_end_timestamp_seconds) - time() < 365 * 86400
        labels:
          severity: warning
        annotations:
          summary: The time field of the layout runs out within a year.

      - record: firn:guard_duplicates:rate5m
        expr: sum without (instance, pod, node, outcome) (rate(firn_guard_begins_total{outcome!="acquired"}[5m]))

      - alert: FirnDuplicateRequestsJumped
        expr: firn:guard_duplicates:rate5m > 1 + 3 * avg_over_time(firn:guard_duplicates:rate5m[1h] offset 15m)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Callers repeat requests over three times as often as in the past hour.
