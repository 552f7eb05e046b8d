# Callers are the pods of this namespace, and of any that is labelled firn-access=true. The daemons
# reach only DNS here; each overlay opens the way to its Redis.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: firn
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: firn
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels:
              firn-access: "true"
      ports:
        - port: 7470
        - port: 7471
        - port: 7472
  egress:
    - ports:
        - port: 53
          protocol: UDP
        - port: 53
          protocol: TCP
