# Prometheus rules. docs/operations.md says what to do about each.
groups:
  - name: lineway
    rules:
      - alert: LinewayRefusesEvents
        expr: sum(rate(lineway_ingest_refusals_total{status=~"429|503"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Gateways answer 503 or 429. Producers drop events once their retries run out.

      - alert: LinewayRejectsEvents
        expr: sum by (status) (increase(lineway_ingest_refusals_total{status=~"400|401|403|413"}[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A producer keeps getting {{ $labels.status }}, and its lineage is missing.

      - alert: LinewayWorkerDown
        expr: lineway_worker_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.worker }} task of {{ $labels.instance }} cannot do its work. Its log says why.

      - alert: LinewayStageMissing
        expr: >-
          absent(lineway_worker_up{worker="writer"}) or absent(lineway_worker_up{worker="binder"})
          or absent(lineway_worker_up{worker="gauges"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No process runs the {{ $labels.worker }} task.

      - alert: LinewayGraphIsStale
        expr: histogram_quantile(0.9, sum by (le) (rate(lineway_queryable_seconds_bucket[5m]))) > 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Events take over a minute to show in reads.

      - alert: LinewayBacklog
        expr: max by (stage) (lineway_lag{stage="resolver"} > 100000 or lineway_lag{stage!="resolver"} > 1000)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Work piles up before the {{ $labels.stage }}.

      - alert: LinewayStalled
        expr: max(lineway_oldest_pending_seconds) > 300
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "An event or change has waited {{ $value | humanizeDuration }}: see `lineway status`."

      - alert: LinewayEventsLost
        expr: max(lineway_events_lost) > 0
        labels: {severity: critical}
        annotations:
          summary: "Kafka dropped {{ $value }} events unread: see `lineway losses list`."

      - alert: LinewayDeadLetters
        expr: max(lineway_dead_letters_held) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} events have failed: see `lineway dead-letters list`."

      - alert: LinewayUnresolvedDatasets
        expr: max(lineway_unresolved_datasets) > 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} datasets wait: see `lineway explain --unresolved`."
