<?xml version="1.0" encoding="UTF-8"?>
<!-- Fights what is close, and otherwise makes for the entity in the setting "objective", or with
     none for the nearest enemy. -->
<root BTCPP_format="4" main_tree_to_execute="Attacker">
  <include path="guns.xml"/>
  <BehaviorTree ID="Attacker">
    <Parallel>
      <SubTree ID="Guns"/>
      <KeepRunningUntilFailure>
        <ReactiveFallback name="drive">
          <ReactiveSequence name="fight">
            <FindNearestEnemy range="40" target="{enemy}"/>
            <Follow target="{enemy}" distance="22"/>
          </ReactiveSequence>
          <Follow name="advance" target="{objective}" distance="22"/>
          <ReactiveSequence name="hunt">
            <FindNearestEnemy target="{enemy}"/>
            <Follow target="{enemy}" distance="22"/>
          </ReactiveSequence>
          <AlwaysSuccess name="wait"/>
        </ReactiveFallback>
      </KeepRunningUntilFailure>
    </Parallel>
  </BehaviorTree>
</root>
