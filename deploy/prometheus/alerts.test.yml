# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: harm that lasts, in a group that is at work and has enough segments
    interval: 1m
    input_series:
      - { series: 'catstream_windowed_bleumix_difference{run="r", kind="poisoner"}', values: -2x30 }
      - { series: 'catstream_segments_total{run="r", kind="poisoner"}', values: 100+10x30 }
      - { series: 'catstream_windowed_bleumix_difference{run="r", kind="faithful"}', values: 3x30 }
      - { series: 'catstream_segments_total{run="r", kind="faithful"}', values: 100+10x30 }
      - { series: 'catstream_learning_harmful{run="r", kind="faithful"}', values: 0x30 }
      - { series: 'catstream_windowed_bleumix_difference{run="r", kind="lazy"}', values: 9x30 }
      - { series: 'catstream_learning_harmful{run="r", kind="lazy"}', values: 1x30 }
      - { series: 'catstream_segments_total{run="r", kind="lazy"}', values: 100+10x30 }
      - { series: 'catstream_windowed_bleumix_difference{run="r", kind="dip"}', values: -1x7 2x22 }
      - { series: 'catstream_segments_total{run="r", kind="dip"}', values: 100+10x30 }
      - { series: 'catstream_windowed_bleumix_difference{run="r", kind="few"}', values: -5x30 }
      - { series: 'catstream_segments_total{run="r", kind="few"}', values: 0+1x30 }
      - { series: 'catstream_windowed_bleumix_difference{run="over", kind="lazy"}', values: -5x30 }
      - { series: 'catstream_segments_total{run="over", kind="lazy"}', values: 500x30 }
    alert_rule_test:
      - { alertname: CatstreamAdaptationDoesHarm, eval_time: 7m }
      - alertname: CatstreamAdaptationDoesHarm
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, run: r, kind: poisoner }
            exp_annotations:
              summary: In run r, poisoner translators get worse suggestions than the baseline's.
          - exp_labels: { severity: warning, run: r, kind: lazy }
            exp_annotations:
              summary: In run r, lazy translators get worse suggestions than the baseline's.

  - name: lag that grows, but not lag that is small or drains
    interval: 1m
    input_series:
      - { series: catstream_consumer_lag_events, values: 0+5x14 200+100x14 1500-50x14 }
    alert_rule_test:
      - { alertname: CatstreamLagGrows, eval_time: 14m }
      - alertname: CatstreamLagGrows
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Events arrive faster than the workers handle them. }
      - { alertname: CatstreamLagGrows, eval_time: 40m }

  - name: the first rejection and later ones, but not the monitor's replay after a restart
    interval: 1m
    input_series:
      - series: catstream_rejected_events_total{run="r", cause="malformed"}
        values: _x5 1x14 4x9 _x10 2 4x10
    alert_rule_test:
      - { alertname: CatstreamEventsRejected, eval_time: 3m }
      - alertname: CatstreamEventsRejected
        eval_time: 6m
        exp_alerts: &rejected
          - exp_labels: { severity: warning, run: r, cause: malformed }
            exp_annotations: { summary: "Run r sends events that are rejected: malformed." }
      - { alertname: CatstreamEventsRejected, eval_time: 15m }
      - { alertname: CatstreamEventsRejected, eval_time: 21m, exp_alerts: *rejected }
      - { alertname: CatstreamEventsRejected, eval_time: 42m }

  - name: a cache that thrashes, but not one that fills after a start
    interval: 1m
    input_series:
      - { series: 'catstream_profile_cache_lookups_total{instance="a", source="memory"}', values: 0+100x20 }
      - { series: 'catstream_profile_cache_lookups_total{instance="a", source="swap"}', values: 0+50x20 }
      - { series: 'catstream_profile_cache_lookups_total{instance="b", source="memory"}', values: 0+100x20 }
      - { series: 'catstream_profile_cache_lookups_total{instance="b", source="swap"}', values: 0+5x20 }
      - { series: 'catstream_profile_cache_lookups_total{instance="b", source="changelog"}', values: 0+100x20 }
    alert_rule_test:
      - alertname: CatstreamCacheThrashes
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations: { summary: The profiles in use on a do not fit in its --memory. }

  - name: a worker that is gone, but not one that restarts
    interval: 1m
    input_series:
      - { series: catstream_workers, values: 3x4 2 3x4 2x19 0x10 }
    alert_rule_test:
      - { alertname: CatstreamWorkerGone, eval_time: 5m }
      - { alertname: CatstreamWorkerGone, eval_time: 8m }
      - alertname: CatstreamWorkerGone
        eval_time: 14m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "A worker has left the group, and none has replaced it." }
      - { alertname: CatstreamNoWorkers, eval_time: 30m }
      - alertname: CatstreamNoWorkers
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "No worker is running, so no request is answered." }

  - name: a monitor that stops answering
    interval: 1m
    input_series:
      - { series: catstream_workers, values: 2x9 stale }
    alert_rule_test:
      - { alertname: CatstreamMonitorDown, eval_time: 9m }
      - alertname: CatstreamMonitorDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: The monitor says nothing of the cluster, so no other alert can fire.
