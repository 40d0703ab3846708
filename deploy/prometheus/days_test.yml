# The rules that compare with earlier days, at a coarser step. An hour is 12 samples, and a day 288.
rule_files: [rules.yml]
evaluation_interval: 15m

tests:
  - name: a busy endpoint stops on its second day, and another loses one of its ingests
    interval: 5m
    input_series:
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="stripe"}
        values: 0+1x320 320x40
      - series: tillwire_webhooks_verified_total{instance="i2",endpoint="stripe"}
        values: 0+1x320 320x40
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="hmac"}
        values: 0+5x320 1600x40
      - series: tillwire_webhooks_verified_total{instance="i2",endpoint="hmac"}
        values: 0+5x360
    alert_rule_test:
      - {alertname: TillwireEndpointSilent, eval_time: 27h, exp_alerts: []}
      - alertname: TillwireEndpointSilent
        eval_time: 29h
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: stripe}
            exp_annotations:
              summary: "stripe has gone silent."
              runbook: docs/operations/alerts.md#tillwireendpointsilent

  - name: every night is quiet
    interval: 5m
    input_series:
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="stripe"}
        values: 0+5x191 955x95 960+5x191 1915x95
    alert_rule_test:
      - {alertname: TillwireEndpointSilent, eval_time: 20h, exp_alerts: []}
      - {alertname: TillwireEndpointSilent, eval_time: 44h, exp_alerts: []}

  - name: every weekend is quiet, but then so is a Monday
    interval: 5m
    input_series:
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="stripe"}
        values: 0+5x1439 7195x575 7200+5x1439 14395x700
    alert_rule_test:
      - {alertname: TillwireEndpointSilent, eval_time: 12d12h, exp_alerts: []}
      - {alertname: TillwireEndpointSilent, eval_time: 13d12h, exp_alerts: []}
      - alertname: TillwireEndpointSilent
        eval_time: 14d2h
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: stripe}
            exp_annotations:
              summary: "stripe has gone silent."
              runbook: docs/operations/alerts.md#tillwireendpointsilent

  - name: an endpoint with few events stops for a day
    interval: 5m
    input_series:
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="stripe"}
        values: 0+0.1x576 57.6x320
    alert_rule_test:
      - {alertname: TillwireEndpointSilent, eval_time: 2d6h, exp_alerts: []}
      - alertname: TillwireEndpointSilent
        eval_time: 3d1h
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: stripe}
            exp_annotations:
              summary: "stripe has gone silent."
              runbook: docs/operations/alerts.md#tillwireendpointsilent

  - name: an endpoint is taken out of the config, and another was never used
    interval: 5m
    input_series:
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="stripe"}
        values: 0+5x300 1500x3 stale
      - series: tillwire_webhooks_verified_total{instance="i1",endpoint="hmac"}
        values: 0x330
    alert_rule_test:
      - {alertname: TillwireEndpointSilent, eval_time: 26h, exp_alerts: []}
      - {alertname: TillwireEndpointSilent, eval_time: 26h15m, exp_alerts: []}

  - name: duplicates rise from few to half, at two processors
    interval: 5m
    input_series:
      - series: tillwire_events_applied_total{instance="p1",endpoint="stripe",type="paid"}
        values: 0+20x330
      - series: tillwire_events_stale_total{instance="p1",endpoint="stripe"}
        values: 0x330
      - series: tillwire_events_duplicate_total{instance="p1",endpoint="stripe"}
        values: 0+1x300 320+20x29
      - series: tillwire_events_applied_total{instance="p2",endpoint="stripe",type="paid"}
        values: 0+20x330
      - series: tillwire_events_stale_total{instance="p2",endpoint="stripe"}
        values: 0x330
      - series: tillwire_events_duplicate_total{instance="p2",endpoint="stripe"}
        values: 0+1x300 320+20x29
    alert_rule_test:
      - {alertname: TillwireDuplicatesRising, eval_time: 25h, exp_alerts: []}
      - alertname: TillwireDuplicatesRising
        eval_time: 26h
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: stripe}
            exp_annotations:
              summary: "The share of duplicates at stripe has risen to 50%."
              runbook: docs/operations/alerts.md#tillwireduplicatesrising

  - name: two endpoints have always had the same events, and a quiet one gets a few twice
    interval: 5m
    input_series:
      - series: tillwire_events_applied_total{instance="p1",endpoint="stripe",type="paid"}
        values: 0+20x330
      - series: tillwire_events_stale_total{instance="p1",endpoint="stripe"}
        values: 0x330
      - series: tillwire_events_duplicate_total{instance="p1",endpoint="stripe"}
        values: 0+20x330
      - series: tillwire_events_applied_total{instance="p1",endpoint="hmac",type="paid"}
        values: 0+1x330
      - series: tillwire_events_stale_total{instance="p1",endpoint="hmac"}
        values: 0x330
      - series: tillwire_events_duplicate_total{instance="p1",endpoint="hmac"}
        values: 0x300 1+1x29
    alert_rule_test:
      - {alertname: TillwireDuplicatesRising, eval_time: 26h, exp_alerts: []}
