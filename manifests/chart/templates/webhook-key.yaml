{{- $labels := include "glassgate.selector" "webhook" }}
{{- /* The webhook fills this in. A key that the chart made would change with every render under Argo CD. */}}
apiVersion: v1
kind: Secret
metadata:
  name: glassgate-digest-key
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: glassgate-digest-key
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [glassgate-digest-key]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: glassgate-digest-key
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: glassgate-digest-key}
subjects:
  - {kind: ServiceAccount, name: glassgate-webhook, namespace: {{ .Release.Namespace }}}
