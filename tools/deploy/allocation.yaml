apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    - matchLabels:
        agones.dev/fleet: ashlar
  metadata:
    annotations:
      ashlar/game: clash
      ashlar/players: "1"
