{{- /* glassgate gives each entry a copy whose path has a secret, and switches the plain one off: see docs/security.md. */}}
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
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE, DELETE], scope: {{ .scope }}}
    {{- include "glassgate.managed" (list $ .scope .modes) | nindent 4 }}
    matchConditions:
      {{- /* The hold marks the few writes of an engine's that it has to see once more, when they are final. */}}
      - name: person-or-marked
        expression: {{ printf "%s || object != null && object.?metadata.?selfLink.orValue('') == 'glassgate.dev/final'" (include "glassgate.isPerson" $) | quote }}
      - name: declarable
        expression: >-
          !(request.resource.?group.orValue('') in ['authentication.k8s.io', 'authorization.k8s.io', 'events.k8s.io', 'glassgate.dev'])
          && !(request.resource.?group.orValue('') + '/' + request.resource.resource in ['/events', 'coordination.k8s.io/leases'])
          && (request.?subResource.orValue('') == '' || request.operation == 'UPDATE' && request.subResource != 'ephemeralcontainers')
      {{- with .when }}
      - name: failure-policy
        expression: {{ quote . }}
      {{- end }}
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
