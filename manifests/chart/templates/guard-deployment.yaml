{{- if .Values.guard.enabled }}
{{- $guard := .Values.guard }}
{{- $labels := include "glassgate.selector" "guard" }}
{{- if not (has $guard.mode (list "enforce" "warn")) }}
{{- fail "guard.mode must be enforce or warn" }}
{{- end }}
{{- $port := int $guard.port | default (int .Values.webhook.port) }}
{{- if and $guard.hostNetwork (eq $port 10250) }}
{{- fail "guard.hostNetwork needs another guard.port: the kubelet has 10250" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: glassgate-guard
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $guard.replicas }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  strategy:
    {{- include "glassgate.rollingUpdate" $guard | nindent 4 }}
  template:
    metadata:
      {{- include "glassgate.podMetadata" (list . "guard" (dict "checksum/settings" (include "glassgate.settings" . | sha256sum))) | nindent 6 }}
    spec:
      {{- include "glassgate.pod" (list . "guard") | nindent 6 }}
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $labels | nindent 14 }}
      containers:
        - name: guard
          {{- include "glassgate.container" (list . "guard") | nindent 10 }}
          command: [glassgate, guard]
          args:
            - --listen=:{{ $port }}
            - --health-listen=:{{ $guard.healthPort }}
            - --metrics-listen=:{{ $guard.metricsPort }}
            - --namespace={{ .Release.Namespace }}
            - --cert-dir=/etc/glassgate/tls
            - --settings=/etc/glassgate/settings/settings.yaml
            - --shutdown-delay=5s
            {{- with include "glassgate.clientArgs" . }}{{ trim . | nindent 12 }}{{ end }}
            - --mode={{ $guard.mode }}
            - --fail-closed={{ $guard.failClosed }}
            - --timeout={{ $guard.timeoutSeconds }}s
            {{- if $guard.policyConfigMap }}
            - --policy=/etc/glassgate/policy
            {{- end }}
            {{- if $guard.configMap }}
            - --config=/etc/glassgate/config/config.yaml
            {{- end }}
          ports:
            - {name: https, containerPort: {{ $port }}}
            - {name: health, containerPort: {{ $guard.healthPort }}}
            - {name: metrics, containerPort: {{ $guard.metricsPort }}}
          {{- $mounted := dict "settings" "glassgate-webhook" "policy" $guard.policyConfigMap "config" $guard.configMap "client-ca" ((.Values.callers).clientCertificate).caConfigMap }}
          volumeMounts:
            - {name: tls, mountPath: /etc/glassgate/tls, readOnly: true}
            {{- range $name, $configMap := $mounted }}
            {{- if $configMap }}
            - {name: {{ $name }}, mountPath: /etc/glassgate/{{ $name }}, readOnly: true}
            {{- end }}
            {{- end }}
      volumes:
        - name: tls
          secret:
            secretName: {{ include "glassgate.tlsSecret" . }}
        {{- range $name, $configMap := $mounted }}
        {{- if $configMap }}
        - name: {{ $name }}
          configMap: {name: {{ quote $configMap }}}
        {{- end }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: glassgate-guard
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: glassgate-guard
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $labels | nindent 6 }}
{{- end }}
