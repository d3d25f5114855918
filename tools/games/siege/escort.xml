<?xml version="1.0" encoding="UTF-8"?>
<!-- Drives its objective's route, and stands still while an enemy is close. -->
<root BTCPP_format="4" main_tree_to_execute="Escort">
  <BehaviorTree ID="Escort">
    <ReactiveFallback name="drive">
      <FindNearestEnemy name="blocked" range="15"/>
      <ReactiveSequence name="follow the route">
        <NextRoutePoint point="{next}"/>
        <MoveTo goal="{next}"/>
      </ReactiveSequence>
    </ReactiveFallback>
  </BehaviorTree>
</root>
