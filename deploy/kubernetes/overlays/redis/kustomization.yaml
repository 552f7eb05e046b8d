# Firn with one durable Redis. It needs the Secrets firn-tokens and firn-redis.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - redis.yaml
  - network-policy.yaml
patches:
  - path: firnd.yaml
