<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="demo.CalculatorTest" tests="3" skipped="1" failures="2" errors="0" time="0.118">
  <properties/>
  <testcase name="adds" classname="demo.CalculatorTest" time="0.058">
    <failure message="java.lang.AssertionError: expected:&lt;5&gt; but was:&lt;-1&gt;" type="java.lang.AssertionError">java.lang.AssertionError: expected:&lt;5&gt; but was:&lt;-1&gt;
	at org.junit.Assert.fail(Assert.java:89)
	at org.junit.Assert.failNotEquals(Assert.java:835)
	at org.junit.Assert.assertEquals(Assert.java:647)
	at org.junit.Assert.assertEquals(Assert.java:633)
	at demo.CalculatorTest.adds(CalculatorTest.java:11)
</failure>
  </testcase>
  <testcase name="divides" classname="demo.CalculatorTest" time="0.001">
    <failure message="java.lang.ArithmeticException: / by zero" type="java.lang.ArithmeticException">java.lang.ArithmeticException: / by zero
	at demo.Calculator.divide(Calculator.java:9)
	at demo.CalculatorTest.divides(CalculatorTest.java:16)
</failure>
  </testcase>
  <testcase name="negates" classname="demo.CalculatorTest" time="0.001">
    <skipped/>
  </testcase>
  <system-out><![CDATA[]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
