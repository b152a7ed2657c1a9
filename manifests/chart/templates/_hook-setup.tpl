{{/* Generated from manifests/hook/setup/templates/_hook-setup.tpl by `make generate`. DO NOT EDIT. */}}
{{- define "glassgate.hookBinding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ .name | quote }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind | default "ClusterRole" }}, name: {{ .role | default .name | quote }}}
subjects:
  - {kind: ServiceAccount, name: glassgate-compat, namespace: {{ .home | quote }}}
{{- end }}

{{/* All that hooks need in a namespace. Takes a dict with its name as Namespace, and the values of glassgate-hook-setup as Values. */}}
{{- define "glassgate.hookSetup" }}
{{- /* The chart can be installed in several namespaces, so cluster-scoped names hold the namespace. */}}
{{- $name := printf "glassgate-compat:%s" .Namespace }}
{{- $groups := .Values.apiGroups }}
{{- if .Values.installedAPIGroups }}
{{- range (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "").items }}
{{- /* The audit log is no business of the hook's. */}}
{{- if ne .spec.group "glassgate.dev" }}
{{- $groups = append $groups .spec.group }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: glassgate-compat
  namespace: {{ .Namespace | quote }}
automountServiceAccountToken: false
---
# A hook reads its own object, to see which Application made it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: glassgate-compat
  namespace: {{ .Namespace | quote }}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
{{- template "glassgate.hookBinding" dict "name" "glassgate-compat" "kind" "Role" "namespace" .Namespace "home" .Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "{{ $name }}:crds"
rules:
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list]}
{{- template "glassgate.hookBinding" dict "name" (printf "%s:crds" $name) "home" .Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "{{ $name }}:objects"
rules:
  - {apiGroups: [glassgate.dev], resources: [debts], verbs: [list]}
  # Kinds with immutable fields that `view` leaves out.
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings, clusterrolebindings], verbs: [get]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csidrivers], verbs: [get]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get]}
  - {apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [get]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceclaimtemplates], verbs: [get]}
  {{- with $groups }}
  - apiGroups:
      {{- . | uniq | sortAlpha | toYaml | nindent 6 }}
    resources: ["*"]
    verbs: [get, list]
  {{- end }}
{{- range .Values.namespaces | default (list "") }}
{{- template "glassgate.hookBinding" dict "name" (printf "%s:objects" $name) "namespace" . "home" $.Namespace }}
{{- template "glassgate.hookBinding" dict "name" (printf "%s:view" $name) "role" "view" "namespace" . "home" $.Namespace }}
{{- end }}
{{- if .Values.dryRun }}
---
# This comes with the right to write. It does not bind the groups of admission itself, so the role leaves those out.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "{{ .Namespace }}.dry-runs-only.glassgate.dev"
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*/*"]}
  matchConditions:
    - name: hook
      expression: request.userInfo.username == "system:serviceaccount:{{ .Namespace }}:glassgate-compat"
  validations:
    - expression: >-
        has(request.dryRun) && request.dryRun ||
        request.operation == "UPDATE" && request.resource.resource == "configmaps" && request.name == "glassgate-receipts"
      message: glassgate's hook may only make dry runs.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: "{{ .Namespace }}.dry-runs-only.glassgate.dev"
spec:
  policyName: "{{ .Namespace }}.dry-runs-only.glassgate.dev"
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "{{ $name }}:dry-runs"
rules:
  - apiGroups: [""]
    resources: [configmaps, limitranges, namespaces, persistentvolumeclaims, persistentvolumes, pods, resourcequotas, serviceaccounts, services]
    verbs: &write [get, create, update, patch]
  - {apiGroups: [apps], resources: [daemonsets, deployments, statefulsets], verbs: *write}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: *write}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: *write}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: *write}
  - {apiGroups: [networking.k8s.io], resources: [ingressclasses, ingresses, networkpolicies], verbs: *write}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: *write}
  - {apiGroups: [storage.k8s.io], resources: [csidrivers, storageclasses], verbs: *write}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: *write}
  # To tell whether a denial depends on who writes.
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicies], verbs: [get]}
  {{- with without $groups "admissionregistration.k8s.io" "rbac.authorization.k8s.io" "authorization.k8s.io" "authentication.k8s.io" "certificates.k8s.io" }}
  - apiGroups:
      {{- . | uniq | sortAlpha | toYaml | nindent 6 }}
    resources: ["*"]
    verbs: *write
  {{- end }}
{{- range .Values.namespaces | default (list "") }}
{{- template "glassgate.hookBinding" dict "name" (printf "%s:dry-runs" $name) "namespace" . "home" $.Namespace }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-compat
  namespace: {{ .Namespace | quote }}
data:
  url: {{ .Values.argocd.url | quote }}
  serverName: {{ .Values.argocd.serverName | default "" | quote }}
  {{- with .Values.argocd.ca }}
  caFile: /etc/glassgate/argocd/ca.crt
  ca.crt: {{ quote . }}
  {{- else }}
  caFile: ""
  {{- end }}
{{- end }}
