argocd:
  # The address of Argo CD's API, as a Pod in this cluster reaches it.
  url: https://argocd-server.argocd.svc
  # The CA of Argo CD's certificate, as PEM. Empty means the system's CAs.
  ca: ""

# The namespaces whose objects and debts the hook may read. Empty means all.
namespaces: []

# API groups of custom resources that the hook may read, beside those that the `view` role covers.
apiGroups: []

# Also those of every CRD that is in the cluster when this chart is installed or upgraded by Helm.
installedAPIGroups: true
