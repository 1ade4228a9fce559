groups:
  - name: catstream
    rules:
      - alert: CatstreamAdaptationDoesHarm
        expr: |
          (catstream_windowed_bleumix_difference < 0 or catstream_learning_harmful == 1)
          and catstream_segments_total >= 100
          and rate(catstream_segments_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "In run {{ $labels.run }}, {{ $labels.kind }} translators get worse suggestions than the baseline's."

      - alert: CatstreamLagGrows
        expr: catstream_consumer_lag_events > 100 and deriv(catstream_consumer_lag_events[5m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Events arrive faster than the workers handle them.

      # Not increase(), which misses a series' first rejection, and which takes a restarted
      # monitor's replay of old rejections for new ones.
      - alert: CatstreamEventsRejected
        expr: |
          max by (run, cause) (catstream_rejected_events_total)
          > (
            max by (run, cause) (max_over_time(catstream_rejected_events_total[1d] offset 5m))
            or 0 * max by (run, cause) (catstream_rejected_events_total)
          )
        labels: { severity: warning }
        annotations:
          summary: "Run {{ $labels.run }} sends events that are rejected: {{ $labels.cause }}."

      - alert: CatstreamCacheThrashes
        expr: |
          sum by (instance) (rate(catstream_profile_cache_lookups_total{source="swap"}[5m]))
          > 0.1 * sum by (instance) (rate(catstream_profile_cache_lookups_total[5m]))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The profiles in use on {{ $labels.instance }} do not fit in its --memory."

      - alert: CatstreamWorkerGone
        expr: catstream_workers < max_over_time(catstream_workers[15m])
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A worker has left the group, and none has replaced it.

      - alert: CatstreamNoWorkers
        expr: catstream_workers == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker is running, so no request is answered.

      - alert: CatstreamMonitorDown
        expr: absent(catstream_workers)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The monitor says nothing of the cluster, so no other alert can fire.
