<root BTCPP_format="4" main_tree_to_execute="Main">
  <BehaviorTree ID="Main">
    <ReactiveSequence>
      <RunOnce><Script code="n := 0; q := '1;2'"/></RunOnce>
      <Parallel success_count="1" _post="n += 1">
        <SubTree ID="Sub" _autoremap="true" k="{n}" _while="n != 3"/>
        <LoopInt queue="{q}" value="{v}"><Timeout msec="20"><Any in="{v}" out="{=}"/></Timeout></LoopInt>
        <TryCatch catch_on_halt="true"><Sleep msec="30"/><UnsetBlackboard key="v"/></TryCatch>
      </Parallel>
    </ReactiveSequence>
  </BehaviorTree>
  <BehaviorTree ID="Sub">
    <Switch2 variable="{k}" case_1="0" case_2="1">
      <SequenceWithMemory><Any/><WasEntryUpdated entry="n"/></SequenceWithMemory>
      <Repeat num_cycles="2"><Precondition if="k"><Action ID="Any"/></Precondition></Repeat>
      <WhileDoElse><Any/><Delay delay_msec="1"><Any/></Delay></WhileDoElse>
    </Switch2>
  </BehaviorTree>
  <TreeNodesModel><SubTree ID="Sub"><input_port name="k" default="1"/></SubTree></TreeNodesModel>
</root>
