{{/* The identities, built-in and from the values, as JSON. The settings file and the API server's own tests both come from this. */}}
{{- define "glassgate.identities" -}}
{{- $builtIn := dict
  "machines" (list "system:*" "eks:*" "aksService" "hcpService" "k3s-cloud-controller-manager" "rke2-cloud-controller-manager")
  "people" (list "system:admin")
  "gitOps" (list
    "system:serviceaccount:*:*argocd-application-controller"
    "system:serviceaccount:*:argocd-manager"
    "system:serviceaccount:*:kustomize-controller"
    "system:serviceaccount:*:helm-controller"
    "system:serviceaccount:*:flux-operator") }}
{{- if .Values.argocd.guardApplications }}
{{- $_ := set $builtIn "argoCDServer" (list "system:serviceaccount:*:*argocd-server") }}
{{- end }}
{{- $all := dict }}
{{- range $name, $users := $builtIn }}
{{- $added := index $.Values.identities $name }}
{{- $_ := set $all $name (dict "users" (concat $users (default list $added.users)) "groups" (default list $added.groups)) }}
{{- end }}
{{- toJson $all }}
{{- end }}

{{/* The webhook's settings file. It has a newer key only where that is needed, since a Pod of an earlier release may restart during an upgrade. */}}
{{- define "glassgate.settings" -}}
{{- pick .Values "exemptions" "failClosed" "responderGroups" "sensitiveFields" | merge (dict "identities" (include "glassgate.identities" . | fromJson)) | toYaml }}
{{- if (.Values.flux).overdueStops }}
overdueStopsFlux: true
{{- end }}
{{- if ne .Values.emergency.duration "1h" }}
emergencyDuration: {{ .Values.emergency.duration }}
{{- end }}
{{- end }}

{{/* A list of patterns as a regular expression in a CEL string. */}}
{{- define "glassgate.patterns" -}}
{{- $parts := list }}
{{- range . }}
{{- $parts = append $parts (regexQuoteMeta . | replace "\\*" ".*") }}
{{- end }}
{{- printf "^(?s:%s)$" (join "|" $parts) | toJson }}
{{- end }}

{{/* CEL: the caller is in one of the groups. Takes a list of patterns. */}}
{{- define "glassgate.inGroups" -}}
request.userInfo.?groups.orValue([]).exists(g, g.matches({{ include "glassgate.patterns" . }}))
{{- end }}

{{/* CEL: the caller is one of the identities. Takes (list $ NAME), where NAME is a key of identities. */}}
{{- define "glassgate.is" -}}
{{- $subjects := index (include "glassgate.identities" (first .) | fromJson) (last .) -}}
(request.userInfo.?username.orValue('').matches({{ include "glassgate.patterns" $subjects.users }})
{{- with $subjects.groups }} || {{ include "glassgate.inGroups" . }}{{ end }})
{{- end }}

{{/* CEL: the caller is one of glassgate's own service accounts. */}}
{{- define "glassgate.isOwn" -}}
request.userInfo.?username.orValue('').startsWith('system:serviceaccount:{{ .Release.Namespace }}:glassgate-')
{{- end }}

{{/* CEL: the caller is a person. */}}
{{- define "glassgate.isPerson" -}}
(({{ include "glassgate.is" (list . "people") }} || !{{ include "glassgate.is" (list . "machines") }}) && !{{ include "glassgate.is" (list . "gitOps") }} && !{{ include "glassgate.isOwn" . }})
{{- end }}

{{/* What the entries of the webhook configurations share. Takes (list $ PATH). */}}
{{- define "glassgate.call" -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
timeoutSeconds: 5
clientConfig:
  service: {name: glassgate-webhook, namespace: {{ (first .).Release.Namespace }}, path: /{{ last . }}, port: 443}
  {{- with include "glassgate.caBundle" (first .) }}
  {{ . }}
  {{- end }}
{{- end }}

{{/*
The rules of an entry. Takes (list $ SCOPE SUBRESOURCES), where SUBRESOURCES is "/*" or "".
A list always covers namespaces, which have the label, Secrets, which have Helm's releases, and ConfigMaps, which doctor tries.
*/}}
{{- define "glassgate.rules" -}}
{{- $rules := list (dict "apiGroups" (list "*") "resources" (list "*")) }}
{{- with (first .).Values.guardedResources }}
{{- $rules = prepend . (dict "apiGroups" (list "") "resources" (list "namespaces" "secrets" "configmaps")) }}
{{- end -}}
rules:
{{- range $rule := $rules }}
  {{- $resources := list }}
  {{- range $rule.resources }}
  {{- if contains "/" . }}
  {{- fail (printf "guardedResources takes resources such as deployments, and not %q: their subresources are covered" .) }}
  {{- end }}
  {{- $resources = append $resources (print . (last $)) }}
  {{- end }}
  - {apiGroups: {{ toJson $rule.apiGroups }}, apiVersions: ["*"], resources: {{ toJson $resources }}, operations: [CREATE, UPDATE, DELETE], scope: {{ index $ 1 }}}
{{- end }}
{{- end }}

{{/* The rules and the selector of an entry for Argo CD's Applications. Takes (list $ MODES), and leaves out namespaces with those modes. */}}
{{- define "glassgate.applications" -}}
rules:
  - {apiGroups: [argoproj.io], apiVersions: ["*"], resources: [applications, applicationsets], operations: [CREATE, UPDATE, DELETE], scope: Namespaced}
namespaceSelector:
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kube-node-lease, {{ quote (first .).Release.Namespace }}]}
    {{- with last . }}
    - {key: glassgate.dev/mode, operator: NotIn, values: {{ toJson . }}}
    {{- end }}
{{- end }}

