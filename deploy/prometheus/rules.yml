# Tillwire's rules, for one installation with any number of ingests and processors.
# docs/operations/alerts.md says what to do about each alert.
groups:
  - name: tillwire-services
    rules:
      - alert: TillwireIngestDown
        expr: absent(up{job="tillwire-ingest"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No ingest is running, so webhooks are not being taken."
          runbook: docs/operations/alerts.md#tillwireingestdown

      - alert: TillwireProcessorDown
        expr: absent(up{job="tillwire-processor"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No processor is running, so no order changes."
          runbook: docs/operations/alerts.md#tillwireprocessordown

      - alert: TillwireInstanceDown
        expr: |
          up{job=~"tillwire-ingest|tillwire-processor"} == 0
          and on (job) max by (job) (up) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} is down, while others run."
          runbook: docs/operations/alerts.md#tillwireinstancedown

      - alert: TillwireServerUnreachable
        expr: max by (server) (tillwire_server_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No processor can read from {{ $labels.server }}."
          runbook: docs/operations/alerts.md#tillwireserverunreachable

      - alert: TillwireProcessorCutOff
        expr: |
          tillwire_server_up == 0
          and on (server) max by (server) (tillwire_server_up) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The processor at {{ $labels.instance }} cannot read from {{ $labels.server }}, while others can."
          runbook: docs/operations/alerts.md#tillwireprocessorcutoff

      - alert: TillwireMixedInstallation
        expr: tillwire_installation_mismatch == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The process at {{ $labels.instance }} refuses to work: {{ $labels.reason }}."
          runbook: docs/operations/alerts.md#tillwiremixedinstallation

  - name: tillwire-webhooks
    rules:
      # "unless", and not "and", so that it fires also where there is no past to compare with.
      - alert: TillwireRejectionSpike
        expr: |
          sum by (endpoint, reason) (rate(tillwire_webhooks_rejected_total[5m])) > 100 / 300
          unless
          sum by (endpoint, reason) (rate(tillwire_webhooks_rejected_total[5m]))
            <= 5 * sum by (endpoint, reason) (rate(tillwire_webhooks_rejected_total[1d] offset 1h))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Rejections for {{ $labels.reason }} have jumped{{ with $labels.endpoint }} at {{ . }}{{ end }}."
          runbook: docs/operations/alerts.md#tillwirerejectionspike

      # The share is computed for each ingest, or one with a wrong secret would hide among the others.
      - alert: TillwireSignatureFailures
        expr: |
          sum by (endpoint) (increase(tillwire_webhooks_rejected_total{reason=~"signature_missing|signature_malformed|signature_mismatch|timestamp_out_of_tolerance"}[15m])) >= 3
          and on (endpoint)
            sum by (endpoint, instance) (rate(tillwire_webhooks_rejected_total{reason=~"signature_missing|signature_malformed|signature_mismatch|timestamp_out_of_tolerance"}[15m]))
            > sum by (endpoint, instance) (rate(tillwire_webhooks_verified_total[15m])) / 4
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: "Signatures keep failing at {{ $labels.endpoint }}."
          runbook: docs/operations/alerts.md#tillwiresignaturefailures

      # It waits for longer than its window, so that a Kafka leader election does not fire it.
      - alert: TillwireWebhooksTurnedAway
        expr: |
          sum by (endpoint, reason) (rate(tillwire_webhooks_rejected_total{reason=~"broker_unavailable|database_unavailable|verifier_unavailable|overloaded|rate_limited"}[5m]))
          > on (endpoint) group_left sum by (endpoint) (rate(tillwire_webhooks_verified_total[5m])) / 100
        for: 7m
        labels: {severity: critical}
        annotations:
          summary: "Ingest is turning requests away at {{ $labels.endpoint }}: {{ $labels.reason }}."
          runbook: docs/operations/alerts.md#tillwirewebhooksturnedaway

      # An hour or a day is compared with the same one a week ago, which allows for nights and weekends, or in the
      # first week with yesterday's. The first line leaves out an endpoint that is no longer configured.
      - alert: TillwireEndpointSilent
        expr: |
          sum by (endpoint) (tillwire_webhooks_verified_total)
          and (
            sum by (endpoint) (increase(tillwire_webhooks_verified_total[1h])) == 0
            and (
              sum by (endpoint) (increase(tillwire_webhooks_verified_total[1h] offset 1w))
              or sum by (endpoint) (increase(tillwire_webhooks_verified_total[1h] offset 1d))
            ) >= 20
            or
            sum by (endpoint) (increase(tillwire_webhooks_verified_total[1d])) == 0
            and (
              sum by (endpoint) (increase(tillwire_webhooks_verified_total[1d] offset 1w))
              or sum by (endpoint) (increase(tillwire_webhooks_verified_total[1d] offset 1d))
            ) >= 10
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.endpoint }} has gone silent."
          runbook: docs/operations/alerts.md#tillwireendpointsilent

  # Every processor reports these gauges for the whole installation, but one that cannot reach a server keeps
  # its last values, and its ages keep rising. So its values are used only when no processor can reach that server.
  - name: tillwire-processing
    rules:
      - record: tillwire:backlog_records:max
        expr: |
          max(tillwire_backlog_records and on (instance) tillwire_server_up{server="kafka"} == 1)
          or max(tillwire_backlog_records)
      - record: tillwire:oldest_unprocessed_age_seconds:max
        expr: |
          max(tillwire_oldest_unprocessed_age_seconds and on (instance) tillwire_server_up{server="kafka"} == 1)
          or max(tillwire_oldest_unprocessed_age_seconds)
      - record: tillwire:stopped_partitions:max
        expr: |
          max(tillwire_stopped_partitions and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max(tillwire_stopped_partitions)
      - record: tillwire:quarantined_records:max
        expr: |
          max(tillwire_quarantined_records and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max(tillwire_quarantined_records)
      - record: tillwire:catching_up:max
        expr: |
          max(tillwire_catching_up and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max(tillwire_catching_up)
      - record: tillwire:catch_up_remaining:max
        expr: |
          max by (kind) (tillwire_catch_up_remaining and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max by (kind) (tillwire_catch_up_remaining)
      - record: tillwire:outbox_rows:max
        expr: |
          max(tillwire_outbox_rows and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max(tillwire_outbox_rows)
      - record: tillwire:deferred_records:max
        expr: |
          max(tillwire_deferred_records and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max(tillwire_deferred_records)
      - record: tillwire:parked_messages:max
        expr: |
          max(tillwire_parked_messages and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max(tillwire_parked_messages)
      - record: tillwire:outbox_age_seconds:max
        expr: |
          max(tillwire_outbox_age_seconds and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max(tillwire_outbox_age_seconds)
      - record: tillwire:open_reviews:max
        expr: |
          max by (reason) (tillwire_open_reviews and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max by (reason) (tillwire_open_reviews)
      - record: tillwire:oldest_review_age_seconds:max
        expr: |
          max(tillwire_oldest_review_age_seconds and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max(tillwire_oldest_review_age_seconds)
      - record: tillwire:unattached_payments:max
        expr: |
          max(tillwire_unattached_payments and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max(tillwire_unattached_payments)
      - record: tillwire:oldest_unattached_age_seconds:max
        expr: |
          max(tillwire_oldest_unattached_age_seconds and on (instance) tillwire_server_up{server="postgresql"} == 1)
          or max(tillwire_oldest_unattached_age_seconds)

      - alert: TillwireBacklogAgeing
        expr: tillwire:oldest_unprocessed_age_seconds:max > 300
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The oldest unprocessed event has waited for over 5 minutes."
          runbook: docs/operations/alerts.md#tillwirebacklogageing

      # A catch-up reads old events, whose times say nothing of today's speed.
      - alert: TillwireSlowProcessing
        expr: |
          histogram_quantile(0.99, sum by (le) (rate(tillwire_receipt_to_state_seconds_bucket[5m]))) > 5
          unless on () tillwire:catching_up:max == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of events take more than 5 seconds from receipt to state."
          runbook: docs/operations/alerts.md#tillwireslowprocessing

      - alert: TillwirePartitionStopped
        expr: tillwire:stopped_partitions:max > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Stopped partitions wait for an operator: {{ $value }}."
          runbook: docs/operations/alerts.md#tillwirepartitionstopped

      # A gauge from the database, since a counter that rises before its process is first scraped shows no increase.
      - alert: TillwireRecordsQuarantined
        expr: tillwire:quarantined_records:max > 0
        labels: {severity: warning}
        annotations:
          summary: "Records quarantined in the last 24 hours: {{ $value }}."
          runbook: docs/operations/alerts.md#tillwirerecordsquarantined

      # Ingest counts the events of Payme and Click, and the processors count the rest.
      - record: tillwire:duplicate_share:30m
        expr: |
          sum by (endpoint) (rate(tillwire_events_duplicate_total[30m])) / (
            sum by (endpoint) (rate(tillwire_events_duplicate_total[30m]))
            + sum by (endpoint) (rate(tillwire_events_applied_total[30m]))
            + sum by (endpoint) (rate(tillwire_events_stale_total[30m]))
          )
      - record: tillwire:duplicate_share:1d
        expr: |
          sum by (endpoint) (rate(tillwire_events_duplicate_total[1d])) / (
            sum by (endpoint) (rate(tillwire_events_duplicate_total[1d]))
            + sum by (endpoint) (rate(tillwire_events_applied_total[1d]))
            + sum by (endpoint) (rate(tillwire_events_stale_total[1d]))
          )

      - alert: TillwireDuplicatesRising
        expr: |
          tillwire:duplicate_share:30m > 0.2
          and sum by (endpoint) (increase(tillwire_events_duplicate_total[30m])) >= 20
          unless tillwire:duplicate_share:30m <= 2 * tillwire:duplicate_share:1d offset 1h
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The share of duplicates at {{ $labels.endpoint }} has risen to {{ $value | humanizePercentage }}."
          runbook: docs/operations/alerts.md#tillwireduplicatesrising

      - alert: TillwireOutboxStuck
        expr: tillwire:outbox_age_seconds:max > 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A message has waited in the outbox for over 2 minutes."
          runbook: docs/operations/alerts.md#tillwireoutboxstuck

      - alert: TillwireRecordsDeferred
        expr: tillwire:deferred_records:max > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Records that wait for a row lock or keep failing: {{ $value }}."
          runbook: docs/operations/alerts.md#tillwirerecordsdeferred

      - alert: TillwireMessagesParked
        expr: tillwire:parked_messages:max > 0
        labels: {severity: critical}
        annotations:
          summary: "Messages that the broker has refused wait for an operator: {{ $value }}."
          runbook: docs/operations/alerts.md#tillwiremessagesparked

      - alert: TillwireCatchUpUnfinished
        expr: tillwire:catching_up:max == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The database has been catching up from the topic for over 15 minutes."
          runbook: docs/operations/alerts.md#tillwirecatchupunfinished

      - alert: TillwireReviewsAgeing
        expr: tillwire:oldest_review_age_seconds:max > 24 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A review has been open for over a day."
          runbook: docs/operations/alerts.md#tillwirereviewsageing

      # The age decides, since in a busy shop some payment is always waiting for the event that names its order.
      - alert: TillwirePaymentsUnattached
        expr: |
          tillwire:unattached_payments:max > 0 and tillwire:oldest_unattached_age_seconds:max > 600
          unless on () tillwire:catching_up:max == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Payments that hold money for no order: {{ $value }}."
          runbook: docs/operations/alerts.md#tillwirepaymentsunattached

  # These gauges need both servers. As above, a processor that lacks one counts only if no other has both.
  - name: tillwire-delivery
    rules:
      - record: tillwire:oldest_undelivered_age_seconds:max
        expr: |
          max by (destination) (tillwire_oldest_undelivered_age_seconds unless on (instance) tillwire_server_up == 0)
          or max by (destination) (tillwire_oldest_undelivered_age_seconds)

      - alert: TillwireDeliveryBehind
        expr: tillwire:oldest_undelivered_age_seconds:max > 900
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "An event has waited over 15 minutes for {{ $labels.destination }}."
          runbook: docs/operations/alerts.md#tillwiredeliverybehind

      - alert: TillwireDeliveryGap
        expr: max by (destination) (tillwire_delivery_gap) == 1
        labels: {severity: critical}
        annotations:
          summary: "The status topic has lost events that {{ $labels.destination }} may not have got."
          runbook: docs/operations/alerts.md#tillwiredeliverygap

  - name: tillwire-reconciler
    rules:
      # The number of failures is not compared: the task lookups runs four times a second, and the other tasks once in minutes.
      - alert: TillwireReconcilerFailing
        expr: sum by (task) (increase(tillwire_reconcile_failures_total[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The reconciler's task {{ $labels.task }} keeps failing."
          runbook: docs/operations/alerts.md#tillwirereconcilerfailing

      - alert: TillwireReconcilerSkipped
        expr: sum by (endpoint) (increase(tillwire_reconcile_unreadable_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The reconciler skipped an answer of {{ $labels.endpoint }} that it cannot read."
          runbook: docs/operations/alerts.md#tillwirereconcilerskipped

      - alert: TillwireReconcilerBehind
        expr: |
          max by (task) (tillwire_reconcile_lag_seconds{task="lookups"}) > 300
          or max by (task) (tillwire_reconcile_lag_seconds) > 900 + 3 * scalar(max(tillwire_reconcile_interval_seconds))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The reconciler's task {{ $labels.task }} has fallen behind."
          runbook: docs/operations/alerts.md#tillwirereconcilerbehind

      - alert: TillwireReconcilerAbsent
        expr: max(tillwire_reconcile_runner) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No processor runs the reconciler."
          runbook: docs/operations/alerts.md#tillwirereconcilerabsent
