# promtool test rules deploy/prometheus/*_test.yml
# The instances i1 and i2 are ingests, and p1 and p2 processors. "3+2x4" is the samples 3 5 7 9 11.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: one ingest goes down, and later the other
    interval: 1m
    input_series:
      - series: up{job="tillwire-ingest",instance="i1"}
        values: 0x30
      - series: up{job="tillwire-ingest",instance="i2"}
        values: 1x14 0x15
      - series: up{job="tillwire-processor",instance="p1"}
        values: 1x30
    alert_rule_test:
      - {alertname: TillwireInstanceDown, eval_time: 5m, exp_alerts: []}
      - alertname: TillwireInstanceDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: tillwire-ingest, instance: i1}
            exp_annotations:
              summary: "tillwire-ingest at i1 is down, while others run."
              runbook: docs/operations/alerts.md#tillwireinstancedown
      - {alertname: TillwireIngestDown, eval_time: 12m, exp_alerts: []}
      - alertname: TillwireIngestDown
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No ingest is running, so webhooks are not being taken."
              runbook: docs/operations/alerts.md#tillwireingestdown
      - {alertname: TillwireInstanceDown, eval_time: 30m, exp_alerts: []}
      - {alertname: TillwireProcessorDown, eval_time: 30m, exp_alerts: []}

  - name: the last processor restarts, and later leaves service discovery
    interval: 1m
    input_series:
      - series: up{job="tillwire-ingest",instance="i1"}
        values: 1x30
      - series: up{job="tillwire-processor",instance="p1"}
        values: 1 1 0 0 0 1x9 stale
    alert_rule_test:
      - {alertname: TillwireProcessorDown, eval_time: 4m, exp_alerts: []}
      - alertname: TillwireProcessorDown
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No processor is running, so no order changes."
              runbook: docs/operations/alerts.md#tillwireprocessordown
      - {alertname: TillwireIngestDown, eval_time: 21m, exp_alerts: []}

  - name: one processor loses PostgreSQL, and later the other
    interval: 1m
    input_series:
      - series: tillwire_server_up{instance="p1",server="postgresql"}
        values: 0x30
      - series: tillwire_server_up{instance="p2",server="postgresql"}
        values: 1x14 0x15
      - series: tillwire_server_up{instance="p1",server="kafka"}
        values: 1x30
      - series: tillwire_server_up{instance="p2",server="kafka"}
        values: 1x30
    alert_rule_test:
      - {alertname: TillwireServerUnreachable, eval_time: 12m, exp_alerts: []}
      - alertname: TillwireProcessorCutOff
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: p1, server: postgresql}
            exp_annotations:
              summary: "The processor at p1 cannot read from postgresql, while others can."
              runbook: docs/operations/alerts.md#tillwireprocessorcutoff
      - alertname: TillwireServerUnreachable
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: critical, server: postgresql}
            exp_annotations:
              summary: "No processor can read from postgresql."
              runbook: docs/operations/alerts.md#tillwireserverunreachable
      - {alertname: TillwireProcessorCutOff, eval_time: 30m, exp_alerts: []}

  - name: a processor waits out a failover, and later runs on a copy
    interval: 1m
    input_series:
      - series: tillwire_installation_mismatch{instance="p1",reason="other_database"}
        values: 0 1 0 0 1x5
    alert_rule_test:
      - {alertname: TillwireMixedInstallation, eval_time: 3m, exp_alerts: []}
      - alertname: TillwireMixedInstallation
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, instance: p1, reason: other_database}
            exp_annotations:
              summary: "The process at p1 refuses to work: other_database."
              runbook: docs/operations/alerts.md#tillwiremixedinstallation

  - name: rejections jump, shared between two ingests
    interval: 1m
    input_series:
      - series: tillwire_webhooks_rejected_total{instance="i1",endpoint="stripe",reason="too_large"}
        values: 0x89 15+15x20
      - series: tillwire_webhooks_rejected_total{instance="i2",endpoint="stripe",reason="too_large"}
        values: 0x89 15+15x20
    alert_rule_test:
      - {alertname: TillwireRejectionSpike, eval_time: 85m, exp_alerts: []}
      - alertname: TillwireRejectionSpike
        eval_time: 100m
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: stripe, reason: too_large}
            exp_annotations:
              summary: "Rejections for too_large have jumped at stripe."
              runbook: docs/operations/alerts.md#tillwirerejectionspike

  - name: rejections jump where there is no past, and no endpoint
    interval: 1m
    input_series:
      - series: tillwire_webhooks_rejected_total{instance="i1",reason="unknown_endpoint"}
        values: 0+60x10
    alert_rule_test:
      - alertname: TillwireRejectionSpike
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, reason: unknown_endpoint}
            exp_annotations:
              summary: "Rejections for unknown_endpoint have jumped."
              runbook: docs/operations/alerts.md#tillwirerejectionspike

  - name: scanners that never stop, and a few rejections after none
    interval: 5m
    input_series:
      - series: tillwire_webhooks_rejected_total{instance="i1",reason="unknown_endpoint"}
        values: 0+300x300
      - series: tillwire_webhooks_rejected_total{instance="i1",endpoint="stripe",reason="too_large"}
        values: 0x280 50+50x19
    alert_rule_test:
      - {alertname: TillwireRejectionSpike, eval_time: 25h, exp_alerts: []}

  - name: one ingest has a wrong secret, and few of the requests
    interval: 1m
    input_series:
      - series: tillwire_webhooks_rejected_total{instance="i1",endpoint="stripe",reason="signature_mismatch"}
        values: 0+1x40
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="stripe"}
        values: 0x40
      - series: tillwire_webhooks_rejected_total{instance="i2",endpoint="stripe",reason="signature_mismatch"}
        values: 0x40
      - series: tillwire_webhooks_verified_total{instance="i2",endpoint="stripe"}
        values: 0+100x40
    alert_rule_test:
      - {alertname: TillwireSignatureFailures, eval_time: 15m, exp_alerts: []}
      - alertname: TillwireSignatureFailures
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, endpoint: stripe}
            exp_annotations:
              summary: "Signatures keep failing at stripe."
              runbook: docs/operations/alerts.md#tillwiresignaturefailures

  - name: forgeries among real traffic, one burst of them, and a rare one on an idle endpoint
    interval: 1m
    input_series:
      - series: tillwire_webhooks_rejected_total{instance="i1",endpoint="stripe",reason="signature_mismatch"}
        values: 0+5x40
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="stripe"}
        values: 0+100x40
      - series: tillwire_webhooks_rejected_total{instance="i1",endpoint="hmac",reason="signature_missing"}
        values: 0 0 500x38
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="hmac"}
        values: 0x40
      - series: tillwire_webhooks_rejected_total{instance="i1",endpoint="payme",reason="signature_missing"}
        values: 0 1x9 2x9 3x9 4x9
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="payme"}
        values: 0x40
    alert_rule_test:
      - {alertname: TillwireSignatureFailures, eval_time: 23m, exp_alerts: []}
      - {alertname: TillwireSignatureFailures, eval_time: 40m, exp_alerts: []}

  - name: one of two ingests cannot reach Kafka
    interval: 1m
    input_series:
      - series: tillwire_webhooks_rejected_total{instance="i1",endpoint="stripe",reason="broker_unavailable"}
        values: 0+10x15
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="stripe"}
        values: 0+10x15
      - series: tillwire_webhooks_rejected_total{instance="i2",endpoint="stripe",reason="broker_unavailable"}
        values: 0x15
      - series: tillwire_webhooks_verified_total{instance="i2",endpoint="stripe"}
        values: 0+10x15
    alert_rule_test:
      - alertname: TillwireWebhooksTurnedAway
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, endpoint: stripe, reason: broker_unavailable}
            exp_annotations:
              summary: "Ingest is turning requests away at stripe: broker_unavailable."
              runbook: docs/operations/alerts.md#tillwirewebhooksturnedaway

  - name: a change of Kafka's leaders, a trickle of overload, and the senders' own faults
    interval: 1m
    input_series:
      - series: tillwire_webhooks_rejected_total{instance="i1",endpoint="stripe",reason="broker_unavailable"}
        values: 0 0 200x13
      - series: tillwire_webhooks_rejected_total{instance="i1",endpoint="stripe",reason="overloaded"}
        values: 0+1x15
      - series: tillwire_webhooks_rejected_total{instance="i1",endpoint="stripe",reason="wrong_method"}
        values: 0+500x15
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="stripe"}
        values: 0+1000x15
    alert_rule_test:
      - {alertname: TillwireWebhooksTurnedAway, eval_time: 5m, exp_alerts: []}
      - {alertname: TillwireWebhooksTurnedAway, eval_time: 9m, exp_alerts: []}
      - {alertname: TillwireWebhooksTurnedAway, eval_time: 15m, exp_alerts: []}

  - name: an event waits, as both processors see
    interval: 1m
    input_series:
      - series: tillwire_oldest_unprocessed_age_seconds{instance="p1"}
        values: 0+60x10
      - series: tillwire_oldest_unprocessed_age_seconds{instance="p2"}
        values: 0+60x10
      - series: tillwire_server_up{instance="p1",server="kafka"}
        values: 1x10
      - series: tillwire_server_up{instance="p2",server="kafka"}
        values: 1x10
    alert_rule_test:
      - {alertname: TillwireBacklogAgeing, eval_time: 6m, exp_alerts: []}
      - alertname: TillwireBacklogAgeing
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "The oldest unprocessed event has waited for over 5 minutes."
              runbook: docs/operations/alerts.md#tillwirebacklogageing

  - name: a processor that is cut off is believed only once the other is too
    interval: 1m
    input_series:
      - series: tillwire_oldest_unprocessed_age_seconds{instance="p1"}
        values: 0+60x30
      - series: tillwire_oldest_unprocessed_age_seconds{instance="p2"}
        values: 1x30
      - series: tillwire_outbox_age_seconds{instance="p1"}
        values: 0+60x30
      - series: tillwire_outbox_age_seconds{instance="p2"}
        values: 0x30
      - series: tillwire_stopped_partitions{instance="p1"}
        values: 1x30
      - series: tillwire_stopped_partitions{instance="p2"}
        values: 0x30
      - series: tillwire_catching_up{instance="p1"}
        values: 1x30
      - series: tillwire_catching_up{instance="p2"}
        values: 0x30
      - series: tillwire_quarantined_records{instance="p1"}
        values: 1x30
      - series: tillwire_quarantined_records{instance="p2"}
        values: 0x30
      - series: tillwire_oldest_review_age_seconds{instance="p1"}
        values: 90000+60x30
      - series: tillwire_oldest_review_age_seconds{instance="p2"}
        values: 0x30
      - series: tillwire_server_up{instance="p1",server="kafka"}
        values: 0x30
      - series: tillwire_server_up{instance="p1",server="postgresql"}
        values: 0x30
      - series: tillwire_server_up{instance="p2",server="kafka"}
        values: 1x20 0x9
      - series: tillwire_server_up{instance="p2",server="postgresql"}
        values: 1x30
    alert_rule_test:
      - {alertname: TillwireBacklogAgeing, eval_time: 20m, exp_alerts: []}
      - alertname: TillwireBacklogAgeing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "The oldest unprocessed event has waited for over 5 minutes."
              runbook: docs/operations/alerts.md#tillwirebacklogageing
      - {alertname: TillwireOutboxStuck, eval_time: 25m, exp_alerts: []}
      - {alertname: TillwirePartitionStopped, eval_time: 25m, exp_alerts: []}
      - {alertname: TillwireCatchUpUnfinished, eval_time: 25m, exp_alerts: []}
      - {alertname: TillwireRecordsQuarantined, eval_time: 25m, exp_alerts: []}
      - {alertname: TillwireReviewsAgeing, eval_time: 25m, exp_alerts: []}

  - name: one of two processors is slow
    interval: 1m
    input_series:
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p1",le="5"}
        values: 0+100x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p1",le="15"}
        values: 0+100x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p1",le="+Inf"}
        values: 0+100x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p2",le="5"}
        values: 0+90x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p2",le="15"}
        values: 0+100x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p2",le="+Inf"}
        values: 0+100x20
      - series: tillwire_catching_up{instance="p1"}
        values: 0x20
    alert_rule_test:
      - alertname: TillwireSlowProcessing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Over 1% of events take more than 5 seconds from receipt to state."
              runbook: docs/operations/alerts.md#tillwireslowprocessing

  - name: a slow processor has under 1% of the events
    interval: 1m
    input_series:
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p1",le="5"}
        values: 0+1000x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p1",le="15"}
        values: 0+1000x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p1",le="+Inf"}
        values: 0+1000x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p2",le="5"}
        values: 0+0x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p2",le="15"}
        values: 0+5x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p2",le="+Inf"}
        values: 0+5x20
    alert_rule_test:
      - {alertname: TillwireSlowProcessing, eval_time: 15m, exp_alerts: []}

  - name: a catch-up reads old events, and does not end
    interval: 1m
    input_series:
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p1",le="5"}
        values: 0+0x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p1",le="15"}
        values: 0+100x20
      - series: tillwire_receipt_to_state_seconds_bucket{instance="p1",le="+Inf"}
        values: 0+100x20
      - series: tillwire_catching_up{instance="p1"}
        values: 1x20
      - series: tillwire_catching_up{instance="p2"}
        values: 1x20
    alert_rule_test:
      - {alertname: TillwireSlowProcessing, eval_time: 15m, exp_alerts: []}
      - {alertname: TillwireCatchUpUnfinished, eval_time: 10m, exp_alerts: []}
      - alertname: TillwireCatchUpUnfinished
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "The database has been catching up from the topic for over 15 minutes."
              runbook: docs/operations/alerts.md#tillwirecatchupunfinished

  - name: a stopped partition counts once, and goes on after a restart
    interval: 1m
    input_series:
      - series: tillwire_stopped_partitions{instance="p1"}
        values: 0 1x8 0x5
      - series: tillwire_stopped_partitions{instance="p2"}
        values: 0 1x8 0x5
    alert_rule_test:
      - alertname: TillwirePartitionStopped
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Stopped partitions wait for an operator: 1."
              runbook: docs/operations/alerts.md#tillwirepartitionstopped
      - {alertname: TillwirePartitionStopped, eval_time: 11m, exp_alerts: []}

  - name: records are quarantined before the first scrape, and then replayed
    interval: 1m
    input_series:
      - series: tillwire_quarantined_records{instance="p1"}
        values: 3x5 0x5
      - series: tillwire_quarantined_records{instance="p2"}
        values: 3x5 0x5
    alert_rule_test:
      - alertname: TillwireRecordsQuarantined
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Records quarantined in the last 24 hours: 3."
              runbook: docs/operations/alerts.md#tillwirerecordsquarantined
      - {alertname: TillwireRecordsQuarantined, eval_time: 7m, exp_alerts: []}

  - name: a record is deferred for a moment, and then one for long
    interval: 1m
    input_series:
      - series: tillwire_deferred_records{instance="p1"}
        values: 1 0x3 1x5
    alert_rule_test:
      - {alertname: TillwireRecordsDeferred, eval_time: 3m, exp_alerts: []}
      - alertname: TillwireRecordsDeferred
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Records that wait for a row lock or keep failing: 1."
              runbook: docs/operations/alerts.md#tillwirerecordsdeferred

  - name: a message is parked, and then resent
    interval: 1m
    input_series:
      - series: tillwire_parked_messages{instance="p1"}
        values: 1x5 0x5
    alert_rule_test:
      - alertname: TillwireMessagesParked
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Messages that the broker has refused wait for an operator: 1."
              runbook: docs/operations/alerts.md#tillwiremessagesparked
      - {alertname: TillwireMessagesParked, eval_time: 7m, exp_alerts: []}

  - name: the outbox is busy, and then stuck
    interval: 1m
    input_series:
      - series: tillwire_outbox_age_seconds{instance="p1"}
        values: 70x9 130+60x5
      - series: tillwire_outbox_age_seconds{instance="p2"}
        values: 70x9 130+60x5
    alert_rule_test:
      - {alertname: TillwireOutboxStuck, eval_time: 9m, exp_alerts: []}
      - alertname: TillwireOutboxStuck
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "A message has waited in the outbox for over 2 minutes."
              runbook: docs/operations/alerts.md#tillwireoutboxstuck

  - name: a review turns a day old
    interval: 1m
    input_series:
      - series: tillwire_oldest_review_age_seconds{instance="p1"}
        values: 85200+60x40
      - series: tillwire_oldest_review_age_seconds{instance="p2"}
        values: 85200+60x40
    alert_rule_test:
      - {alertname: TillwireReviewsAgeing, eval_time: 19m, exp_alerts: []}
      - alertname: TillwireReviewsAgeing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "A review has been open for over a day."
              runbook: docs/operations/alerts.md#tillwirereviewsageing

  - name: payments wait seconds for their orders, then some find none, and then they are attached
    interval: 1m
    input_series:
      - series: tillwire_unattached_payments{instance="p1"}
        values: 2x29 3x29 0x10
      - series: tillwire_oldest_unattached_age_seconds{instance="p1"}
        values: 4x29 0+60x29 0x10
    alert_rule_test:
      - {alertname: TillwirePaymentsUnattached, eval_time: 29m, exp_alerts: []}
      - {alertname: TillwirePaymentsUnattached, eval_time: 44m, exp_alerts: []}
      - alertname: TillwirePaymentsUnattached
        eval_time: 48m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Payments that hold money for no order: 3."
              runbook: docs/operations/alerts.md#tillwirepaymentsunattached
      - {alertname: TillwirePaymentsUnattached, eval_time: 62m, exp_alerts: []}

  - name: a catch-up has yet to read the events that name the orders
    interval: 1m
    input_series:
      - series: tillwire_unattached_payments{instance="p1"}
        values: 500x30
      - series: tillwire_oldest_unattached_age_seconds{instance="p1"}
        values: 0+60x30
      - series: tillwire_catching_up{instance="p1"}
        values: 1x30
    alert_rule_test:
      - {alertname: TillwirePaymentsUnattached, eval_time: 30m, exp_alerts: []}

  - name: every sweep fails, also after the lease has moved
    interval: 5m
    input_series:
      - series: tillwire_reconcile_failures_total{instance="p1",task="sweep"}
        values: 0+1x4 4x5
      - series: tillwire_reconcile_failures_total{instance="p2",task="sweep"}
        values: 0x4 1+1x5
    alert_rule_test:
      - alertname: TillwireReconcilerFailing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, task: sweep}
            exp_annotations:
              summary: "The reconciler's task sweep keeps failing."
              runbook: docs/operations/alerts.md#tillwirereconcilerfailing

  - name: a short outage fails many lookups
    interval: 1m
    input_series:
      - series: tillwire_reconcile_failures_total{instance="p1",task="lookups"}
        values: 0 240x45
    alert_rule_test:
      - {alertname: TillwireReconcilerFailing, eval_time: 10m, exp_alerts: []}
      - {alertname: TillwireReconcilerFailing, eval_time: 35m, exp_alerts: []}

  - name: the runner falls behind
    interval: 1m
    input_series:
      - series: tillwire_reconcile_lag_seconds{instance="p1",task="sweep"}
        values: 0+60x45
      - series: tillwire_reconcile_lag_seconds{instance="p1",task="lookups"}
        values: 0+60x14 0x30
      - series: tillwire_reconcile_lag_seconds{instance="p2",task="sweep"}
        values: 0x45
      - series: tillwire_reconcile_interval_seconds{instance="p1"}
        values: 300x45
      - series: tillwire_reconcile_interval_seconds{instance="p2"}
        values: 300x45
    alert_rule_test:
      - alertname: TillwireReconcilerBehind
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, task: lookups}
            exp_annotations:
              summary: "The reconciler's task lookups has fallen behind."
              runbook: docs/operations/alerts.md#tillwirereconcilerbehind
      - {alertname: TillwireReconcilerBehind, eval_time: 25m, exp_alerts: []}
      - alertname: TillwireReconcilerBehind
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, task: sweep}
            exp_annotations:
              summary: "The reconciler's task sweep has fallen behind."
              runbook: docs/operations/alerts.md#tillwirereconcilerbehind

  - name: an answer is skipped
    interval: 1m
    input_series:
      - series: tillwire_reconcile_unreadable_total{instance="p1",endpoint="mollie"}
        values: 0x10 1x80
    alert_rule_test:
      - {alertname: TillwireReconcilerSkipped, eval_time: 9m, exp_alerts: []}
      - alertname: TillwireReconcilerSkipped
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: mollie}
            exp_annotations:
              summary: "The reconciler skipped an answer of mollie that it cannot read."
              runbook: docs/operations/alerts.md#tillwirereconcilerskipped
      - {alertname: TillwireReconcilerSkipped, eval_time: 80m, exp_alerts: []}

  - name: a long interval allows a long lag
    interval: 1m
    input_series:
      - series: tillwire_reconcile_lag_seconds{instance="p1",task="sweep"}
        values: 60+60x60
      - series: tillwire_reconcile_interval_seconds{instance="p1"}
        values: 3600x60
    alert_rule_test:
      - {alertname: TillwireReconcilerBehind, eval_time: 60m, exp_alerts: []}

  - name: the lease moves, and later nobody holds it
    interval: 1m
    input_series:
      - series: tillwire_reconcile_runner{instance="p1"}
        values: 1 1 0x33
      - series: tillwire_reconcile_runner{instance="p2"}
        values: 0 0 0 1x16 0x15
    alert_rule_test:
      - {alertname: TillwireReconcilerAbsent, eval_time: 15m, exp_alerts: []}
      - alertname: TillwireReconcilerAbsent
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "No processor runs the reconciler."
              runbook: docs/operations/alerts.md#tillwirereconcilerabsent
