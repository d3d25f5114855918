<?xml version="1.0" encoding="UTF-8"?>
<!-- Closes on the nearest enemy. Shoots at what the defenders must keep alive when that is in
     range, and otherwise at the nearest. -->
<root BTCPP_format="4" main_tree_to_execute="Attacker">
  <BehaviorTree ID="Attacker">
    <Parallel>
      <KeepRunningUntilFailure name="guns">
        <ReactiveFallback>
          <Sequence name="the prize">
            <Fallback>
              <FindObjective kind="escort" target="{prize}"/>
              <FindObjective kind="defend" target="{prize}"/>
            </Fallback>
            <FireAt target="{prize}"/>
          </Sequence>
          <ReactiveSequence name="the nearest">
            <FindNearestEnemy target="{mark}"/>
            <FireAt target="{mark}"/>
          </ReactiveSequence>
          <AlwaysSuccess name="hold fire"/>
        </ReactiveFallback>
      </KeepRunningUntilFailure>
      <KeepRunningUntilFailure name="drive">
        <ForceSuccess>
          <ReactiveSequence name="hunt">
            <FindNearestEnemy target="{enemy}"/>
            <Follow target="{enemy}" distance="22"/>
          </ReactiveSequence>
        </ForceSuccess>
      </KeepRunningUntilFailure>
    </Parallel>
  </BehaviorTree>
</root>
