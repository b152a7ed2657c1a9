{{/* The labels that select a component's Pods. Takes the component's name. */}}
{{- define "glassgate.selector" -}}
app.kubernetes.io/name: glassgate
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* A component's image. Takes (list $ NAME). */}}
{{- define "glassgate.image" -}}
{{- $root := first . -}}
{{- printf "%s/glassgate-%s:%s" $root.Values.image.repository (last .) (default $root.Chart.AppVersion $root.Values.image.tag) | quote }}
{{- end }}

{{/* A Pod's labels and annotations. Takes (list $ NAME ANNOTATIONS). The chart's own win. */}}
{{- define "glassgate.podMetadata" -}}
{{- $values := index (first .).Values (index . 1) -}}
labels: {{- merge (include "glassgate.selector" (index . 1) | fromYaml) (default dict $values.podLabels) | toYaml | nindent 2 }}
annotations: {{- merge (last .) (default dict $values.podAnnotations) | toYaml | nindent 2 }}
{{- end }}

{{/* A server's strategy. On the host's network a surge Pod may find no node with its port free. Takes its values. */}}
{{- define "glassgate.rollingUpdate" -}}
rollingUpdate: {{ if .hostNetwork }}{maxSurge: 0, maxUnavailable: 1}{{ else }}{maxSurge: 1, maxUnavailable: 0}{{ end }}
{{- end }}

{{/* A length of time in seconds. */}}
{{- define "glassgate.seconds" -}}
{{- $start := toDate "2006" "2000" -}}
{{ sub (mustDateModify . $start | unixEpoch) (unixEpoch $start) }}
{{- end }}

{{/* What all Pods share. Takes (list $ NAME), where NAME is also the key of the component's values. */}}
{{- define "glassgate.pod" -}}
{{- $root := first . -}}
{{- $values := index $root.Values (last .) -}}
serviceAccountName: glassgate-{{ last . }}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- if $values.hostNetwork }}
hostNetwork: true
dnsPolicy: ClusterFirstWithHostNet
{{- end }}
{{- with $values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with $values.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with $values.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- end }}

{{/* What all containers share. Takes (list $ NAME). */}}
{{- define "glassgate.container" -}}
{{- $root := first . -}}
{{- $values := index $root.Values (last .) -}}
{{- /* The guard runs from the webhook's image. */ -}}
image: {{ include "glassgate.image" (list $root (last . | replace "guard" "webhook")) }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
resources: {{ toJson $values.resources }}
{{- with $values.env }}
env: {{ toJson . }}
{{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
livenessProbe:
  httpGet: {path: /healthz, port: health}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: health}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}

{{/* The Secret with the serving certificate. */}}
{{- define "glassgate.tlsSecret" -}}
{{ default "glassgate-webhook-tls" .Values.tls.existingSecret | quote }}
{{- end }}

{{/* The caBundle line of a clientConfig. With cert-manager there is none: its injector owns the field, and a value here would be a permanent diff. */}}
{{- define "glassgate.caBundle" -}}
{{- if .Values.tls.existingSecret -}}
{{- $bundle := required "tls.existingSecret needs tls.caBundle: the certificate of the CA that signed it" .Values.tls.caBundle -}}
{{- $pem := contains "-----BEGIN" $bundle | ternary $bundle (nospace $bundle | b64dec) -}}
{{- if contains "PRIVATE KEY" $pem }}
{{- fail "tls.caBundle holds a private key, which the webhook configurations would publish: give only the CA's certificate" }}
{{- else if not (contains "-----BEGIN CERTIFICATE-----" $pem) }}
{{- fail "tls.caBundle is not a certificate as PEM or base64 PEM: to read a file, use --set-file" }}
{{- end -}}
caBundle: {{ trimPrefix "\ufeff" $pem | b64enc | quote }}
{{- end }}
{{- end }}

{{/* The annotations of a webhook configuration. It is synced last, once there is something to call.
AKS would otherwise add to its selectors, which conflicts with Helm's upgrade and is a lasting diff in Argo CD. */}}
{{- define "glassgate.injectCA" -}}
argocd.argoproj.io/sync-wave: "1"
admissions.enforcer/disabled: "true"
{{- if not .Values.tls.existingSecret }}
cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/glassgate-webhook
{{- end }}
{{- end }}
