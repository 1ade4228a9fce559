apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: catstream-worker }
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    metadata:
      labels: { app.kubernetes.io/name: catstream-worker }
    spec:
      # On SIGTERM a worker takes up to 20 s to finish its events, commit and leave the group.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: catstream
          args:
            - worker
            - --model=/data/model
            - --kafka=$(KAFKA)
            - --memory=1024
            - --host=0.0.0.0
            - --port=8001
          envFrom:
            - configMapRef: { name: catstream }
            - secretRef: { name: catstream }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          ports:
            - { name: probes, containerPort: 8001 }
          startupProbe: # A new pod compiles the kernels first.
            httpGet: { path: /healthz, port: probes }
            periodSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: probes }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: probes }
            periodSeconds: 20
            timeoutSeconds: 15
            failureThreshold: 6
          resources:
            requests: { cpu: "1", memory: 1536Mi }
            limits: { memory: 3Gi }
          volumeMounts:
            - { name: data, mountPath: /data, readOnly: true }
            - { name: cache, mountPath: /cache }
            - { name: tmp, mountPath: /tmp }
            - { name: tls, mountPath: /tls, readOnly: true }
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: catstream-model, readOnly: true }
        - { name: cache, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - { name: tls, secret: { secretName: catstream-tls, optional: true } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: catstream-worker }
