<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="0" tests="2" time="0.155" timestamp="2026-12-27T10:20:28.233695+00:00" hostname="ci"><testcase classname="tests.test_orders" name="test_health" time="0.002" /><testcase classname="tests.test_orders.TestOrders" name="test_pool" time="0.003"><failure message="ConnectionError: the lease of worker-pool was lost">self = &lt;test_orders.TestOrders object at 0x7f4fd2f4e210&gt;
step = &lt;function step.&lt;locals&gt;.step at 0x7f4fd2f32200&gt;

    def test_pool(self, step):
&gt;       step("worker-pool")

tests/test_orders.py:7: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

name = 'worker-pool'

    def step(name):
        ran, mode = Path(os.environ["RAN"]), os.environ.get("FAILING")
        is_first = name not in ran.read_text().split()
        ran.write_text(f"{ran.read_text()}{name}\n")
        if mode == "all" or (not name.startswith("ok") and (mode == "some" or (mode == "once" and is_first))):
&gt;           raise ConnectionError(f"the lease of {name} was lost")
E           ConnectionError: the lease of worker-pool was lost

conftest.py:14: ConnectionError</failure></testcase></testsuite></testsuites>