<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="rspec" tests="3" skipped="1" failures="2" errors="0" time="0.105889" timestamp="2026-12-27T10:53:54+00:00" hostname="ci">
<properties>
<property name="seed" value="19540"/>
</properties>
<testcase classname="spec.shipment_spec" name="Shipment picks a carrier" file="./spec/shipment_spec.rb" time="0.000282"><failure message="no carrier serves this route" type="RuntimeError">Failure/Error: it(&quot;picks a carrier&quot;) { raise &quot;no carrier serves this route&quot; }

RuntimeError:
  no carrier serves this route
./spec/shipment_spec.rb:2:in `block (2 levels) in &lt;top (required)&gt;&apos;</failure></testcase>
<testcase classname="spec.shipment_spec" name="Shipment waits" file="./spec/shipment_spec.rb" time="0.000148"><skipped/></testcase>
<testcase classname="spec.shipment_spec" name="Shipment abroad adds duty" file="./spec/shipment_spec.rb" time="0.080841"><failure message="
expected: 2
     got: 1

(compared using ==)
" type="RSpec::Expectations::ExpectationNotMetError">Failure/Error: context(&quot;abroad&quot;) { it(&quot;adds duty&quot;) { expect(1).to eq(2) } }

  expected: 2
       got: 1

  (compared using ==)
./spec/shipment_spec.rb:4:in `block (3 levels) in &lt;top (required)&gt;&apos;</failure></testcase>
</testsuite>
