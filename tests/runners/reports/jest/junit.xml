<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="7" failures="4" errors="0" time="1.032">
  <testsuite name="Cart" errors="0" failures="4" skipped="0" timestamp="2026-12-27T10:20:30" time="0.559" tests="6">
    <testcase classname="Cart starts empty" name="Cart starts empty" time="0.004">
    </testcase>
    <testcase classname="Cart with a coupon updates the total (with tax) [5%]" name="Cart with a coupon updates the total (with tax) [5%]" time="0.002">
      <failure>Error: the lease of cart-total was lost
    at module.exports (/home/runner/work/widgets/widgets/step.cjs:8:11)
    at Object.step (/home/runner/work/widgets/widgets/web/cart/src/cart.test.js:6:53)
    at Promise.finally.completed (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/runner/work/widgets/widgets/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/runner/work/widgets/widgets/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="Cart formats USD prices" name="Cart formats USD prices" time="0.001">
    </testcase>
    <testcase classname="Cart formats EUR prices" name="Cart formats EUR prices" time="0.001">
      <failure>Error: the lease of cart-eur was lost
    at module.exports (/home/runner/work/widgets/widgets/step.cjs:8:11)
    at step (/home/runner/work/widgets/widgets/web/cart/src/cart.test.js:8:60)
    at Object.&lt;anonymous&gt; (/home/runner/work/widgets/widgets/node_modules/jest-each/build/index.js:80:140)
    at Promise.finally.completed (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/runner/work/widgets/widgets/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/runner/work/widgets/widgets/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="Cart says &quot;it&apos;s 空&quot; / done" name="Cart says &quot;it&apos;s 空&quot; / done" time="0.001">
      <failure>Error: the lease of cart-quotes was lost
    at module.exports (/home/runner/work/widgets/widgets/step.cjs:8:11)
    at Object.step (/home/runner/work/widgets/widgets/web/cart/src/cart.test.js:9:38)
    at Promise.finally.completed (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/runner/work/widgets/widgets/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/runner/work/widgets/widgets/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname=" renders" name=" renders" time="0.001">
      <failure>Error: the lease of cart-renders was lost
    at module.exports (/home/runner/work/widgets/widgets/step.cjs:8:11)
    at Object.step (/home/runner/work/widgets/widgets/web/cart/src/cart.test.js:11:23)
    at Promise.finally.completed (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/home/runner/work/widgets/widgets/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/home/runner/work/widgets/widgets/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/home/runner/work/widgets/widgets/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-27T10:20:31" time="0.041" tests="1">
    <testcase classname=" renders" name=" renders" time="0.001">
    </testcase>
  </testsuite>
</testsuites>