<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="tokenizer" time="0.007803" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="ci">
		<testcase name="copes with a blank line" time="0.003441" classname="test" file="/home/runner/work/widgets/widgets/tools/cli/test/parse.test.js" failure="the lease of cli-tokenizer was lost">
			<failure type="testCodeFailure" message="the lease of cli-tokenizer was lost">
Error [ERR_TEST_FAILURE]: the lease of cli-tokenizer was lost
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: the lease of cli-tokenizer was lost
      at module.exports (/home/runner/work/widgets/widgets/step.cjs:8:11)
      at TestContext.&lt;anonymous> (/home/runner/work/widgets/widgets/tools/cli/test/parse.test.js:5:41)
      at Test.runInAsyncScope (node:async_hooks:227:14)
      at Test.run (node:internal/test_runner/test:1306:25)
      at Test.start (node:internal/test_runner/test:1177:17)
      at node:internal/test_runner/test:1769:71
      at node:internal/per_context/primordials:466:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:435:3)
      at node:internal/per_context/primordials:466:9
}
			</failure>
		</testcase>
	</testsuite>
	<testsuite name="formatter" time="0.002715" disabled="0" errors="0" tests="2" failures="1" skipped="0" hostname="ci">
		<testcase name="copes with a blank line" time="0.000877" classname="test" file="/home/runner/work/widgets/widgets/tools/cli/test/parse.test.js"/>
		<testsuite name="tables" time="0.001094" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="ci">
			<testcase name="pads #1 (wide)" time="0.000733" classname="test" file="/home/runner/work/widgets/widgets/tools/cli/test/parse.test.js" failure="the lease of cli-pads was lost">
				<failure type="testCodeFailure" message="the lease of cli-pads was lost">
Error [ERR_TEST_FAILURE]: the lease of cli-pads was lost
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: the lease of cli-pads was lost
      at module.exports (/home/runner/work/widgets/widgets/step.cjs:8:11)
      at TestContext.&lt;anonymous> (/home/runner/work/widgets/widgets/tools/cli/test/parse.test.js:10:34)
      at Test.runInAsyncScope (node:async_hooks:227:14)
      at Test.run (node:internal/test_runner/test:1306:25)
      at Test.start (node:internal/test_runner/test:1177:17)
      at node:internal/test_runner/test:1769:71
      at node:internal/per_context/primordials:466:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:435:3)
      at node:internal/per_context/primordials:466:9
}
				</failure>
			</testcase>
		</testsuite>
	</testsuite>
	<testcase name="starts" time="0.000444" classname="test" file="/home/runner/work/widgets/widgets/tools/cli/test/parse.test.js" failure="the lease of cli-starts was lost">
		<failure type="testCodeFailure" message="the lease of cli-starts was lost">
[Error [ERR_TEST_FAILURE]: the lease of cli-starts was lost] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: the lease of cli-starts was lost
      at module.exports (/home/runner/work/widgets/widgets/step.cjs:8:11)
      at TestContext.&lt;anonymous> (/home/runner/work/widgets/widgets/tools/cli/test/parse.test.js:13:22)
      at Test.runInAsyncScope (node:async_hooks:227:14)
      at Test.run (node:internal/test_runner/test:1306:25)
      at Test.processPendingSubtests (node:internal/test_runner/test:897:18)
      at Suite.postRun (node:internal/test_runner/test:1447:19)
      at Suite.run (node:internal/test_runner/test:1786:10)
      at async Test.processPendingSubtests (node:internal/test_runner/test:897:7)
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
	<!-- duration_ms 439.422131 -->
</testsuites>
