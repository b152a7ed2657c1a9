apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-webhook
  namespace: {{ .Release.Namespace }}
  labels: {{- include "glassgate.selector" "webhook" | nindent 4 }}
data:
  settings.yaml: |
    {{- include "glassgate.settings" . | nindent 4 }}
