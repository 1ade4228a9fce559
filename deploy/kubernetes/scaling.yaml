apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker
spec:
  scaleTargetRef: { name: worker }
  minReplicaCount: 2
  maxReplicaCount: 12 # One for each partition.
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: # Every change moves profiles between workers, so changes are few.
        scaleUp:
          stabilizationWindowSeconds: 60
          policies: [{ type: Pods, value: 2, periodSeconds: 120 }]
        scaleDown:
          stabilizationWindowSeconds: 900
          policies: [{ type: Pods, value: 1, periodSeconds: 300 }]
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: set-by-kustomization
        consumerGroup: catstream
        topic: catstream-events
        lagThreshold: "50" # Waiting events for each worker.
        offsetResetPolicy: earliest
