# For `promtool test rules`, which scripts/lint runs.
rule_files: [../packaging/alerts.yml]
tests:
  - name: Only the loss of the last replica pages
    interval: 1m
    input_series:
      - { series: 'oncepay_database_up{instance="a"}', values: 1 1 stale }
      - { series: 'oncepay_database_up{instance="b"}', values: 1 1 1 1 1 1 stale }
    alert_rule_test:
      - { eval_time: 5m, alertname: OncepayDown }
      - eval_time: 8m
        alertname: OncepayDown
        exp_alerts:
          - { exp_labels: { severity: page }, exp_annotations: { summary: No replica is running. } }
  - name: An endpoint that stays behind is a ticket, and one that catches up is not
    interval: 5m
    input_series:
      - { series: 'oncepay_webhook_lag_seconds{instance="a"}', values: 0 1000 1000 0 1000+300x9 }
    alert_rule_test:
      - { eval_time: 25m, alertname: OncepayWebhookBehind }
      - eval_time: 40m
        alertname: OncepayWebhookBehind
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations: { summary: A webhook endpoint is more than 15 minutes behind. }
  - name: A replica that cannot write pages after a minute
    interval: 1m
    input_series:
      - { series: 'oncepay_database_up{instance="a"}', values: 1 0 0 0 }
    alert_rule_test:
      - { eval_time: 1m, alertname: OncepayDatabaseDown }
      - eval_time: 3m
        alertname: OncepayDatabaseDown
        exp_alerts:
          - exp_labels: { severity: page, instance: a }
            exp_annotations: { summary: A replica cannot write to PostgreSQL. }
  - name: A key that stays refused pages, and one that is replaced in time does not
    interval: 1m
    input_series:
      - { series: 'oncepay_processor_key_unproven{instance="a"}', values: 0 1 0 1 1 1 1 }
    alert_rule_test:
      - { eval_time: 4m, alertname: OncepayProcessorKey }
      - eval_time: 6m
        alertname: OncepayProcessorKey
        exp_alerts:
          - exp_labels: { severity: page, instance: a }
            exp_annotations: { summary: "A replica's processor key is refused, or is not known to be its account's." }
  - name: A discrepancy pages until it is closed
    interval: 10m
    input_series:
      - { series: 'oncepay_open_discrepancies{instance="a"}', values: 0 1 0 }
    alert_rule_test:
      - eval_time: 11m
        alertname: OncepayDiscrepancy
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations: { summary: The processor's statement differs from ours. }
      - { eval_time: 21m, alertname: OncepayDiscrepancy }
  - name: A reconciliation that stays behind is a ticket
    interval: 5m
    input_series:
      - { series: 'oncepay_reconciliation_lag_seconds{instance="a"}', values: 0 4000+300x9 }
    alert_rule_test:
      - { eval_time: 10m, alertname: OncepayReconciliationBehind }
      - eval_time: 25m
        alertname: OncepayReconciliationBehind
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations: { summary: The processor's statement is not being compared with ours. }
  - name: An account that stays down is one ticket, however many replicas see it
    interval: 1m
    input_series:
      - { series: 'oncepay_processor_down{instance="a", account="nl"}', values: 0 1x9 }
      - { series: 'oncepay_processor_down{instance="b", account="nl"}', values: 0 1x9 }
      - { series: 'oncepay_processor_down{instance="a", account="us"}', values: 0x10 }
    alert_rule_test:
      - { eval_time: 3m, alertname: OncepayAccountDown }
      - eval_time: 8m
        alertname: OncepayAccountDown
        exp_alerts:
          - exp_labels: { severity: ticket, account: nl }
            exp_annotations: { summary: An account's processor does not answer. }
  - name: A sync that stays behind is a ticket
    interval: 5m
    input_series:
      - { series: 'oncepay_processor_sync_lag_seconds{instance="a"}', values: 0 4000+300x9 }
    alert_rule_test:
      - { eval_time: 10m, alertname: OncepayProcessorUnheard }
      - eval_time: 25m
        alertname: OncepayProcessorUnheard
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations: { summary: Changes at the processor are not being learned. }
