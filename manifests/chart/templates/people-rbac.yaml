# Whoever may view a namespace sees its emergencies and debts.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-view
  labels:
    app.kubernetes.io/name: glassgate
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [glassgate.dev]
    resources: [emergencies, debts]
    verbs: [get, list, watch]
---
# Whoever may edit a namespace can open and close an emergency there, and
# defer or discard a debt. Admission policies hold them to their own name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-edit
  labels:
    app.kubernetes.io/name: glassgate
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [glassgate.dev]
    resources: [emergencies]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: [glassgate.dev]
    resources: [debts]
    verbs: [get, list, watch, update, patch]
---
# The log of changes holds every tenant's values, so nobody gets it by aggregation.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-auditor
  labels:
    app.kubernetes.io/name: glassgate
rules:
  - apiGroups: [glassgate.dev]
    resources: [emergencies, emergencychanges, debts]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [glassgate-warnings]
    verbs: [get]
