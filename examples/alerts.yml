# Alerts for nodes that run with --metrics. Name this file under rule_files in prometheus.yml,
# and scrape the nodes as the job `sphinxnet`. See docs/reference/metrics.md.
#
# A node counts in rounds before it calls something a problem, so only the first rule has to wait,
# and all fit rounds of any length. `sphinxnet status` on the node gives the remedy.
groups:
  - name: sphinxnet
    rules:
      - alert: SphinxNodeDown
        expr: up{job="sphinxnet"} == 0 or sphinxnet_running == 0
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not serve"

      - alert: SphinxNodeSilent
        expr: sphinxnet_problem{kind="node_silent"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} hears nothing of {{ $labels.subject }}"

      - alert: SphinxRoundsMissed
        expr: sphinxnet_problem{kind="rounds_lost", level="critical", cause!="too_small"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} loses rounds{{ with $labels.subject }} at {{ . }}{{ end }}: {{ $labels.cause }}"

      - alert: SphinxBatchTooSmall
        expr: sphinxnet_problem{kind="rounds_lost", level="critical", cause="too_small"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.subject }} has fewer than min_batch packets, and passes none on"

      - alert: SphinxZoneSilent
        expr: sphinxnet_problem{kind="zone_silent"}
        labels: {severity: critical}
        annotations:
          summary: "Many or all members of the zone {{ $labels.subject }} are absent"

      - alert: SphinxMemberAbsent
        expr: sphinxnet_problem{kind="member_absent"}
        labels: {severity: "{{ $labels.level }}"}
        annotations:
          summary: "{{ $labels.subject }} is absent, and its group waits for it"

      - alert: SphinxGroupHeldBack
        expr: sphinxnet_problem{kind="held_back", level="critical"}
        labels: {severity: critical}
        annotations:
          summary: "The messages of {{ $labels.node }} wait: {{ $labels.cause }}"

      - alert: SphinxGroupShutOut
        expr: sphinxnet_problem{kind="group_shut_out"}
        labels: {severity: critical}
        annotations:
          summary: "A sensor in {{ $labels.subject }} spoils rounds, so the group is shut out"

      - alert: SphinxOverloaded
        expr: sphinxnet_problem{kind="overloaded"}
        labels: {severity: warning}
        annotations:
          summary: "The cascade of {{ $labels.node }} has no time for all groups, so messages are late"

      - alert: SphinxChannelFull
        expr: sphinxnet_problem{kind="channel_full"}
        labels: {severity: critical}
        annotations:
          summary: "The channel of {{ $labels.node }} has more sensors than turns, so groups take shifts"

      - alert: SphinxBatteryLow
        expr: sphinxnet_problem{kind="battery_low"}
        labels: {severity: warning}
        annotations:
          summary: "Low battery: {{ $labels.subject }}"

      - alert: SphinxSeedMissing
        expr: sphinxnet_problem{kind="seed_missing"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} lacks the seed of its latest routes, and will lose every round under them"

      - alert: SphinxSeedNotErased
        expr: sphinxnet_problem{kind="seed_not_erased"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} cannot erase its old packet keys"

      - alert: SphinxDirectoryExpiring
        expr: sphinxnet_problem{kind="running_out"}
        labels: {severity: "{{ $labels.level }}"}
        annotations:
          summary: "Less than a month is left of the {{ $labels.subject }} of {{ $labels.node }}"

      - alert: SphinxDirectoryRefused
        expr: sphinxnet_problem{kind="directory_refused"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has refused a directory, and goes on with the old one"

      - alert: SphinxHistoryNotWritten
        expr: sphinxnet_problem{kind="state_not_written"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} cannot write state/: is its disk full?"

      - alert: SphinxServiceFailing
        expr: sphinxnet_problem{kind="service_failing"}
        labels: {severity: critical}
        annotations:
          summary: "The service behind {{ $labels.node }} does not take messages"

      - alert: SphinxSpoolFilling
        expr: sphinxnet_problem{kind="spool_filling"}
        labels: {severity: "{{ $labels.level }}"}
        annotations:
          summary: "Messages pile up in the spool of {{ $labels.node }}"

      - alert: SphinxMessagesLost
        expr: sphinxnet_problem{kind=~"messages_lost|packets_dropped"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} loses data: {{ $labels.kind }}"
