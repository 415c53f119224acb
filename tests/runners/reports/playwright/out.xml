<testsuites id="" name="" tests="8" failures="0" skipped="0" errors="3" time="5.6092260000000005">
<testsuite name="checkout.spec.js" timestamp="2026-12-27T10:20:37.300Z" hostname="chromium" tests="4" failures="0" skipped="0" time="0.019" errors="1">
<testcase name="Checkout › pays" classname="checkout.spec.js" time="0.006">
</testcase>
<testcase name="Checkout › as a guest › pays" classname="checkout.spec.js" time="0.005">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/checkout-Checkout-as-a-guest-pays-chromium/error-context.md]]
]]>
</system-out>
<error message="the lease of checkout-guest was lost" type="Error">
<![CDATA[  [chromium] › checkout.spec.js:7:5 › Checkout › as a guest › pays ─────────────────────────────────

    Error: the lease of checkout-guest was lost

       at ../../step.cjs:8

       6 |   fs.appendFileSync(process.env.RAN, `${name}\n`);
       7 |   if (mode === "all" || (!name.startsWith("ok") && (mode === "some" || (mode === "once" && isFirst)))) {
    >  8 |     throw new Error(`the lease of ${name} was lost`);
         |           ^
       9 |   }
      10 | };
      11 |
        at step (/home/runner/work/widgets/widgets/step.cjs:8:11)
        at /home/runner/work/widgets/widgets/e2e/tests/checkout.spec.js:7:24

    Error Context: ../test-results/checkout-Checkout-as-a-guest-pays-chromium/error-context.md
]]>
</error>
</testcase>
<testcase name="Checkout › as a guest › pays twice @smoke" classname="checkout.spec.js" time="0.006">
</testcase>
<testcase name="Checkout › waits for the webhook" classname="checkout.spec.js" time="0.002">
</testcase>
</testsuite>
<testsuite name="checkout.spec.js" timestamp="2026-12-27T10:20:37.300Z" hostname="webkit" tests="4" failures="0" skipped="0" time="0.027" errors="2">
<testcase name="Checkout › pays" classname="checkout.spec.js" time="0.007">
</testcase>
<testcase name="Checkout › as a guest › pays" classname="checkout.spec.js" time="0.006">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/checkout-Checkout-as-a-guest-pays-webkit/error-context.md]]
]]>
</system-out>
<error message="the lease of checkout-guest was lost" type="Error">
<![CDATA[  [webkit] › checkout.spec.js:7:5 › Checkout › as a guest › pays ───────────────────────────────────

    Error: the lease of checkout-guest was lost

       at ../../step.cjs:8

       6 |   fs.appendFileSync(process.env.RAN, `${name}\n`);
       7 |   if (mode === "all" || (!name.startsWith("ok") && (mode === "some" || (mode === "once" && isFirst)))) {
    >  8 |     throw new Error(`the lease of ${name} was lost`);
         |           ^
       9 |   }
      10 | };
      11 |
        at step (/home/runner/work/widgets/widgets/step.cjs:8:11)
        at /home/runner/work/widgets/widgets/e2e/tests/checkout.spec.js:7:24

    Error Context: ../test-results/checkout-Checkout-as-a-guest-pays-webkit/error-context.md
]]>
</error>
</testcase>
<testcase name="Checkout › as a guest › pays twice @smoke" classname="checkout.spec.js" time="0.008">
</testcase>
<testcase name="Checkout › waits for the webhook" classname="checkout.spec.js" time="0.006">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/checkout-Checkout-waits-for-the-webhook-webkit/error-context.md]]
]]>
</system-out>
<error message="the lease of checkout-hook was lost" type="Error">
<![CDATA[  [webkit] › checkout.spec.js:10:3 › Checkout › waits for the webhook ──────────────────────────────

    Error: the lease of checkout-hook was lost

       at ../../step.cjs:8

       6 |   fs.appendFileSync(process.env.RAN, `${name}\n`);
       7 |   if (mode === "all" || (!name.startsWith("ok") && (mode === "some" || (mode === "once" && isFirst)))) {
    >  8 |     throw new Error(`the lease of ${name} was lost`);
         |           ^
       9 |   }
      10 | };
      11 |
        at step (/home/runner/work/widgets/widgets/step.cjs:8:11)
        at /home/runner/work/widgets/widgets/e2e/tests/checkout.spec.js:10:54

    Error Context: ../test-results/checkout-Checkout-waits-for-the-webhook-webkit/error-context.md
]]>
</error>
</testcase>
</testsuite>
</testsuites>