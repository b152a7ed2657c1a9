{{- $labels := include "glassgate.selector" "webhook" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: glassgate-webhook
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-webhook
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [glassgate.dev]
    resources: [emergencies, emergencychanges]
    verbs: [get, list, watch, create]
  # To count holds, and note what engines' writes show of a change.
  - apiGroups: [glassgate.dev]
    resources: [emergencychanges/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # To learn whether the replicas that `kubectl scale` replaces were Git's.
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [get]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get]
  # To learn a custom resource's defaults, list keys and rules, and which field `kubectl scale` changes.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  # To learn which account Flux writes as, and what it would do about a denial.
  - apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
    resources: [kustomizations, helmreleases]
    verbs: [get]
  {{- if (.Values.flux).overdueStops }}
  - apiGroups: [glassgate.dev]
    resources: [debts]
    verbs: [list]
  {{- end }}
  # To keep the secret that callers are checked by. The policy glassgate-configurations lets it change nothing else.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [glassgate]
    verbs: [get, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: glassgate-webhook
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: glassgate-webhook}
subjects:
  - {kind: ServiceAccount, name: glassgate-webhook, namespace: {{ .Release.Namespace }}}
