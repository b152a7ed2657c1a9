{{- $duration := include "glassgate.seconds" .Values.emergency.duration | int }}
{{- $longest := include "glassgate.seconds" .Values.emergency.maxDuration | int }}
{{- if gt $longest 86400 }}
{{- fail "emergency.maxDuration can be at most 24h" }}
{{- else if or (lt $duration 1) (gt $duration $longest) }}
{{- fail (printf "emergency.duration must be from 1s to emergency.maxDuration, which is %s" .Values.emergency.maxDuration) }}
{{- end }}
# This grants only the right to read itself. It tells the plugin the limits, also for someone with no right outside their namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-limits
  labels:
    app.kubernetes.io/name: glassgate
  annotations:
    glassgate.dev/duration: {{ .Values.emergency.duration }}
    glassgate.dev/max-duration: {{ .Values.emergency.maxDuration }}
    glassgate.dev/max-deferral: {{ .Values.debts.maxDeferral }}
    {{- with .Values.argocd.guardApplications }}
    glassgate.dev/guard-applications: {{ . }}
    {{- end }}
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [glassgate-limits]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: glassgate-limits
  labels:
    app.kubernetes.io/name: glassgate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: glassgate-limits}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
