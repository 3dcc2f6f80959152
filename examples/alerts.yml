# Alerts for nodes that run with --metrics. Name this file under rule_files in prometheus.yml,
# and scrape the nodes as the job `sphinxnet`. See docs/metrics.md.
groups:
  - name: sphinxnet
    rules:
      - alert: SphinxNodeDown
        expr: up{job="sphinxnet"} == 0 or sphinxnet_running == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not serve"

      - alert: SphinxRoundsMissed
        expr: increase(sphinxnet_rounds_missed_total[30m]) > 2
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} misses rounds: a node of the cascade is down or late"

      - alert: SphinxBatchTooSmall
        expr: increase(sphinxnet_rounds_too_small_total[30m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} had fewer than min_batch packets, and passed none on"

      - alert: SphinxGroupHeldBack
        expr: sphinxnet_groups_held > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "An absent sensor silences its group: `sphinx status` on {{ $labels.instance }} names it"

      - alert: SphinxKeysRunningOut
        expr: sphinxnet_keys_left_seconds < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The packet keys run out in {{ $value | humanizeDuration }}"

      - alert: SphinxDirectoryExpiring
        expr: sphinxnet_directory_left_seconds < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The directory expires in {{ $value | humanizeDuration }}"

      - alert: SphinxHistoryNotWritten
        expr: increase(sphinxnet_history_failed_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write state/: is its disk full?"

      - alert: SphinxServiceFailing
        expr: increase(sphinxnet_forward_failed_total[10m]) + increase(sphinxnet_forward_slow_total[10m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The service behind {{ $labels.instance }} does not take messages"
