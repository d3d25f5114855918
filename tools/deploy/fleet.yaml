apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: ashlar
spec:
  replicas: 2
  scheduling: Packed
  strategy:
    type: RollingUpdate
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 7777
          protocol: UDP
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      lists:
        players:
          capacity: 256
      eviction:
        safe: Never
      template:
        metadata:
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "9100"
        spec:
          # The server takes at most 16 s: see the README.
          terminationGracePeriodSeconds: 30
          containers:
            - name: ashlar
              image: registry.example/ashlar:latest
              args:
                - serve
                - clash
                - --listen=0.0.0.0
                - --token-key-file=/keys/game.key
                - --protocol-id=7
                - --metrics-port=9100
                - --log=json
              resources:
                requests: {cpu: 250m, memory: 128Mi}
                limits: {memory: 512Mi}
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: keys, mountPath: /keys, readOnly: true}
          volumes:
            - name: keys
              secret: {secretName: ashlar-keys}
