apiVersion: apps/v1
kind: Deployment
metadata:
  name: warmer
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: warmer
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: *labels
    spec:
      # Or a Service named warmer would set WARMER_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # The pause before stopping, and then up to 25 s for calls under way.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: *labels}
      initContainers:
        # numba uses only a cache that it can write to, and the image's is read-only here.
        - name: copy-kernels
          image: warmer
          command: [cp, -r, /kernels/., /copy]
          volumeMounts:
            - {name: kernels, mountPath: /copy}
          securityContext: &locked
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
      containers:
        - name: warmer
          image: warmer
          envFrom:
            - secretRef: {name: warmer}
          env:
            - name: WARMER_WORKERS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
            - {name: WARMER_METRICS_HOST, value: 0.0.0.0}
            - {name: WARMER_METRICS_PORT, value: "9090"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9090}
          resources:
            requests: {cpu: "2", memory: 2Gi, ephemeral-storage: 10Gi}
            limits: {memory: 2Gi}
          # Only readiness follows Redis, since a restart would not bring Redis back.
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 2
            timeoutSeconds: 2
          startupProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            tcpSocket: {port: grpc}
          lifecycle:
            # Time for the pod to leave the Service before it refuses calls.
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: cache, mountPath: /cache}
            - {name: kernels, mountPath: /kernels}
            - {name: tmp, mountPath: /tmp}
          securityContext: *locked
      volumes:
        - {name: cache, emptyDir: {}}
        - {name: kernels, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
# Headless, so that a client gets every pod's address and can balance call by call.
apiVersion: v1
kind: Service
metadata:
  name: warmer
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: warmer
  ports:
    - {name: grpc, port: 50051, appProtocol: kubernetes.io/h2c}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: warmer
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: warmer
