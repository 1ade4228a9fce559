# Needs a Kafka cluster, KEDA, the Secret `catstream` and a model: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: catstream
resources: [worker.yaml, scaling.yaml, serve.yaml, monitor.yaml]

images:
  - name: catstream
    newName: registry.example.com/catstream
    newTag: 0.2.0

configMapGenerator:
  - name: catstream
    literals:
      - KAFKA=kafka.kafka.svc:9092

replacements:
  - source: { kind: ConfigMap, name: catstream, fieldPath: data.KAFKA }
    targets:
      - select: { kind: ScaledObject }
        fieldPaths: [spec.triggers.0.metadata.bootstrapServers]
