apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: firn
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: firn
  minReplicas: 3
  maxReplicas: 12 # with one datacenter's 32 slots, this leaves room for a rollout
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 200 # half a core
  behavior:
    # Slowly, since a pod takes its reserve with it.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - type: Pods
          value: 1
          periodSeconds: 300
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: firn
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: firn
