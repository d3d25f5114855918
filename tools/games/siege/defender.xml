<?xml version="1.0" encoding="UTF-8"?>
<!-- Backs off when badly hurt, and otherwise goes where the active objective needs it. -->
<root BTCPP_format="4" main_tree_to_execute="Defender">
  <include path="guns.xml"/>
  <BehaviorTree ID="Defender">
    <Parallel>
      <SubTree ID="Guns"/>
      <KeepRunningUntilFailure>
        <ReactiveFallback name="drive">
          <ReactiveSequence name="back off">
            <HealthBelow fraction="0.3"/>
            <FindNearestEnemy range="40" target="{enemy}"/>
            <KeepAway target="{enemy}" distance="40"/>
          </ReactiveSequence>
          <ReactiveSequence name="storm">
            <FindObjective kind="attack" target="{goal}"/>
            <Follow target="{goal}" distance="42"/>
          </ReactiveSequence>
          <ReactiveSequence name="escort">
            <FindObjective kind="escort" target="{goal}"/>
            <Follow target="{goal}" distance="32"/>
          </ReactiveSequence>
          <ReactiveSequence name="hunt">
            <FindObjective kind="extermination"/>
            <FindNearestEnemy target="{enemy}"/>
            <Follow target="{enemy}" distance="40"/>
          </ReactiveSequence>
          <AlwaysSuccess name="stand guard"/>
        </ReactiveFallback>
      </KeepRunningUntilFailure>
    </Parallel>
  </BehaviorTree>
</root>
