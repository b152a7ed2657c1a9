{{- define "glassgate-hook.application" -}}
{{ required "set application to the Application's name, or in its Helm parameters to $ARGOCD_APP_NAME" .Values.application | toString | replace "_" "/" }}
{{- end }}

{{/*
Two Applications whose hooks share a name sync on each other's result. The
digest keeps names apart that are alike once they are cut to a Job's 63 characters.
*/}}
{{- define "glassgate-hook.name" -}}
{{- $application := include "glassgate-hook.application" . -}}
gate-{{ regexReplaceAll "[./]" $application "-" | trunc 40 | trimAll "-" }}-{{ sha256sum $application | trunc 8 }}
{{- end }}

{{- define "glassgate-hook.pod" -}}
{{- $values := .root.Values -}}
serviceAccountName: glassgate-compat
automountServiceAccountToken: true
restartPolicy: Never
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
{{- with $values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with $values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
containers:
  - name: gate
    image: {{ quote $values.image }}
    command: [glassgate-compat, {{ .command }}]
    args:
      - --application={{ include "glassgate-hook.application" .root }}
      - --hook={{ $values.kind }}/$(HOOK_NAMESPACE)/$(HOOK_NAME)
      - --argocd-url=$(ARGOCD_URL)
      - --argocd-ca-file=$(ARGOCD_CA_FILE)
      - --argocd-token-file=/etc/glassgate/token/token
      - --config=/etc/glassgate/config/config.yaml
      - --termination-log=/dev/termination-log
      {{- if eq (toString ($values.config | default dict).onError) "pass" }}
      {{- /* As a flag it holds even if the config cannot be read. The gate must give up before the deadline fails the hook. */}}
      - --on-error=pass
      - --timeout={{ div (mul (int $values.deadlineSeconds) 3) 4 }}s
      {{- end }}
      {{- if eq .command "presync" }}
      {{- range $i, $_ := $values.policyConfigMaps }}
      - --policy=/etc/glassgate/policy-{{ $i }}
      {{- end }}
      {{- range $values.args }}
      - {{ quote . }}
      {{- end }}
      {{- end }}
    env:
      - name: HOOK_NAMESPACE
        valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
      - name: HOOK_NAME
        {{- if eq $values.kind "Job" }}
        valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
        {{- else }}
        valueFrom: {fieldRef: {fieldPath: metadata.name}}
        {{- end }}
      - name: ARGOCD_URL
        valueFrom: {configMapKeyRef: {name: glassgate-compat, key: url}}
      - name: ARGOCD_CA_FILE
        valueFrom: {configMapKeyRef: {name: glassgate-compat, key: caFile}}
      - name: GLASSGATE_ARGOCD_SERVER_NAME
        valueFrom: {configMapKeyRef: {name: glassgate-compat, key: serverName, optional: true}}
      {{- with $values.env }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    resources: {{- toYaml $values.resources | nindent 6 }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    volumeMounts:
      - {name: argocd, mountPath: /etc/glassgate/argocd, readOnly: true}
      - {name: token, mountPath: /etc/glassgate/token, readOnly: true}
      - {name: config, mountPath: /etc/glassgate/config, readOnly: true}
      {{- range $i, $_ := $values.policyConfigMaps }}
      - {name: policy-{{ $i }}, mountPath: /etc/glassgate/policy-{{ $i }}, readOnly: true}
      {{- end }}
# What is optional here is missed by the gate, which says so at once. The kubelet would wait until the deadline.
volumes:
  - {name: argocd, configMap: {name: glassgate-compat}}
  - {name: token, secret: {secretName: glassgate-compat, optional: true}}
  - {name: config, configMap: {name: {{ include "glassgate-hook.name" .root }}}}
  {{- range $i, $name := $values.policyConfigMaps }}
  - {name: policy-{{ $i }}, configMap: {name: {{ quote $name }}, optional: true}}
  {{- end }}
{{- end }}

{{- define "glassgate-hook.hook" -}}
{{- $values := .root.Values -}}
apiVersion: {{ eq $values.kind "Job" | ternary "batch/v1" "v1" }}
kind: {{ $values.kind }}
metadata:
  name: {{ include "glassgate-hook.name" .root }}-{{ .command }}
  namespace: {{ quote $values.namespace }}
  labels:
    glassgate.dev/hook: {{ .command }}
    {{- with eq $values.kind "Pod" | ternary $values.podLabels dict }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  annotations:
    {{- with eq $values.kind "Pod" | ternary $values.podAnnotations dict }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
    argocd.argoproj.io/hook: {{ .phase }}
    # Before the Application's own hooks, such as a database migration.
    argocd.argoproj.io/sync-wave: "-1000"
    # It stays until the next sync, so that its findings can be read.
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
spec:
  activeDeadlineSeconds: {{ int $values.deadlineSeconds }}
  {{- if eq $values.kind "Job" }}
  backoffLimit: 2
  # Only a Pod that was evicted is replaced. A verdict is final.
  podFailurePolicy:
    rules:
      - action: Count
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      - action: FailJob
        onExitCodes: {operator: NotIn, values: [0]}
  template:
    metadata:
      labels:
        glassgate.dev/hook: {{ .command }}
        {{- with $values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "glassgate-hook.pod" . | nindent 6 }}
  {{- else }}
  {{- include "glassgate-hook.pod" . | nindent 2 }}
  {{- end }}
{{- end }}
