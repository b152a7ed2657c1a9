# GKE Autopilot refuses a webhook rule for all groups and resources. List what Git deploys, and add the groups of your CRDs.
# What is not listed is neither denied, recorded nor held. Namespaces, Secrets and ConfigMaps are always covered.
guardedResources:
  - apiGroups: [""]
    resources: [limitranges, persistentvolumeclaims, pods, resourcequotas, serviceaccounts, services]
  - apiGroups: [apps, autoscaling, batch, networking.k8s.io, policy, rbac.authorization.k8s.io]
    resources: ["*"]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
  - apiGroups: [cert-manager.io, gateway.networking.k8s.io]
    resources: ["*"]
