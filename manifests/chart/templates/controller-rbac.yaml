{{- $labels := include "glassgate.selector" "controller" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: glassgate-controller
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
---
# All that the controller writes: glassgate's own resources, and Events.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-controller
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [glassgate.dev]
    resources: [debts]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [glassgate.dev]
    resources: [emergencies, emergencychanges]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [glassgate.dev]
    resources: [debts/status, emergencychanges/status]
    verbs: [update, patch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
    resources: [kustomizations, helmreleases]
    verbs: [get, list{{ if (.Values.flux).reconcile }}, patch{{ end }}]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, helmrepositories, ocirepositories]
    verbs: [list]
  {{- if .Values.argocd.guardApplications }}
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets]
    verbs: [get, list, watch]
  {{- end }}
---
# What it reads to confirm a change: what `view` covers, which is no Secret.
# A ClusterRole with the second label adds other kinds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-controller-view
  labels: {{- $labels | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
    - matchLabels: {glassgate.dev/aggregate-to-controller: "true"}
{{- range list "glassgate-controller" "glassgate-controller-view" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ . }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ . }}}
subjects:
  - {kind: ServiceAccount, name: glassgate-controller, namespace: {{ $.Release.Namespace }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: glassgate-controller-leader
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [glassgate-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: glassgate-controller-leader
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: glassgate-controller-leader}
subjects:
  - {kind: ServiceAccount, name: glassgate-controller, namespace: {{ .Release.Namespace }}}
