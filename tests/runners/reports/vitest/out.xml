<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="4" failures="2" errors="0" time="0.026177537">
    <testsuite name="src/button.test.ts" timestamp="2026-12-27T10:20:34.502Z" hostname="ci" tests="3" failures="2" errors="0" skipped="0" time="0.018021613">
        <testcase classname="src/button.test.ts" name="Button &gt; has a label" time="0.005222182">
        </testcase>
        <testcase classname="src/button.test.ts" name="Button &gt; on click &gt; fires once (a &gt; b)" time="0.007259734">
            <failure message="the lease of button-click was lost" type="Error">
Error: the lease of button-click was lost
 ❯ module.exports ../../step.cjs:8:11
 ❯ src/button.test.ts:7:38
            </failure>
        </testcase>
        <testcase classname="src/button.test.ts" name="renders" time="0.00136609">
            <failure message="the lease of button-renders was lost" type="Error">
Error: the lease of button-renders was lost
 ❯ module.exports ../../step.cjs:8:11
 ❯ src/button.test.ts:10:23
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="src/icon.test.ts" timestamp="2026-12-27T10:20:34.509Z" hostname="ci" tests="1" failures="0" errors="0" skipped="0" time="0.008155924">
        <testcase classname="src/icon.test.ts" name="renders" time="0.005151843">
        </testcase>
    </testsuite>
</testsuites>
