{{- with (.Values.callers).networkPolicy }}
{{- if .enabled }}
{{- if not .from }}
{{- fail "callers.networkPolicy.enabled needs callers.networkPolicy.from: where the API server's calls come from (docs/reference/security.md)" }}
{{- end }}
{{- if or $.Values.webhook.hostNetwork (and $.Values.guard.enabled $.Values.guard.hostNetwork) }}
{{- fail "callers.networkPolicy does nothing with webhook.hostNetwork or guard.hostNetwork" }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: glassgate
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "glassgate.selector" "webhook" | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: glassgate}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [webhook, guard]}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson .from }}
      ports: [{port: https, protocol: TCP}]
    - ports: [{port: health, protocol: TCP}, {port: metrics, protocol: TCP}]
{{- end }}
{{- end }}
