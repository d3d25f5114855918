<?xml version="1.0" encoding="UTF-8"?>
<!-- Closes in until it has a line of fire, and ducks behind cover once when it is badly hurt. -->
<root BTCPP_format="4" main_tree_to_execute="Enemy">
  <include path="../siege/guns.xml"/>
  <BehaviorTree ID="Enemy">
    <Parallel>
      <SubTree ID="Guns"/>
      <KeepRunningUntilFailure>
        <ReactiveFallback name="drive">
          <ReactiveSequence name="duck">
            <HealthBelow fraction="0.4"/>
            <FindNearestEnemy target="{threat}"/>
            <RunOnce then_skip="false">
              <ForceFailure>
                <Sequence>
                  <TakeCover target="{threat}" range="35"/>
                  <Sleep msec="3000"/>
                </Sequence>
              </ForceFailure>
            </RunOnce>
          </ReactiveSequence>
          <ReactiveSequence name="stand and shoot">
            <FindNearestEnemy range="42" target="{enemy}"/>
            <HasLineOfFire target="{enemy}"/>
          </ReactiveSequence>
          <ReactiveSequence name="hunt">
            <FindNearestEnemy target="{enemy}"/>
            <Follow target="{enemy}" distance="16"/>
          </ReactiveSequence>
          <ForceSuccess name="make for the depot">
            <MoveTo goal="60,112,0" within="30"/>
          </ForceSuccess>
        </ReactiveFallback>
      </KeepRunningUntilFailure>
    </Parallel>
  </BehaviorTree>
</root>
