# promtool test rules deploy/prometheus/*_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: one destination falls behind and recovers, while a processor that is cut off keeps its old age
    interval: 1m
    input_series:
      - series: tillwire_oldest_undelivered_age_seconds{instance="p1",destination="warehouse"}
        values: 0+60x20 0x20
      - series: tillwire_oldest_undelivered_age_seconds{instance="p2",destination="warehouse"}
        values: 0+60x41
      - series: tillwire_oldest_undelivered_age_seconds{instance="p1",destination="mail"}
        values: 2x41
      - series: tillwire_server_up{instance="p1",server="kafka"}
        values: 1x41
      - series: tillwire_server_up{instance="p1",server="postgresql"}
        values: 1x41
      - series: tillwire_server_up{instance="p2",server="kafka"}
        values: 1x41
      - series: tillwire_server_up{instance="p2",server="postgresql"}
        values: 1x9 0x31
    alert_rule_test:
      - {alertname: TillwireDeliveryBehind, eval_time: 14m, exp_alerts: []}
      - alertname: TillwireDeliveryBehind
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: critical, destination: warehouse}
            exp_annotations:
              summary: "An event has waited over 15 minutes for warehouse."
              runbook: docs/operations/alerts.md#tillwiredeliverybehind
      - {alertname: TillwireDeliveryBehind, eval_time: 30m, exp_alerts: []}

  - name: a gap, until it is acknowledged
    interval: 1m
    input_series:
      - series: tillwire_delivery_gap{instance="p1",destination="warehouse"}
        values: 0 1x4 0x4
    alert_rule_test:
      - alertname: TillwireDeliveryGap
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, destination: warehouse}
            exp_annotations:
              summary: "The status topic has lost events that warehouse may not have got."
              runbook: docs/operations/alerts.md#tillwiredeliverygap
      - {alertname: TillwireDeliveryGap, eval_time: 8m, exp_alerts: []}
