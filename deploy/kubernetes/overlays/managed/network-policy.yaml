# Add `to` with your Redis's addresses, and its ports if they are not these.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: firn-to-redis
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: firn
  policyTypes: [Egress]
  egress:
    - ports:
        - port: 6378
          endPort: 6380
