# For promtool. Each case lists every alert that fires, so it also shows that the others do not.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: all is well
    interval: 1m
    input_series:
      - &up {series: 'up{job="glassgate-webhook", namespace="glassgate-system", pod="a"}', values: 1x90}
      - &leading {series: 'glassgate_debts_overdue{namespace="glassgate-system"}', values: '0x90'}
      - {series: 'up{job="glassgate-webhook", namespace="glassgate-system", pod="b"}', values: '0x90'}
      - {series: 'glassgate_webhook_certificate_expiry_timestamp_seconds', values: 2592000x90}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="enforce.glassgate.dev"}', values: 7x90}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="other.example.com"}', values: 0+1x90}
      - {series: 'glassgate_webhook_decisions_total{decision="denied"}', values: 0+5x90}
      - {series: 'glassgate_webhook_queued_records', values: 0x80 3 3 0x8}
      - {series: 'glassgate_notifications_total{result="failed"}', values: 0+1x90}
      - {series: 'glassgate_notifications_total{result="sent"}', values: 0+1x90}
    promql_expr_test:
      - {expr: &firing 'ALERTS{alertstate="firing"}', eval_time: 83m, exp_samples: []}
      - {expr: *firing, eval_time: 5m, exp_samples: []}
  - name: the webhook goes down
    interval: 1m
    input_series:
      - *leading
      - {series: 'up{job="glassgate-webhook", namespace="glassgate-system", pod="a"}', values: 1x10 0x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - {expr: *firing, eval_time: 17m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateWebhookDown", alertstate="firing", severity="critical", namespace="glassgate-system"}'}]}
  - name: the webhook's Pods are gone
    interval: 1m
    input_series:
      - *leading
      - {series: 'up{job="glassgate-webhook", namespace="glassgate-system", pod="a"}', values: 1x10 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 17m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateWebhookDown", alertstate="firing", severity="critical", namespace="glassgate-system"}'}]}
  - name: the first call fails open
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'apiserver_admission_webhook_fail_open_count{name="enforce.glassgate.dev"}', values: _x20 1x70}
    promql_expr_test:
      - {expr: *firing, eval_time: 19m, exp_samples: []}
      - {expr: *firing, eval_time: 22m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateFailingOpen", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
      - {expr: *firing, eval_time: 40m, exp_samples: []}
  - name: a later call fails open
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'apiserver_admission_webhook_fail_open_count{name="hold.glassgate.dev"}', values: 1x30 2x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 29m, exp_samples: []}
      - {expr: *firing, eval_time: 33m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateFailingOpen", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
  - name: the webhook cannot read emergencies
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_webhook_decisions_total{decision="failed-open"}', values: 0x10 1x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 13m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateFailingOpen", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
  - name: the webhook cannot look for a hold
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_webhook_holds_total{result="failed"}', values: 0x10 1x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 13m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateFailingOpen", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
  - name: the guard runs out of time
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_guard_requests_total{decision="failed-open"}', values: 0x10 1x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 13m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateFailingOpen", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
  - name: the API server refuses people
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'apiserver_admission_webhook_rejection_count{name="enforce.glassgate.dev", error_type="calling_webhook_error"}', values: _x10 1+1x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 13m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateFailingClosed", alertstate="firing", severity="critical", namespace="glassgate-system"}'}]}
  - name: the webhook refuses people
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_webhook_decisions_total{decision="failed-closed"}', values: 0x10 1x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 13m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateFailingClosed", alertstate="firing", severity="critical", namespace="glassgate-system"}'}]}
  - name: a record waits
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_webhook_queued_records', values: 0x10 1x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 13m, exp_samples: []}
      - {expr: *firing, eval_time: 17m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateRecordNotStored", alertstate="firing", severity="critical", namespace="glassgate-system"}'}]}
  - name: a record is dropped
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_webhook_records_total{result="dropped"}', values: 0x10 1x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateRecordNotStored", alertstate="firing", severity="critical", namespace="glassgate-system"}'}]}
  - name: one replica serves an old certificate
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_webhook_certificate_expiry_timestamp_seconds{pod="a"}', values: 864000x90}
      - {series: 'glassgate_webhook_certificate_expiry_timestamp_seconds{pod="b"}', values: 7776000x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - {expr: *firing, eval_time: 16m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateCertificateExpiring", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
  - name: the controller goes down
    interval: 1m
    input_series:
      - *up
      - {series: 'glassgate_debts_overdue{namespace="glassgate-system"}', values: 0x10 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}
      - {expr: *firing, eval_time: 27m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateControllerDown", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
  - name: a debt is overdue until it is paid
    interval: 1m
    input_series:
      - *up
      - {series: 'glassgate_debts_overdue{namespace="glassgate-system"}', values: 0x10 1x10 0x70}
    promql_expr_test:
      - {expr: *firing, eval_time: 12m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateDebtOverdue", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
      - {expr: *firing, eval_time: 25m, exp_samples: []}
  - name: a fix is lost
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_debts_lost', values: 0x10 1x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 12m, exp_samples: []}
      - {expr: *firing, eval_time: 14m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateFixLost", alertstate="firing", severity="critical", namespace="glassgate-system"}'}]}
  - name: a write-back stalls
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_debts_stalled', values: 0x10 1x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}
      - {expr: *firing, eval_time: 27m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateWriteBackStalled", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
  - name: Argo CD does not answer
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_debts_git_unreachable', values: 0x10 2x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}
      - {expr: *firing, eval_time: 27m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateGitUnreachable", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
  - name: no notification gets through
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_notifications_total{result="failed"}', values: 0+1x90}
      - {series: 'glassgate_notifications_total{result="sent"}', values: 3x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - {expr: *firing, eval_time: 20m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateNotificationsFailing", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
  - name: callers stay unchecked, and the log grows
    interval: 1m
    input_series:
      - *up
      - *leading
      - {series: 'glassgate_webhook_callers_checked', values: 0x5 1x20 0x65}
      - {series: 'glassgate_log_bytes', values: 1000000x50 300000000x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 35m, exp_samples: []}
      - {expr: *firing, eval_time: 45m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateCallersUnchecked", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
      - {expr: 'ALERTS{alertname="GlassgateLogLarge"}', eval_time: 70m, exp_samples: [{value: 1, labels: 'ALERTS{alertname="GlassgateLogLarge", alertstate="firing", severity="warning", namespace="glassgate-system"}'}]}
