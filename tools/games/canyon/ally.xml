<?xml version="1.0" encoding="UTF-8"?>
<!-- Hides when badly hurt, and otherwise goes where the active objective needs it. -->
<root BTCPP_format="4" main_tree_to_execute="Ally">
  <include path="../siege/guns.xml"/>
  <BehaviorTree ID="Ally">
    <Parallel>
      <SubTree ID="Guns"/>
      <KeepRunningUntilFailure>
        <ReactiveFallback name="drive">
          <ReactiveSequence name="hide">
            <HealthBelow fraction="0.3"/>
            <FindNearestEnemy range="60" target="{enemy}"/>
            <TakeCover target="{enemy}" range="40"/>
          </ReactiveSequence>
          <ReactiveSequence name="escort">
            <FindObjective kind="escort" target="{goal}"/>
            <Follow target="{goal}" distance="26"/>
          </ReactiveSequence>
          <ReactiveSequence name="stand and shoot">
            <FindNearestEnemy target="{enemy}"/>
            <HasLineOfFire target="{enemy}"/>
          </ReactiveSequence>
          <ReactiveSequence name="guard">
            <FindObjective kind="defend" target="{goal}"/>
            <Follow target="{goal}" distance="26"/>
          </ReactiveSequence>
          <ReactiveSequence name="hunt">
            <FindNearestEnemy target="{enemy}"/>
            <Follow target="{enemy}" distance="24"/>
          </ReactiveSequence>
          <ForceSuccess name="make for the plateau">
            <MoveTo goal="280,92,5" within="24"/>
          </ForceSuccess>
        </ReactiveFallback>
      </KeepRunningUntilFailure>
    </Parallel>
  </BehaviorTree>
</root>
