{{- $monitoring := .Values.monitoring }}
{{- $labels := merge (dict "app.kubernetes.io/name" "glassgate") (default dict $monitoring.labels) }}
{{- if $monitoring.serviceMonitor }}
apiVersion: v1
kind: Service
metadata:
  name: glassgate-controller
  namespace: {{ .Release.Namespace }}
  labels: {{- include "glassgate.selector" "controller" | nindent 4 }}
spec:
  selector: {{- include "glassgate.selector" "controller" | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
{{- /* Each Service's name becomes the label job. */}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: glassgate
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: glassgate}
  endpoints:
    - {port: metrics, interval: 30s}
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: glassgate
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "NAMESPACE" .Release.Namespace | replace "RUNBOOKS" $monitoring.runbookURL | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-dashboard
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (deepCopy $labels) (dict "grafana_dashboard" "1") | toJson }}
data:
  glassgate.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
