apiVersion: apps/v1
kind: Deployment
metadata:
  name: monitor
spec:
  # Each monitor counts everything, so a second would double the sums in Prometheus.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: catstream-monitor }
  template:
    metadata:
      labels: { app.kubernetes.io/name: catstream-monitor }
    spec:
      terminationGracePeriodSeconds: 20
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: monitor
          image: catstream
          args: [monitor, "--kafka=$(KAFKA)", --host=0.0.0.0, --port=8000]
          envFrom:
            - configMapRef: { name: catstream }
            - secretRef: { name: catstream }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          ports:
            - { name: http, containerPort: 8000 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe: # Not /readyz: Prometheus must reach it while Kafka is away.
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: cache, mountPath: /cache }
            - { name: tmp, mountPath: /tmp }
            - { name: tls, mountPath: /tls, readOnly: true }
      volumes:
        - { name: cache, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - { name: tls, secret: { secretName: catstream-tls, optional: true } }
---
apiVersion: v1
kind: Service
metadata:
  name: monitor
spec:
  selector: { app.kubernetes.io/name: catstream-monitor }
  ports:
    - { name: http, port: 8000, targetPort: http }
