<root><include path="a/../b.xml"/><BehaviorTree><Any/></BehaviorTree></root>
