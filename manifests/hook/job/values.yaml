# The Application, as NAME or NAMESPACE/NAME. In an Application's Helm parameters, $ARGOCD_APP_NAME gives it.
application: ""

# Where the hook runs: a namespace that has the setup chart and the token.
namespace: glassgate-hooks

# Job or Pod. A Pod's findings show in `argocd app get`. A Job is started again if its Pod is evicted.
kind: Job

# Also run `postsync`, once the Application is healthy.
postSync: false

# The gate's image.
image: registry.example/glassgate/glassgate-compat:0.1.0

# The names of Secrets to pull it with.
imagePullSecrets: []

# The gate's configuration for this Application: mode, onError, severities and waivers.
config: {}

# The names of ConfigMaps in the hook's namespace that hold your own rules.
policyConfigMaps: []

# More flags for `presync`, such as --max-prune-percent=80.
args: []

# How long the hook may take, with scheduling and the image pull.
deadlineSeconds: 600

# The container's resources.
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}

# More variables for the container, such as HTTPS_PROXY.
env: []

# More labels for the Pod.
podLabels: {}

# Annotations for the Pod.
podAnnotations: {}

# The Pod's nodeSelector.
nodeSelector: {}

# The Pod's tolerations.
tolerations: []
