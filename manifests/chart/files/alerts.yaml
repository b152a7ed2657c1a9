# The chart fills in the two words in capitals. Each alert has a section in docs/runbooks.md.
groups:
  - name: glassgate
    rules:
      - alert: GlassgateWebhookDown
        expr: absent(up{job="glassgate-webhook", namespace="NAMESPACE"} == 1)
        for: 5m
        labels: {severity: critical, namespace: "NAMESPACE"}
        annotations:
          summary: No replica of glassgate's webhook answers, so edits go unrecorded and no fix is held.
          runbook_url: RUNBOOKS#glassgatewebhookdown

      # The API server counts the calls that never reached the webhook. Its series
      # appears with the first one, which increase() alone would miss. To a new
      # Prometheus every series has just appeared, hence the test for an old up.
      - alert: GlassgateFailingOpen
        expr: >-
          sum(increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]glassgate[.]dev"}[15m])) > 0
          or sum(
            apiserver_admission_webhook_fail_open_count{name=~".+[.]glassgate[.]dev"}
            unless last_over_time(apiserver_admission_webhook_fail_open_count{name=~".+[.]glassgate[.]dev"}[1h] offset 15m)
          ) > 0 and on () up offset 15m
          or sum(increase(glassgate_webhook_decisions_total{decision="failed-open"}[15m])) > 0
          or sum(increase(glassgate_webhook_holds_total{result="failed"}[15m])) > 0
          or sum(increase(glassgate_guard_requests_total{decision="failed-open"}[15m])) > 0
        labels: {severity: warning, namespace: "NAMESPACE"}
        annotations:
          summary: Writes have passed without glassgate's check in the last 15 minutes.
          runbook_url: RUNBOOKS#glassgatefailingopen

      - alert: GlassgateFailingClosed
        expr: >-
          sum(increase(apiserver_admission_webhook_rejection_count{name=~".+[.]glassgate[.]dev", error_type="calling_webhook_error"}[15m])) > 0
          or sum(increase(glassgate_webhook_decisions_total{decision="failed-closed"}[15m])) > 0
        labels: {severity: critical, namespace: "NAMESPACE"}
        annotations:
          summary: glassgate has refused writes because it could not check them.
          runbook_url: RUNBOOKS#glassgatefailingclosed

      - alert: GlassgateRecordNotStored
        expr: >-
          sum(increase(glassgate_webhook_records_total{result="dropped"}[1h])) > 0
          or sum(min_over_time(glassgate_webhook_queued_records[5m])) > 0
        labels: {severity: critical, namespace: "NAMESPACE"}
        annotations:
          summary: The record of an emergency change is not stored, so it is neither held nor owed.
          runbook_url: RUNBOOKS#glassgaterecordnotstored

      - alert: GlassgateCallersUnchecked
        expr: min(glassgate_webhook_callers_checked) == 0
        for: 15m
        labels: {severity: warning, namespace: "NAMESPACE"}
        annotations:
          summary: glassgate's webhook trusts every caller, so any Pod that reaches it can forge a record.
          runbook_url: RUNBOOKS#glassgatecallersunchecked

      # etcd's default quota is 2 GiB.
      - alert: GlassgateLogLarge
        expr: max(glassgate_log_bytes) > 256 * 1024 * 1024
        for: 15m
        labels: {severity: warning, namespace: "NAMESPACE"}
        annotations:
          summary: The records of emergency changes take more than 256 MiB of etcd.
          runbook_url: RUNBOOKS#glassgateloglarge

      - alert: GlassgateCertificateExpiring
        expr: >-
          min(glassgate_webhook_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 15m
        labels: {severity: warning, namespace: "NAMESPACE"}
        annotations:
          summary: The certificate of glassgate's webhook has less than 14 days left.
          runbook_url: RUNBOOKS#glassgatecertificateexpiring

      # Only the leader reports debts, and only if it can count them.
      - alert: GlassgateControllerDown
        expr: absent(glassgate_debts_overdue{namespace="NAMESPACE"})
        for: 15m
        labels: {severity: warning, namespace: "NAMESPACE"}
        annotations:
          summary: glassgate's controller does not run, so no debt is made, written back or settled.
          runbook_url: RUNBOOKS#glassgatecontrollerdown

      - alert: GlassgateDebtOverdue
        expr: max(glassgate_debts_overdue) > 0
        labels: {severity: warning, namespace: "NAMESPACE"}
        annotations:
          summary: "Emergency changes are past their deadline and not in Git, so the gate blocks their Applications. Debts: {{ $value }}."
          runbook_url: RUNBOOKS#glassgatedebtoverdue

      - alert: GlassgateFixLost
        expr: max(glassgate_debts_lost) > 0
        for: 2m
        labels: {severity: critical, namespace: "NAMESPACE"}
        annotations:
          summary: "An emergency fix is no longer live. Debts: {{ $value }}."
          runbook_url: RUNBOOKS#glassgatefixlost

      - alert: GlassgateWriteBackStalled
        expr: max(glassgate_debts_stalled) > 0
        for: 15m
        labels: {severity: warning, namespace: "NAMESPACE"}
        annotations:
          summary: "No pull request could be written for an emergency change. Debts: {{ $value }}."
          runbook_url: RUNBOOKS#glassgatewritebackstalled

      - alert: GlassgateGitUnreachable
        expr: max(glassgate_debts_git_unreachable) > 0
        for: 15m
        labels: {severity: warning, namespace: "NAMESPACE"}
        annotations:
          summary: "Argo CD does not tell glassgate what Git has, so paid debts stay open. Debts: {{ $value }}."
          runbook_url: RUNBOOKS#glassgategitunreachable

      - alert: GlassgateNotificationsFailing
        expr: >-
          sum(increase(glassgate_notifications_total{result="failed"}[30m])) > 0
          unless sum(increase(glassgate_notifications_total{result="sent"}[30m])) > 0
        for: 15m
        labels: {severity: warning, namespace: "NAMESPACE"}
        annotations:
          summary: glassgate cannot post its notifications.
          runbook_url: RUNBOOKS#glassgatenotificationsfailing
