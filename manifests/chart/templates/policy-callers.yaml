{{- /* The right to update a webhook configuration would let glassgate have any write sent anywhere. This leaves it only the secret to add. */}}
{{- $labels := include "glassgate.selector" "webhook" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: glassgate-configurations
  labels: {{- $labels | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        resources: ["*"]
        operations: [UPDATE]
  matchConditions:
    - name: own
      expression: {{ include "glassgate.isOwn" . | quote }}
  variables:
    - name: plain
      expression: oldObject.webhooks.filter(w, w.name.endsWith('.plain.glassgate.dev'))
  validations:
    - expression: >-
        variables.plain.all(p, object.?webhooks.orValue([]).exists(w,
          w.name == p.name && w.clientConfig == p.clientConfig && w.failurePolicy == p.failurePolicy))
      message: glassgate may not remove or redirect an entry that the chart declares
      reason: Forbidden
    - expression: >-
        object.?webhooks.orValue([]).all(w, w in oldObject.webhooks || variables.plain.exists(p,
          (w.name == p.name || w.name == p.name.replace('.plain.', '.') && w.failurePolicy == 'Ignore')
          && w.rules == p.rules && w.namespaceSelector == p.namespaceSelector
          && (w.objectSelector == p.objectSelector || p.objectSelector.?matchExpressions.orValue([]).all(e, e.key == 'glassgate.dev/switched-off'))
          && p.?matchConditions.orValue([]).all(c, c.name == 'switched-off' || c in w.?matchConditions.orValue([]))
          && w.clientConfig.?service.?name == p.clientConfig.?service.?name
          && w.clientConfig.?service.?namespace == p.clientConfig.?service.?namespace
          && w.clientConfig.?url.orValue('').startsWith(p.clientConfig.?url.orValue(''))))
      message: glassgate may only add a copy of an entry that the chart declares, with a secret in its path
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: glassgate-configurations
  labels: {{- $labels | nindent 4 }}
spec:
  policyName: glassgate-configurations
  validationActions: [Deny]
