<?xml version="1.0" encoding="UTF-8"?>
<!-- Drives its objective's route, and tells the script when it is first hit. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Convoy">
    <ReactiveSequence>
      <ForceSuccess>
        <Sequence>
          <HealthBelow fraction="1"/>
          <RunOnce>
            <RaiseSignal signal="hauler under fire"/>
          </RunOnce>
        </Sequence>
      </ForceSuccess>
      <NextRoutePoint point="{next}"/>
      <MoveTo goal="{next}"/>
    </ReactiveSequence>
  </BehaviorTree>
</root>
