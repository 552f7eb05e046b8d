apiVersion: apps/v1
kind: Deployment
metadata:
  name: firn
spec:
  template:
    spec:
      containers:
        - name: firnd
          env:
            - name: FIRN_REDIS_URL
              valueFrom:
                secretKeyRef:
                  name: firn-redis
                  key: url
            - name: FIRN_REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: firn-redis
                  key: password
