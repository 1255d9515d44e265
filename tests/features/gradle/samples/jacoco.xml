<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">
<report name="app">
<package name="demo">
<class name="demo/Calculator" sourcefilename="Calculator.java">
<method name="&lt;init&gt;" desc="()V" line="3">
<counter type="INSTRUCTION" missed="0" covered="3"/>
<counter type="LINE" missed="0" covered="1"/>
<counter type="COMPLEXITY" missed="0" covered="1"/>
<counter type="METHOD" missed="0" covered="1"/>
</method>
<method name="add" desc="(II)I" line="5">
<counter type="INSTRUCTION" missed="0" covered="4"/>
<counter type="LINE" missed="0" covered="1"/>
<counter type="COMPLEXITY" missed="0" covered="1"/>
<counter type="METHOD" missed="0" covered="1"/>
</method>
<method name="divide" desc="(II)I" line="9">
<counter type="INSTRUCTION" missed="4" covered="0"/>
<counter type="LINE" missed="1" covered="0"/>
<counter type="COMPLEXITY" missed="1" covered="0"/>
<counter type="METHOD" missed="1" covered="0"/>
</method>
<method name="negate" desc="(I)I" line="13">
<counter type="INSTRUCTION" missed="3" covered="0"/>
<counter type="LINE" missed="1" covered="0"/>
<counter type="COMPLEXITY" missed="1" covered="0"/>
<counter type="METHOD" missed="1" covered="0"/>
</method>
<counter type="INSTRUCTION" missed="7" covered="7"/>
<counter type="LINE" missed="2" covered="2"/>
<counter type="COMPLEXITY" missed="2" covered="2"/>
<counter type="METHOD" missed="2" covered="2"/>
<counter type="CLASS" missed="0" covered="1"/>
</class>
<sourcefile name="Calculator.java">
<line nr="3" mi="0" ci="3" mb="0" cb="0"/>
<line nr="5" mi="0" ci="4" mb="0" cb="0"/>
<line nr="9" mi="4" ci="0" mb="0" cb="0"/>
<line nr="13" mi="3" ci="0" mb="0" cb="0"/>
<counter type="INSTRUCTION" missed="7" covered="7"/>
<counter type="LINE" missed="2" covered="2"/>
<counter type="COMPLEXITY" missed="2" covered="2"/>
<counter type="METHOD" missed="2" covered="2"/>
<counter type="CLASS" missed="0" covered="1"/>
</sourcefile>
<counter type="INSTRUCTION" missed="7" covered="7"/>
<counter type="LINE" missed="2" covered="2"/>
<counter type="COMPLEXITY" missed="2" covered="2"/>
<counter type="METHOD" missed="2" covered="2"/>
<counter type="CLASS" missed="0" covered="1"/>
</package>
<counter type="INSTRUCTION" missed="7" covered="7"/>
<counter type="LINE" missed="2" covered="2"/>
<counter type="COMPLEXITY" missed="2" covered="2"/>
<counter type="METHOD" missed="2" covered="2"/>
<counter type="CLASS" missed="0" covered="1"/>
</report>
