rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - { series: 'toolyard_store_up{instance="a"}', values: 1+0x30 }
      - { series: 'toolyard_workers{pool="default"}', values: 2+0x30 }
      - { series: 'toolyard_workers{pool="files"}', values: 1+0x5 0+0x24 }
      - { series: 'toolyard_server_state{server="well",state="ready"}', values: 1+0x30 }
      - { series: 'toolyard_calls_total{server="well",outcome="tool_error"}', values: 0+60x30 }
      - { series: 'toolyard_calls_total{server="slow",outcome="ok"}', values: 0+40x30 }
      - { series: 'toolyard_calls_total{server="slow",outcome="timeout"}', values: 0+20x30 }
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - labels: ALERTS{alertname="ToolyardNoWorkers",alertstate="firing",pool="files",severity="critical"}
            value: 1
          - labels: ALERTS{alertname="ToolyardCallsFailing",alertstate="firing",server="slow",severity="warning"}
            value: 1

  - interval: 1m
    input_series:
      - { series: 'toolyard_store_up{instance="a"}', values: 1+0x30 }
      - { series: 'toolyard_audit_storage_up{instance="a"}', values: 1+0x5 0+0x24 }
      - { series: 'toolyard_audit_storage_up{instance="b"}', values: 1+0x18 0+0x11 }
      - { series: 'toolyard_audit_dropped_total{instance="a"}', values: 0+0x30 }
      - { series: 'toolyard_audit_dropped_total{instance="b"}', values: 0+0x15 7+0x14 }
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - labels: ALERTS{alertname="ToolyardAuditStorageDown",alertstate="firing",instance="a",severity="warning"}
            value: 1
          - labels: ALERTS{alertname="ToolyardAuditEventsDropped",alertstate="firing",instance="b",severity="critical"}
            value: 1

  - interval: 1m
    input_series:
      - { series: 'toolyard_store_up{instance="a"}', values: 1+0x30 }
      - { series: 'toolyard_store_used_ratio{instance="a"}', values: 0.5+0.01x30 }
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 12m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - labels: ALERTS{alertname="ToolyardStoreFilling",alertstate="firing",severity="warning"}
            value: 1
