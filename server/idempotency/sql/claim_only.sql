WITH {{idempotency/claim}}
{{idempotency/claim_result}}
