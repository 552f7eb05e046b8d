# One address, for HTTP and gRPC callers.
apiVersion: v1
kind: Service
metadata:
  name: firn
  labels:
    app.kubernetes.io/name: firn
spec:
  selector:
    app.kubernetes.io/name: firn
  ports:
    - name: tcp-nng
      appProtocol: tcp
      port: 7470
    - name: http
      appProtocol: http
      port: 7471
    - name: grpc
      appProtocol: grpc
      port: 7472
---
# Every ready pod's address, for libfirn and for gRPC clients that balance by themselves.
apiVersion: v1
kind: Service
metadata:
  name: firn-headless
  labels:
    app.kubernetes.io/name: firn
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: firn
  ports:
    - name: tcp-nng
      appProtocol: tcp
      port: 7470
    - name: http
      appProtocol: http
      port: 7471
    - name: grpc
      appProtocol: grpc
      port: 7472
