{{- $labels := include "glassgate.selector" "webhook" }}
{{- /* The replicas note here how far the log has come. It holds nothing that they cannot rebuild. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-head
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
---
{{- /* Here they count what warn mode would deny. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-warnings
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: glassgate-head
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [glassgate-head, glassgate-warnings]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: glassgate-head
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: glassgate-head}
subjects:
  - {kind: ServiceAccount, name: glassgate-webhook, namespace: {{ .Release.Namespace }}}
