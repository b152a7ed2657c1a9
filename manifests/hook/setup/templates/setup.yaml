{{ include "glassgate.hookSetup" (dict "Namespace" .Release.Namespace "Values" .Values) }}
