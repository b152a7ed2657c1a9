{{- if .Values.guard.enabled }}
{{- $labels := include "glassgate.selector" "guard" }}
{{- $account := printf "{kind: ServiceAccount, name: glassgate-guard, namespace: %s}" (quote .Release.Namespace) }}
{{- range .Values.guard.apiGroups }}
{{- if not (regexMatch "^[a-z0-9-]+(\\.[a-z0-9-]+)+$" .) }}
{{- fail (printf "guard.apiGroups takes the groups of CRDs, such as cert-manager.io, and not %q: a wildcard or the core group would let the guard read Secrets" .) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: glassgate-guard
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-guard
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  # To record an override, and to check glassgate's own CRDs.
  - apiGroups: [glassgate.dev]
    resources: [emergencies, emergencychanges]
    verbs: [list, create]
  # To keep the secret that callers are checked by. The policy glassgate-configurations lets it change nothing else.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [glassgate-guard]
    verbs: [get, watch, update]
  {{- with .Values.guard.apiGroups }}
  - apiGroups: {{ toJson . }}
    resources: ["*"]
    verbs: [get, list]
  {{- end }}
{{- range $name, $role := dict "glassgate-guard" "glassgate-guard" "glassgate-guard-view" "view" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }}}
subjects: [{{ $account }}]
{{- end }}
{{- end }}
