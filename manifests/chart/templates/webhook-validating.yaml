{{- /* glassgate gives each entry a copy whose path has a secret, and switches the plain one off: see docs/reference/security.md. */}}
{{- $entries := list
  (dict "name" "enforce" "path" "enforce" "scope" "Namespaced" "modes" (list "enforce") "strict" "true")
  (dict "name" "warn" "path" "warn" "scope" "Namespaced" "modes" (list "warn"))
  (dict "name" "labelled" "path" "labelled" "scope" "Cluster" "modes" list
    "strict" "oldObject != null && oldObject.metadata.?labels[?'glassgate.dev/mode'].orValue('') == 'enforce'") }}
{{- /* To fail closed, an entry is split in two: the calls that must be answered, and the rest. */}}
{{- $split := list }}
{{- range $entry := $entries }}
{{- if and $.Values.failClosed .strict }}
{{- $closed := printf "%s && !request.?dryRun.orValue(false) && %s" .strict (include "glassgate.isPerson" $) | trimPrefix "true && " }}
{{- with $.Values.responderGroups }}
{{- $closed = printf "%s && !%s" $closed (include "glassgate.inGroups" .) }}
{{- end }}
{{- $split = append $split (merge (dict "failurePolicy" "Fail" "when" $closed) $entry) }}
{{- $split = append $split (merge (dict "name" (print .name "-open") "when" (printf "!(%s)" $closed)) $entry) }}
{{- else }}
{{- $split = append $split $entry }}
{{- end }}
{{- end }}
{{- $personOrMarked := printf "%s || %s" (include "glassgate.isPerson" .) (include "glassgate.isMarked" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: glassgate
  labels: {{- include "glassgate.selector" "webhook" | nindent 4 }}
  annotations: {{- include "glassgate.injectCA" . | nindent 4 }}
webhooks:
  {{- range $split }}
  - name: {{ .name }}.plain.glassgate.dev
    {{- include "glassgate.call" (list $ .path) | nindent 4 }}
    failurePolicy: {{ default "Ignore" .failurePolicy }}
    {{- include "glassgate.rules" (list $ .scope "/*") | nindent 4 }}
    {{- include "glassgate.managed" (list $ .scope .modes) | nindent 4 }}
    matchConditions:
      - name: person-or-marked
        expression: {{ quote $personOrMarked }}
      - name: declarable
        expression: >-
          {{ include "glassgate.declarable" $ }}
          && (request.?subResource.orValue('') == '' || request.operation == 'UPDATE' && request.subResource != 'ephemeralcontainers')
      {{- with .when }}
      - name: failure-policy
        expression: {{ quote . }}
      {{- end }}
  {{- end }}
  {{- with .Values.argocd.guardApplications }}
  {{- /* These never fail closed, so that Argo CD can sync, and glassgate's own Application be mended, while the webhook is down. */}}
  - name: argocd-server.plain.glassgate.dev
    {{- include "glassgate.call" (list $ .) | nindent 4 }}
    failurePolicy: Ignore
    {{- include "glassgate.applications" (list $ list) | nindent 4 }}
    matchConditions:
      - name: server
        expression: {{ printf "%s && !%s" (include "glassgate.is" (list $ "argoCDServer")) (include "glassgate.isPerson" $) | quote }}
  {{- /* In a managed namespace, the entries above see people's writes. */}}
  - name: applications.plain.glassgate.dev
    {{- include "glassgate.call" (list $ .) | nindent 4 }}
    failurePolicy: Ignore
    {{- include "glassgate.applications" (list $ (list "enforce" "warn")) | nindent 4 }}
    matchConditions:
      - name: person-or-marked
        expression: {{ quote $personOrMarked }}
  {{- end }}
  {{- /* This makes an emergency count at once on every replica, and applies the emergency policy. */}}
  - name: emergency.plain.glassgate.dev
    {{- include "glassgate.call" (list . "emergency") | nindent 4 }}
    failurePolicy: Ignore
    rules:
      - {apiGroups: [glassgate.dev], apiVersions: [v1alpha1], resources: [emergencies], operations: [CREATE], scope: Namespaced}
    matchConditions:
      - name: not-the-webhook
        expression: request.userInfo.?username.orValue('') != 'system:serviceaccount:{{ .Release.Namespace }}:glassgate-webhook'
