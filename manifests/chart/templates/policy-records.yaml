{{- /* These run inside the API server, so they hold while the webhook is down. */}}
{{- $labels := include "glassgate.selector" "webhook" }}
{{- /* A tenant can act as a service account, so only a machine that may write the log, as a restore does, is trusted with others' names. */}}
{{- $untrusted := printf "!%s && (%s || !authorizer.group('glassgate.dev').resource('emergencychanges').check('create').allowed())"
  (include "glassgate.isOwn" .) (include "glassgate.isPerson" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: glassgate-emergencies
  labels: {{- $labels | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [glassgate.dev], apiVersions: [v1alpha1], resources: [emergencies], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: untrusted
      expression: {{ quote $untrusted }}
  variables:
    {{- /* As Person.Is: on EKS each command can get a session name of its own. */}}
    - name: names
      expression: >-
        [string(object.spec.person.name), request.userInfo.username].map(name,
          name.matches('(aws-go-sdk|aws-sdk-js|botocore-session)-[0-9]+$')
          ? name.substring(0, size(name) - size(name.find('(aws-go-sdk|aws-sdk-js|botocore-session)-[0-9]+$'))) + '*' : name)
    - name: own
      expression: variables.names[0] == variables.names[1]
    - name: length
      expression: timestamp(object.spec.end) - timestamp(object.spec.start)
  validations:
    - expression: oldObject != null || variables.own
      messageExpression: "'an emergency must be in your own name, which is ' + request.userInfo.username"
      reason: Forbidden
    - expression: >-
        oldObject != null
        || object.spec.person.?groups.orValue([]).all(g, g in request.userInfo.?groups.orValue([]))
        && object.spec.person.?uid.orValue('') in ['', request.userInfo.?uid.orValue('')]
      message: an emergency must have your own UID and groups
      reason: Forbidden
    - expression: oldObject != null || object.spec.reason.matches('[^\\p{Z}\\p{C}]')
      message: the reason is blank
      reason: Forbidden
    - expression: oldObject != null || variables.length <= duration('{{ .Values.emergency.maxDuration }}')
      message: an emergency lasts at most {{ .Values.emergency.maxDuration }}
      reason: Forbidden
    - expression: >-
        oldObject == null
        || object.spec.person == oldObject.spec.person && object.spec.reason == oldObject.spec.reason && object.spec.object == oldObject.spec.object
        && timestamp(object.spec.start) <= timestamp(oldObject.spec.start) && timestamp(object.spec.end) <= timestamp(oldObject.spec.end)
        && variables.length <= timestamp(oldObject.spec.end) - timestamp(oldObject.spec.start)
      message: an emergency can only be ended sooner; for more time, run kubectl glassgate extend
      reason: Forbidden
    - expression: >-
        oldObject == null || variables.own || object.spec == oldObject.spec
        || authorizer.requestResource.check('delete').allowed()
      messageExpression: "'only ' + object.spec.person.name + ' or an administrator can close this emergency'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: glassgate-debts
  labels: {{- $labels | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [glassgate.dev], apiVersions: [v1alpha1], resources: [debts, debts/status], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: untrusted
      expression: {{ quote $untrusted }}
  variables:
    - name: defers
      expression: has(object.spec.deferral) && (oldObject == null || object.spec.?deferral != oldObject.spec.?deferral)
  validations:
    - expression: "!variables.defers || object.spec.deferral.by == request.userInfo.username"
      messageExpression: "'a deferral must be in your own name, which is ' + request.userInfo.username"
      reason: Forbidden
    - expression: "!variables.defers || object.spec.deferral.reason.matches('[^\\\\p{Z}\\\\p{C}]')"
      message: the reason is blank
      reason: Forbidden
    - expression: >-
        !variables.defers || oldObject != null && oldObject.?status.?latestDeadline.hasValue()
        && timestamp(object.spec.deferral.until) <= timestamp(oldObject.status.latestDeadline) && size(oldObject.status.?deferrals.orValue([])) < 20
      message: a debt can be deferred 20 times, and by at most {{ .Values.debts.maxDeferral }} in all
      reason: Forbidden
    - expression: >-
        !has(object.spec.discard) || object.spec.discard.by == request.userInfo.username
        || oldObject != null && object.spec.?discard == oldObject.spec.?discard
      messageExpression: "'a discard must be in your own name, which is ' + request.userInfo.username"
      reason: Forbidden
    - expression: >-
        oldObject == null
        || object.spec.object == oldObject.spec.object && object.?status == oldObject.?status
        && dyn(object.metadata).?labels == dyn(oldObject.metadata).?labels
      message: a debt's object, labels and status are glassgate's; to end it, write it back, revert it or discard it
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: glassgate-changes
  labels: {{- $labels | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [glassgate.dev], apiVersions: [v1alpha1], resources: [emergencychanges, emergencychanges/status], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
    - name: person
      expression: {{ include "glassgate.isPerson" . | quote }}
  validations:
    {{- /* A rewrite that changes nothing must pass, for a storage migration. */}}
    - expression: >-
        request.operation == 'UPDATE' && object.?status == oldObject.?status
        && dyn(object.metadata).?labels == dyn(oldObject.metadata).?labels
        && dyn(object.metadata).?annotations == dyn(oldObject.metadata).?annotations
        && dyn(object.metadata).?ownerReferences == dyn(oldObject.metadata).?ownerReferences
      message: people cannot alter the log of emergency changes
      reason: Forbidden
{{- range list "emergencies" "debts" "changes" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: glassgate-{{ . }}
  labels: {{- $labels | nindent 4 }}
spec:
  policyName: glassgate-{{ . }}
  validationActions: [Deny]
{{- end }}
