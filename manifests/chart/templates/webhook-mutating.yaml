apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: glassgate
  labels: {{- include "glassgate.selector" "webhook" | nindent 4 }}
  annotations: {{- include "glassgate.injectCA" . | nindent 4 }}
webhooks:
  {{- range $name, $scope := dict "hold" "Namespaced" "hold-labelled" "Cluster" }}
  - name: {{ $name }}.plain.glassgate.dev
    {{- include "glassgate.call" (list $ "hold") | nindent 4 }}
    {{- /* Deployments must go on while the webhook is down, even at the cost of a fix. */}}
    failurePolicy: Ignore
    {{- /* The recorded values are those that the other mutating webhooks left. */}}
    reinvocationPolicy: IfNeeded
    {{- include "glassgate.rules" (list $ $scope "") | nindent 4 }}
    {{- include "glassgate.managed" (list $ $scope (list "enforce" "warn")) | nindent 4 }}
    {{- include "glassgate.gitOpsWrites" $ | nindent 4 }}
  {{- end }}
  {{- if .Values.argocd.guardApplications }}
  - name: hold-applications.plain.glassgate.dev
    {{- include "glassgate.call" (list . "hold") | nindent 4 }}
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    {{- include "glassgate.applications" (list . (list "enforce" "warn")) | nindent 4 }}
    {{- include "glassgate.gitOpsWrites" . | nindent 4 }}
      {{- /* Argo CD writes an Application's status all the time, and not through a subresource. */}}
      - name: not-status
        expression: >-
          request.operation != 'UPDATE' || {{ include "glassgate.namesFlux" . }}
          {{- range list "?spec" "metadata.?labels" "metadata.?annotations" "metadata.?finalizers" }}
          || object.{{ . }} != oldObject.{{ . }}
          {{- end }}
  {{- end }}
