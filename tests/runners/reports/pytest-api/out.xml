<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="3" skipped="0" tests="4" time="0.141" timestamp="2026-12-27T10:20:27.345311+00:00" hostname="ci"><testcase classname="tests.test_orders" name="test_health" time="0.002"><failure message="ConnectionError: the lease of api-health was lost">step = &lt;function step.&lt;locals&gt;.step at 0x7f2e58d5fec0&gt;

    def test_health(step):
&gt;       step("api-health")

tests/test_orders.py:5: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

name = 'api-health'

    def step(name):
        ran, mode = Path(os.environ["RAN"]), os.environ.get("FAILING")
        is_first = name not in ran.read_text().split()
        ran.write_text(f"{ran.read_text()}{name}\n")
        if mode == "all" or (not name.startswith("ok") and (mode == "some" or (mode == "once" and is_first))):
&gt;           raise ConnectionError(f"the lease of {name} was lost")
E           ConnectionError: the lease of api-health was lost

conftest.py:14: ConnectionError</failure></testcase><testcase classname="tests.test_orders" name="test_total[US dollar]" time="0.002" /><testcase classname="tests.test_orders" name="test_total[euro (EU)]" time="0.002"><failure message="ConnectionError: the lease of api-euro was lost">step = &lt;function step.&lt;locals&gt;.step at 0x7f2e58d2d300&gt;, currency = '€'
name = 'api-euro'

    @pytest.mark.parametrize(("currency", "name"), [("$", "ok-api-dollar"), ("€", "api-euro")], ids=["US dollar", "euro (EU)"])
    def test_total(step, currency, name):
&gt;       step(name)

tests/test_orders.py:10: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

name = 'api-euro'

    def step(name):
        ran, mode = Path(os.environ["RAN"]), os.environ.get("FAILING")
        is_first = name not in ran.read_text().split()
        ran.write_text(f"{ran.read_text()}{name}\n")
        if mode == "all" or (not name.startswith("ok") and (mode == "some" or (mode == "once" and is_first))):
&gt;           raise ConnectionError(f"the lease of {name} was lost")
E           ConnectionError: the lease of api-euro was lost

conftest.py:14: ConnectionError</failure></testcase><testcase classname="tests.test_orders.TestOrders" name="test_pool" time="0.002"><failure message="ConnectionError: the lease of api-pool was lost">self = &lt;test_orders.TestOrders object at 0x7f2e58d73050&gt;
step = &lt;function step.&lt;locals&gt;.step at 0x7f2e58d2d6c0&gt;

    def test_pool(self, step):
&gt;       step("api-pool")

tests/test_orders.py:15: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

name = 'api-pool'

    def step(name):
        ran, mode = Path(os.environ["RAN"]), os.environ.get("FAILING")
        is_first = name not in ran.read_text().split()
        ran.write_text(f"{ran.read_text()}{name}\n")
        if mode == "all" or (not name.startswith("ok") and (mode == "some" or (mode == "once" and is_first))):
&gt;           raise ConnectionError(f"the lease of {name} was lost")
E           ConnectionError: the lease of api-pool was lost

conftest.py:14: ConnectionError</failure></testcase></testsuite></testsuites>