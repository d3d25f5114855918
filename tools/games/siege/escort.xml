<?xml version="1.0" encoding="UTF-8"?>
<!-- Drives its route once, and stands still while an enemy is close. The route is the setting
     "route", as "x,y,z; x,y,z", or else the machine's ash_patrol_point buffer. -->
<root BTCPP_format="4" main_tree_to_execute="Escort">
  <include path="guns.xml"/>
  <BehaviorTree ID="Escort">
    <Parallel>
      <SubTree ID="Guns"/>
      <KeepRunningUntilFailure>
        <ReactiveFallback name="drive">
          <FindNearestEnemy name="blocked" range="15"/>
          <Patrol route="{route}" loop="false" within="0.5"/>
          <AlwaysSuccess name="wait"/>
        </ReactiveFallback>
      </KeepRunningUntilFailure>
    </Parallel>
  </BehaviorTree>
</root>
