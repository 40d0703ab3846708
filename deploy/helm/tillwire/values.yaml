# docs/operations/kubernetes.md explains how to install, upgrade and monitor this chart.

# No image is published. Build the Dockerfile and push it to your own registry.
image:
  repository: "" # required
  tag: "" # required, unless there is a digest
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: [] # names

# Required: a Secret with a key for each secret variable, under the variable's name. Those are
# TILLWIRE_DATABASE_URL, TILLWIRE_SEAL_KEYS, TILLWIRE_ADMIN_TOKEN and all that `config` names.
existingSecret: ""
# For those of them that are kept elsewhere, as in TILLWIRE_DATABASE_URL: {name: postgres-app, key: uri}.
secretKeyRefs: {}

kafka:
  brokers: [] # required, as host:port

# The config file, as in docs/reference/configuration.md. It names variables, and holds no secret.
config:
  endpoints: {} # required
  ingest:
    drain_delay: 10s # longer than your load balancer takes to drop a terminating pod

# For every pod: variables that are not secret, and Secrets to mount at /etc/tillwire-secrets/NAME.
env: {}
secretMounts: []

ingest:
  replicas: 2
  # The memory request covers the benchmark's peak of 73 MiB, and the limit is the one that the overload run checks.
  # GOMEMLIMIT is set to three quarters of the limit.
  resources:
    requests: {cpu: 250m, memory: 128Mi}
    limits: {memory: 512Mi}
  # At least 90, which fits the longest drain_delay and the requests in flight.
  terminationGracePeriodSeconds: 90
  podDisruptionBudget: {enabled: true, maxUnavailable: 1}
  service:
    type: ClusterIP
    port: 8080
    annotations: {}
  env: {}
  secretEnv: {} # more variables from Secrets, as in NAME: {name: SECRET, key: KEY}
  secretMounts: []
  podAnnotations: {}
  podLabels: {}

processor:
  replicas: 2
  # The benchmark's peak is about 150 MiB, and 210 during an import.
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 512Mi}
  # The admin API closes at SIGTERM, so the pod must leave its Service before that.
  preStopSeconds: 5
  # At least preStopSeconds plus 90, to finish a batch and publish the outbox.
  terminationGracePeriodSeconds: 95
  podDisruptionBudget: {enabled: true, maxUnavailable: 1}
  env: {}
  secretEnv: {}
  secretMounts: []
  podAnnotations: {}
  podLabels: {}

# A hook that runs `tillwire migrate` before an install or upgrade. Without it, the first new processor migrates.
migrate:
  enabled: true
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 256Mi}
  env: {}
  secretEnv: {}
  secretMounts: []
  podAnnotations: {}
  podLabels: {}

# Routes /webhooks to ingest, and nothing else.
ingress:
  enabled: false
  className: ""
  host: "" # required if enabled
  tlsSecret: "" # may be empty if the controller has a certificate of its own
  annotations: {}

# These two need the Prometheus Operator. The labels are for its selectors.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# For every pod.
serviceAccountName: ""
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
