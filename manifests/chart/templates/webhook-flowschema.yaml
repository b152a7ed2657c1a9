{{- if .Values.flowSchema }}
{{- $labels := include "glassgate.selector" "webhook" }}
{{- /* All service accounts share one priority level, where a sync's writes hold their seats while they wait for the webhook. */}}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: glassgate
  labels: {{- $labels | nindent 4 }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 20
    lendablePercent: 50
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 100}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: glassgate
  labels: {{- $labels | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: glassgate}
  matchingPrecedence: 1000
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        {{- range list "glassgate-webhook" "glassgate-guard" }}
        - {kind: ServiceAccount, serviceAccount: {name: {{ . }}, namespace: {{ quote $.Release.Namespace }}}}
        {{- end }}
      resourceRules:
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
      nonResourceRules:
        - {verbs: ["*"], nonResourceURLs: ["*"]}
{{- end }}
