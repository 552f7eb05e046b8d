# The daemons, without a Redis: apply one of the overlays. They need the Secret firn-tokens.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - services.yaml
  - scaling.yaml
  - network-policy.yaml
configMapGenerator:
  - name: firn
    files: [firnd.conf]
images:
  - name: firn
    newTag: 0.1.0
