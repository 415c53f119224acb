<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Mocha Tests" time="0.012" tests="3" failures="2">
  <testsuite name="Root Suite" timestamp="2026-12-27T10:54:03" tests="0" time="0.000" failures="0">
  </testsuite>
  <testsuite name="Basket" timestamp="2026-12-27T10:54:03" tests="2" file="/home/runner/work/widgets/widgets/test/basket.js" time="0.000" failures="1">
    <testcase name="Basket totals" time="0.000" classname="totals">
      <failure message="no price for the item" type="Error"><![CDATA[Error: no price for the item
    at Context.<anonymous> (test/basket.js:2:30)
    at process.processImmediate (node:internal/timers:483:21)]]></failure>
    </testcase>
    <testcase name="Basket opens" time="0.000" classname="opens">
    </testcase>
  </testsuite>
  <testsuite name="when empty" timestamp="2026-12-27T10:54:03" tests="1" file="/home/runner/work/widgets/widgets/test/basket.js" time="0.001" failures="1">
    <testcase name="Basket when empty says: nothing here" time="0.001" classname="says: nothing here">
      <failure message="the banner is missing" type="Error"><![CDATA[Error: the banner is missing
    at Context.<anonymous> (test/basket.js:4:73)
    at process.processImmediate (node:internal/timers:483:21)]]></failure>
    </testcase>
  </testsuite>
</testsuites>