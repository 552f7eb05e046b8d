# Firn with three durable Redises, each beside a Sentinel. It needs the Secrets firn-tokens and
# firn-redis.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../redis
  - disruption-budget.yaml
configMapGenerator:
  - name: firn-redis
    files: [start.sh]
patches:
  - path: redis.yaml
  - path: firnd.yaml
