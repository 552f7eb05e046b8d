# One of several regions, each with its own Redis. Besides the Secrets of ../sentinel it needs the
# ConfigMap firn-region, whose `datacenter` differs in every region. That number has no default,
# because two regions with the same one would issue the same IDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../sentinel
patches:
  - path: firnd.yaml