{{/* CEL: the write is of something that is stored, and that Git could declare. OpenShift's oc process and oc policy create what is not. */}}
{{- define "glassgate.declarable" -}}
!(request.resource.?group.orValue('') in ['authentication.k8s.io', 'authorization.k8s.io', 'events.k8s.io', 'glassgate.dev'])
{{- "" }} && !(request.resource.?group.orValue('') + '/' + request.resource.resource in ['/events', 'coordination.k8s.io/leases', 'template.openshift.io/processedtemplates'])
{{- "" }} && !(request.resource.?group.orValue('') in ['authorization.openshift.io', 'security.openshift.io'] && request.resource.resource.endsWith('reviews'))
{{- end }}

{{/* CEL: the hold has marked an engine's write, which it has to see once more when that is final. */}}
{{- define "glassgate.isMarked" -}}
object != null && object.?metadata.?selfLink.orValue('') == 'glassgate.dev/final'
{{- end }}

{{/* The selectors of what is managed. Takes (list $ SCOPE MODES). With no modes, any value of the label will do. */}}
{{- define "glassgate.managed" -}}
{{- $mode := dict "key" "glassgate.dev/mode" "operator" "Exists" }}
{{- with last . }}
{{- $mode = dict "key" "glassgate.dev/mode" "operator" "In" "values" . }}
{{- end -}}
namespaceSelector:
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kube-node-lease, {{ quote (first .).Release.Namespace }}]}
{{- if eq (index . 1) "Cluster" }}
objectSelector:
  matchExpressions:
{{- end }}
    - {{ toJson $mode }}
{{- end }}

{{/* CEL: the request names one of Flux's field managers. */}}
{{- define "glassgate.namesFlux" -}}
request.?options.?fieldManager.orValue('') in ['kustomize-controller', 'helm-controller', 'flux-operator']
{{- end }}

{{/* CEL: Flux may be writing as a tenant's service account. A deletion and Helm's record of a release name no field manager. */}}
{{- define "glassgate.mayBeTenant" -}}
(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:') && !request.userInfo.username.startsWith('system:serviceaccount:kube-system:')
{{- "" }} && ({{ include "glassgate.namesFlux" . }}
{{- "" }} || request.operation == 'DELETE' && oldObject != null && ['kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name', 'resourceset.fluxcd.controlplane.io/name'].exists(key, key in oldObject.metadata.?labels.orValue({}))
{{- "" }} || request.resource.resource == 'secrets' && object != null && object.?type.orValue('') == 'helm.sh/release.v1'))
{{- end }}

{{/* The matchConditions of the hold. A GitOps controller's own Events and leader election never wait for it. */}}
{{- define "glassgate.gitOpsWrites" -}}
matchConditions:
  - name: gitops
    expression: {{ printf "%s || %s" (include "glassgate.is" (list . "gitOps")) (include "glassgate.mayBeTenant" .) | quote }}
  - name: declarable
    expression: {{ printf "(!request.?dryRun.orValue(false) || %s) && %s" (include "glassgate.namesFlux" .) (include "glassgate.declarable" .) | quote }}
{{- end }}

{{/* The arguments that make a server ask for a client certificate. */}}
{{- define "glassgate.clientArgs" -}}
{{- with (.Values.callers).clientCertificate }}
{{- if .caConfigMap }}
- --client-ca-file=/etc/glassgate/client-ca/ca.crt
{{- with .name }}
- {{ print "--client-name=" . | quote }}
{{- end }}
{{- else if .name }}
{{- fail "callers.clientCertificate.name needs callers.clientCertificate.caConfigMap" }}
{{- end }}
{{- end }}
{{- end }}
