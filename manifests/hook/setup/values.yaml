argocd:
  # The address of Argo CD's API, as a Pod in this cluster reaches it.
  url: https://argocd-server.argocd.svc
  # Argo CD's own certificate, or its CA, as PEM. Empty means the system's CAs.
  ca: ""
  # The name in that certificate, if it is not the one in the address.
  serverName: ""

# The namespaces whose objects and debts the hook may read. Empty means all.
namespaces: []

# API groups of custom resources that the hook may read, beside those that the `view` role covers.
apiGroups: []

# Also those of every CRD that is in the cluster when this chart is installed or upgraded by Helm.
installedAPIGroups: true

# Let the hook make server-side dry runs. In RBAC that is a right to write, though not to Secrets or to RBAC itself.
# An admission policy that comes with it denies every write of the hook's that is not a dry run.
dryRun: false
