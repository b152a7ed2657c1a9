apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {team: shop}}
spec:
  replicas: 100
  paused: true # So that no Pods are made.
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: false
      tolerations: [{operator: Exists, effect: NoSchedule}, {operator: Exists, effect: NoExecute}]
      containers:
        - name: app
          image: web:1
          args: [--first, --second]
          env: [{name: A, value: a}, {name: B, value: b}]
          ports: [{containerPort: 8080}]
          resources: {limits: {cpu: 0.5, memory: 1024Mi}}
          securityContext: {allowPrivilegeEscalation: false, runAsUser: 1000}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {timeout: "100", checkout: "true", theme: dark, DB_PORT: "5432"}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: hunter2-in-git}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [services], verbs: [get]}
