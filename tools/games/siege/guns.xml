<?xml version="1.0" encoding="UTF-8"?>
<!-- Fires at the nearest enemy whenever the guns can. It never ends: run it beside the driving. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Guns">
    <KeepRunningUntilFailure>
      <ForceSuccess>
        <ReactiveSequence>
          <FindNearestEnemy target="{mark}"/>
          <FireAt target="{mark}"/>
        </ReactiveSequence>
      </ForceSuccess>
    </KeepRunningUntilFailure>
  </BehaviorTree>
</root>
