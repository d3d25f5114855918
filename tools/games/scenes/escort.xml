<?xml version="1.0" encoding="UTF-8"?>
<!-- Drives the route of the escort objective whose target it is. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Escort">
    <ReactiveSequence>
      <NextRoutePoint point="{next}"/>
      <MoveTo goal="{next}"/>
    </ReactiveSequence>
  </BehaviorTree>
</root>
