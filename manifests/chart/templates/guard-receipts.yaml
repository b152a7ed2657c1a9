{{- if .Values.guard.enabled }}
{{- $labels := include "glassgate.selector" "guard" }}
{{- $writers := list }}
{{- $accounts := .Values.guard.receiptWriters }}
{{- if .Values.hooks.enabled }}
{{- $accounts = append $accounts (print .Values.hooks.namespace "/glassgate-compat") | uniq }}
{{- end }}
{{- range $accounts }}
{{- if not (regexMatch "^[a-z0-9-]+/[a-z0-9.-]+$" .) }}
{{- fail (printf "guard.receiptWriters takes service accounts as NAMESPACE/NAME, and not %q" .) }}
{{- end }}
{{- $writers = append $writers (dict "kind" "ServiceAccount" "namespace" (dir .) "name" (base .)) }}
{{- end }}
{{- /* Hooks fill it in. Any hook may read it, which is how it learns that the guard is on. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-receipts
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
{{- $readers := list (dict "kind" "Group" "apiGroup" "rbac.authorization.k8s.io" "name" "system:serviceaccounts") }}
{{- range $verb, $subjects := dict "get" $readers "patch" $writers }}
{{- if $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: glassgate-receipts-{{ $verb }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [glassgate-receipts], verbs: [{{ $verb }}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: glassgate-receipts-{{ $verb }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: glassgate-receipts-{{ $verb }}}
subjects: {{ toJson $subjects }}
{{- end }}
{{- end }}
{{- end }}
