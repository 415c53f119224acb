<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="com.acme.billing.InvoiceTest" time="0.145" tests="2" errors="1" skipped="0" failures="0">
  
  <testcase name="rounds" classname="com.acme.billing.InvoiceTest" time="0.035">
    <error message="the lease of billing-rounds was lost" type="java.lang.IllegalStateException">java.lang.IllegalStateException: the lease of billing-rounds was lost
	at com.acme.billing.InvoiceTest.rounds(InvoiceTest.java:8)
</error>
  </testcase>
  <testcase name="roundsUp" classname="com.acme.billing.InvoiceTest" time="0.01"/>
</testsuite>