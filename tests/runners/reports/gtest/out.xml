<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="2" disabled="0" errors="0" time="0" timestamp="2026-12-27T10:21:59.843" name="AllTests">
  <testsuite name="Ring" tests="2" failures="1" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-27T10:21:59.843">
    <testcase name="Wraps" file="/home/runner/work/widgets/widgets/native/ring_test.cc" line="10" status="run" result="completed" time="0" timestamp="2026-12-27T10:21:59.843" classname="Ring">
      <failure message="/home/runner/work/widgets/widgets/native/ring_test.cc:7&#x0A;Failed&#x0A;the lease of ring-wraps was lost" type=""><![CDATA[/home/runner/work/widgets/widgets/native/ring_test.cc:7
Failed
the lease of ring-wraps was lost]]></failure>
    </testcase>
    <testcase name="WrapsTwice" file="/home/runner/work/widgets/widgets/native/ring_test.cc" line="11" status="run" result="completed" time="0" timestamp="2026-12-27T10:21:59.843" classname="Ring" />
  </testsuite>
  <testsuite name="Rings/Sized" tests="2" failures="1" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-27T10:21:59.843">
    <testcase name="Fills/0" value_param="0" file="/home/runner/work/widgets/widgets/native/ring_test.cc" line="14" status="run" result="completed" time="0" timestamp="2026-12-27T10:21:59.843" classname="Rings/Sized" />
    <testcase name="Fills/1" value_param="1" file="/home/runner/work/widgets/widgets/native/ring_test.cc" line="14" status="run" result="completed" time="0" timestamp="2026-12-27T10:21:59.843" classname="Rings/Sized">
      <failure message="/home/runner/work/widgets/widgets/native/ring_test.cc:7&#x0A;Failed&#x0A;the lease of ring-large was lost" type=""><![CDATA[/home/runner/work/widgets/widgets/native/ring_test.cc:7
Failed
the lease of ring-large was lost]]></failure>
    </testcase>
  </testsuite>
</testsuites>
