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
            - name: FIRN_DATACENTER
              valueFrom:
                configMapKeyRef:
                  name: firn-region
                  key: datacenter
