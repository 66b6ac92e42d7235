# Three replicas in an Istio mesh, where a caller's SPIFFE identity is its user id.
# It expects a secret named oncepay, with the entries database-url, direct-database-url and
# stripe-api-key. For each release, let the job finish before you apply the rest.
apiVersion: batch/v1
kind: Job
metadata: { name: oncepay-migrate }
spec:
  # No deadline: an index can take hours, and a run that is interrupted keeps what it has finished.
  ttlSecondsAfterFinished: 600
  template:
    # A sidecar would keep the job from ending.
    metadata: { labels: { sidecar.istio.io/inject: "false" } }
    spec:
      restartPolicy: OnFailure
      containers:
        - name: migrate
          image: oncepay
          # Of PostgreSQL itself, not of a pooler.
          args: [migrate, --database-url-file=/secrets/direct-database-url]
          volumeMounts: [{ name: secrets, mountPath: /secrets, readOnly: true }]
      volumes: [{ name: secrets, secret: { secretName: oncepay } }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: oncepay }
spec:
  replicas: 3
  selector: { matchLabels: { app: oncepay } }
  template:
    metadata:
      labels: { app: oncepay, sidecar.istio.io/inject: "true" }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
        proxy.istio.io/config: '{ "holdApplicationUntilProxyStarts": true, "terminationDrainDuration": "25s" }'
    spec:
      containers:
        - name: oncepay
          image: oncepay
          args:
            - serve
            - --auth=xfcc
            - --behind-proxy
            # Never an ingress gateway: all who come through one would be a single user.
            - --allowed-users=spiffe://cluster.local/ns/shop/sa/checkout
            - --drain-delay=5s
            - --processor=stripe
            - --database-url-file=/secrets/database-url
            - --stripe-api-key-file=/secrets/stripe-api-key
          ports: [{ containerPort: 50051 }, { containerPort: 9090 }]
          readinessProbe: { grpc: { port: 50051 }, periodSeconds: 2 }
          livenessProbe: { grpc: { port: 50051, service: liveness } }
          startupProbe: { grpc: { port: 50051, service: liveness }, failureThreshold: 12 }
          resources: { requests: { cpu: 500m, memory: 256Mi }, limits: { memory: 512Mi } }
          volumeMounts: [{ name: secrets, mountPath: /secrets, readOnly: true }]
      volumes: [{ name: secrets, secret: { secretName: oncepay } }]
---
apiVersion: v1
kind: Service
metadata: { name: oncepay }
spec:
  selector: { app: oncepay }
  ports: [{ name: grpc, port: 50051 }]
---
# Without this, a plaintext caller could write x-forwarded-client-cert itself.
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata: { name: oncepay }
spec:
  selector: { matchLabels: { app: oncepay } }
  mtls: { mode: STRICT }
---
# The mesh enforces the same list. Name your own workloads in both places.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: { name: oncepay }
spec:
  selector: { matchLabels: { app: oncepay } }
  action: ALLOW
  rules:
    - from: [{ source: { principals: [cluster.local/ns/shop/sa/checkout] } }]
      to: [{ operation: { ports: ["50051"] } }]
    - to: [{ operation: { ports: ["9090"] } }]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: { name: oncepay }
spec:
  hosts: [oncepay]
  http:
    - route: [{ destination: { host: oncepay } }]
      retries: { attempts: 3, retryOn: "connect-failure,reset,cancelled,unavailable,resource-exhausted" }
