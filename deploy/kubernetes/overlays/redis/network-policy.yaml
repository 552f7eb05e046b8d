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
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: firn-redis
---
# Whoever can write to Redis can cause duplicate IDs, so only the daemons and Redis itself may.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: firn-redis
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: firn-redis
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [firn, firn-redis]
