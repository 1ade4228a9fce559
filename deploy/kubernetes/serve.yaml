apiVersion: apps/v1
kind: Deployment
metadata:
  name: serve
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: catstream-serve }
  template:
    metadata:
      labels: { app.kubernetes.io/name: catstream-serve }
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
        - name: serve
          image: catstream
          args: [serve, "--kafka=$(KAFKA)", --host=0.0.0.0, --port=8080]
          envFrom:
            - configMapRef: { name: catstream }
            - secretRef: { name: catstream }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: http }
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
            - { name: tokens, mountPath: /runs/profiles, readOnly: true }
      volumes:
        - { name: cache, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - { name: tls, secret: { secretName: catstream-tls, optional: true } }
        - { name: tokens, secret: { secretName: catstream-tokens, optional: true } }
---
apiVersion: v1
kind: Service
metadata:
  name: serve
spec:
  selector: { app.kubernetes.io/name: catstream-serve }
  ports:
    - { name: http, port: 8080, targetPort: http }
