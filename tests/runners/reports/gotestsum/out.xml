<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="4" errors="0" time="27.115987">
	<testsuite tests="1" failures="0" time="0.008000" name="example.com/acme/shop/cache" timestamp="2026-12-27T10:20:43Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/acme/shop/cache" name="TestGet" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="6" failures="4" time="0.007000" name="example.com/acme/shop/queue" timestamp="2026-12-27T10:20:43Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/acme/shop/queue" name="TestDrain/busy/two_consumers_(1+1)" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDrain/busy/two_consumers_(1+1)&#xA;    drain_test.go:12: the lease of queue-two was lost&#xA;--- FAIL: TestDrain/busy/two_consumers_(1+1) (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/acme/shop/queue" name="TestDrain/busy" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDrain/busy&#xA;--- FAIL: TestDrain/busy (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/acme/shop/queue" name="TestDrain" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestDrain&#xA;--- FAIL: TestDrain (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/acme/shop/queue" name="TestGet" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestGet&#xA;    queue_test.go:9: the lease of queue-get was lost&#xA;--- FAIL: TestGet (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/acme/shop/queue" name="TestDrain/empty_queue" time="0.000000"></testcase>
		<testcase classname="example.com/acme/shop/queue" name="TestGetAll" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="0" failures="0" time="0.000000" name="example.com/acme/shop/step" timestamp="2026-12-27T10:20:43Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
	</testsuite>
</testsuites>