<root main_tree_to_execute="Main">
  <BehaviorTree ID="Main">
    <SequenceStar>
      <SetBlackboard output_key="a" value="1"/>
      <Parallel success_threshold="1"><SubTree ID="Sub" b="a"/><SubTreePlus ID="Sub" b="1"/></Parallel>
    </SequenceStar>
  </BehaviorTree>
  <BehaviorTree ID="Sub">
    <BlackboardCheckInt value_A="${b}" value_B="1">
      <RetryUntilSuccessful num_attempts="-1"><Any/></RetryUntilSuccessful>
    </BlackboardCheckInt>
  </BehaviorTree>
</root>
