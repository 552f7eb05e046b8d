# Firn with a Redis outside the cluster. It needs the Secret firn-tokens, and the Secret firn-redis
# with the keys `url` and `password`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - network-policy.yaml
patches:
  - path: firnd.yaml
