{{- if .Values.guard.enabled }}
{{- $guard := .Values.guard }}
{{- if or (lt (int $guard.timeoutSeconds) 3) (gt (int $guard.timeoutSeconds) 30) }}
{{- fail "guard.timeoutSeconds must be from 3 to 30" }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: glassgate-guard
  labels: {{- include "glassgate.selector" "guard" | nindent 4 }}
  annotations: {{- include "glassgate.injectCA" . | nindent 4 }}
webhooks:
  - name: crds.plain.glassgate.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: {{ $guard.timeoutSeconds }}
    failurePolicy: {{ and $guard.failClosed (eq $guard.mode "enforce") | ternary "Fail" "Ignore" }}
    clientConfig:
      service: {name: glassgate-guard, namespace: {{ .Release.Namespace }}, path: /crds, port: 443}
      {{- with include "glassgate.caBundle" . }}
      {{ . }}
      {{- end }}
    rules:
      - {apiGroups: [apiextensions.k8s.io], apiVersions: [v1], resources: [customresourcedefinitions], operations: [UPDATE, DELETE], scope: Cluster}
    matchConditions:
      {{- /* The sync that repairs a guard that is down may bring glassgate's own CRDs. */}}
      - name: not-glassgate
        expression: request.operation == 'DELETE' || oldObject.spec.group != 'glassgate.dev'
      {{- /* A sync that changes nothing, a finalizer and a renewed CA never wait for the guard, even if it fails closed. */}}
      - name: matters
        expression: >-
          request.operation == 'DELETE'
          {{- range list "spec.versions" "spec.names" "spec.?preserveUnknownFields" "spec.?conversion.?strategy"
            "spec.?conversion.?webhook.?conversionReviewVersions" "spec.?conversion.?webhook.?clientConfig.?service"
            "spec.?conversion.?webhook.?clientConfig.?url" "metadata.?annotations[?'glassgate.dev/emergency']" }}
          || object.{{ . }} != oldObject.{{ . }}
          {{- end }}
{{- end }}
