apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: ashlar
spec:
  fleetName: ashlar
  policy:
    type: Buffer
    buffer:
      bufferSize: 2
      minReplicas: 2
      maxReplicas: 20
