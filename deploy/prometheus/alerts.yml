groups:
  - name: toolyard
    rules:
      - alert: ToolyardNoGateway
        expr: absent(toolyard_store_up)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No gateway is being scraped."

      - alert: ToolyardStoreDown
        expr: toolyard_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot use its store, and refuses most requests."

      - alert: ToolyardStoreFilling
        expr: max(toolyard_store_used_ratio) > 0.6
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The store is over 60% full. At 70%, new jobs are refused."

      - alert: ToolyardAuditStorageDown
        expr: toolyard_audit_storage_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot write the audit log. Events pile up in the store meanwhile."

      - alert: ToolyardAuditEventsDropped
        expr: increase(toolyard_audit_dropped_total[15m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has dropped audit events, because its store was down for too long."

      - alert: ToolyardNoWorkers
        expr: max by (pool) (toolyard_workers) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The pool {{ $labels.pool }} has servers, and no worker to run them."

      - alert: ToolyardServerDown
        expr: sum by (server) (toolyard_server_state{state=~"down|skipped|invalid"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Server {{ $labels.server }} cannot be used. "toolyard mcp list" says why.'

      - alert: ToolyardCallsFailing
        expr: >-
          sum by (server) (rate(toolyard_calls_total{outcome=~"timeout|unavailable|outcome_unknown|interrupted|overloaded"}[5m]))
          / sum by (server) (rate(toolyard_calls_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over a tenth of the calls to {{ $labels.server }} get no answer from it."

      - alert: ToolyardQueueSlow
        expr: >-
          histogram_quantile(0.95, sum by (server, le) (rate(toolyard_queue_wait_seconds_bucket[5m]))) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Calls to {{ $labels.server }} wait over 5 s. Add workers, or raise its max_concurrency."

      - alert: ToolyardRefreshesFailing
        expr: sum(increase(toolyard_oauth_refreshes_total{outcome="failed"}[15m])) > 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Sign-ins to servers cannot be refreshed."

      - alert: ToolyardGuardianFailing
        expr: sum(increase(toolyard_guardian_verdicts_total{verdict="none"}[15m])) > 3
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The guardian gives no verdicts, so what it should review is refused."

      - alert: ToolyardApprovalsExpiring
        expr: sum(increase(toolyard_approvals_total{status="expired"}[1h])) > 3
        for: 5m
        labels: { severity: info }
        annotations:
          summary: "Approvals expire with nobody deciding them."
