<?xml version="1.0" encoding="UTF-8"?>
<!-- Meets enemies that come near, backs off when badly hurt, and otherwise returns to the point in
     the setting "post", if it has one. -->
<root BTCPP_format="4" main_tree_to_execute="Defender">
  <include path="guns.xml"/>
  <BehaviorTree ID="Defender">
    <Parallel>
      <SubTree ID="Guns"/>
      <KeepRunningUntilFailure>
        <ReactiveFallback name="drive">
          <ReactiveSequence name="back off">
            <HealthBelow fraction="0.3"/>
            <FindNearestEnemy range="60" target="{enemy}"/>
            <KeepAway target="{enemy}" distance="20"/>
          </ReactiveSequence>
          <ReactiveSequence name="meet">
            <FindNearestEnemy range="60" target="{enemy}"/>
            <Follow target="{enemy}" distance="40"/>
          </ReactiveSequence>
          <MoveTo name="go back" goal="{post}" within="2"/>
          <AlwaysSuccess name="wait"/>
        </ReactiveFallback>
      </KeepRunningUntilFailure>
    </Parallel>
  </BehaviorTree>
</root>
