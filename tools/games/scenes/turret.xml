<?xml version="1.0" encoding="UTF-8"?>
<!-- Stays where it is, and fires at the nearest enemy. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Turret">
    <ReactiveSequence>
      <FindNearestEnemy target="{enemy}"/>
      <FireAt target="{enemy}"/>
    </ReactiveSequence>
  </BehaviorTree>
</root>
