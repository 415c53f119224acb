<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="com.acme.billing.RateTest" time="0.011" tests="2" errors="1" skipped="0" failures="0">
  
  <testcase name="converts[0: US dollar]" classname="com.acme.billing.RateTest" time="0.006"/>
  <testcase name="converts[1: euro, cents]" classname="com.acme.billing.RateTest" time="0.002">
    <error message="the lease of billing-euro was lost" type="java.lang.IllegalStateException">java.lang.IllegalStateException: the lease of billing-euro was lost
	at com.acme.billing.RateTest.converts(RateTest.java:19)
</error>
  </testcase>
</testsuite>