<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="/home/runner/work/widgets/widgets/tests" tests="4" assertions="2" errors="2" warnings="0" failures="1" skipped="0" time="0.011165">
    <testsuite name="Acme\Tests\RateTest" file="/home/runner/work/widgets/widgets/tests/RateTest.php" tests="4" assertions="2" errors="2" warnings="0" failures="1" skipped="0" time="0.011165">
      <testcase name="testLoads" class="Acme\Tests\RateTest" classname="Acme.Tests.RateTest" file="/home/runner/work/widgets/widgets/tests/RateTest.php" line="4" assertions="0" time="0.010231">
        <error type="RuntimeException">Acme\Tests\RateTest::testLoads
RuntimeException: the rate feed is stale

/home/runner/work/widgets/widgets/tests/RateTest.php:4</error>
      </testcase>
      <testcase name="testRisky" class="Acme\Tests\RateTest" classname="Acme.Tests.RateTest" file="/home/runner/work/widgets/widgets/tests/RateTest.php" line="5" assertions="0" time="0.000072">
        <error type="PHPUnit\Framework\RiskyTestError">Acme\Tests\RateTest::testRisky
This test did not perform any assertions

/home/runner/work/widgets/widgets/tests/RateTest.php:5</error>
      </testcase>
      <testsuite name="Acme\Tests\RateTest::testRounds" tests="2" assertions="2" errors="0" warnings="0" failures="1" skipped="0" time="0.000862">
        <testcase name="testRounds with data set &quot;one&quot;" class="Acme\Tests\RateTest" classname="Acme.Tests.RateTest" file="/home/runner/work/widgets/widgets/tests/RateTest.php" line="7" assertions="1" time="0.000628"/>
        <testcase name="testRounds with data set &quot;two cents&quot;" class="Acme\Tests\RateTest" classname="Acme.Tests.RateTest" file="/home/runner/work/widgets/widgets/tests/RateTest.php" line="7" assertions="1" time="0.000234">
          <failure type="PHPUnit\Framework\ExpectationFailedException">Acme\Tests\RateTest::testRounds with data set "two cents" (2)
Failed asserting that 2 is identical to 1.

/home/runner/work/widgets/widgets/tests/RateTest.php:7</failure>
        </testcase>
      </testsuite>
    </testsuite>
  </testsuite>
</testsuites>
