# Example Prometheus rules. docs/operations.md says what to do about each.
groups:
  - name: oncepay
    rules:
      - alert: OncepayDown
        # With no replica to scrape, none of the other rules has anything to go on.
        expr: absent(oncepay_database_up)
        for: 1m
        labels: { severity: page }
        annotations: { summary: No replica is running. }
      - alert: OncepayDatabaseDown
        expr: oncepay_database_up == 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: A replica cannot write to PostgreSQL. }
      - alert: OncepayOutcomeUnknown
        expr: max(oncepay_oldest_owed_work_seconds) > 600
        labels: { severity: page }
        annotations: { summary: A processor's answer has been unknown for ten minutes. }
      - alert: OncepayProcessorKey
        expr: oncepay_processor_key_unproven == 1
        for: 2m
        labels: { severity: page }
        annotations: { summary: "A replica's processor key is refused, or is not known to be its account's." }
      - alert: OncepayAccountDown
        expr: max by (account) (oncepay_processor_down) == 1
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: An account's processor does not answer. }
      - alert: OncepayDiscrepancy
        expr: max(oncepay_open_discrepancies) > 0
        labels: { severity: page }
        annotations: { summary: The processor's statement differs from ours. }
      - alert: OncepayProcessorUnheard
        expr: max(oncepay_processor_sync_lag_seconds) > 3600 or max(oncepay_unreadable_payments) > 0
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: Changes at the processor are not being learned. }
      - alert: OncepayReconciliationBehind
        expr: max(oncepay_reconciliation_lag_seconds) > 3600
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: The processor's statement is not being compared with ours. }
      - alert: OncepayErrors
        expr: >-
          sum(rate(oncepay_calls_total{code=~"INTERNAL|UNAVAILABLE"}[5m]))
          / sum(rate(oncepay_calls_total[5m])) > 0.01
        for: 5m
        labels: { severity: page }
        annotations: { summary: More than 1% of calls end with an unknown outcome. }
      - alert: OncepayShedding
        expr: sum(rate(oncepay_calls_total{code="RESOURCE_EXHAUSTED"}[5m])) > 1
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: Calls are being refused for lack of room. }
      - alert: OncepayKeysReused
        expr: sum(rate(oncepay_mutations_total{outcome="reused"}[15m])) > 0.1
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: A caller sends different requests under one key. }
      - alert: OncepayWebhookBehind
        expr: max(oncepay_webhook_lag_seconds) > 900
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: A webhook endpoint is more than 15 minutes behind. }
      - alert: OncepaySweeperBehind
        expr: min(oncepay_sweeper_lag_seconds) > 3600
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: Expired keys are piling up. }
