<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="tokenizer" time="0.003861" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="ci">
		<testcase name="copes with a blank line" time="0.001923" classname="test" failure="the lease of cli-tokenizer was lost">
			<failure type="testCodeFailure" message="the lease of cli-tokenizer was lost">
Error [ERR_TEST_FAILURE]: the lease of cli-tokenizer was lost
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: the lease of cli-tokenizer was lost
      at module.exports (/home/runner/work/widgets/widgets/step.cjs:8:11)
      at TestContext.&lt;anonymous> (/home/runner/work/widgets/widgets/tools/cli/test/parse.test.js:5:41)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.start (node:internal/test_runner/test:702:17)
      at node:internal/test_runner/test:1133:71
      at node:internal/per_context/primordials:482:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:450:29)
      at node:internal/per_context/primordials:482:9
}
			</failure>
		</testcase>
	</testsuite>
	<testsuite name="formatter" time="0.001648" disabled="0" errors="0" tests="2" failures="1" skipped="0" hostname="ci">
		<testcase name="copes with a blank line" time="0.000548" classname="test"/>
		<testsuite name="tables" time="0.000630" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="ci">
			<testcase name="pads #1 (wide)" time="0.000433" classname="test" failure="the lease of cli-pads was lost">
				<failure type="testCodeFailure" message="the lease of cli-pads was lost">
Error [ERR_TEST_FAILURE]: the lease of cli-pads was lost
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: the lease of cli-pads was lost
      at module.exports (/home/runner/work/widgets/widgets/step.cjs:8:11)
      at TestContext.&lt;anonymous> (/home/runner/work/widgets/widgets/tools/cli/test/parse.test.js:10:34)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.start (node:internal/test_runner/test:702:17)
      at node:internal/test_runner/test:1133:71
      at node:internal/per_context/primordials:482:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:450:29)
      at node:internal/per_context/primordials:482:9
}
				</failure>
			</testcase>
		</testsuite>
	</testsuite>
	<testcase name="starts" time="0.000376" classname="test" failure="the lease of cli-starts was lost">
		<failure type="testCodeFailure" message="the lease of cli-starts was lost">
[Error [ERR_TEST_FAILURE]: the lease of cli-starts was lost] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: the lease of cli-starts was lost
      at module.exports (/home/runner/work/widgets/widgets/step.cjs:8:11)
      at TestContext.&lt;anonymous> (/home/runner/work/widgets/widgets/tools/cli/test/parse.test.js:13:22)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Suite.postRun (node:internal/test_runner/test:889:19)
      at Suite.run (node:internal/test_runner/test:1150:10)
      at async Test.processPendingSubtests (node:internal/test_runner/test:526:7)
}
		</failure>
	</testcase>
	<!-- tests 4 -->
	<!-- suites 3 -->
	<!-- pass 1 -->
	<!-- fail 3 -->
	<!-- cancelled 0 -->
	<!-- skipped 0 -->
	<!-- todo 0 -->
	<!-- duration_ms 484.216664 -->
</testsuites>
