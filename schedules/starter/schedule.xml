<?xml version="1.0" encoding="UTF-8"?>
<!-- Run this with `commander run schedule.xml`. Then point the drivers at your own system. -->
<schedule name="Bench power supply">
  <!-- A starting value. The command line can override it. -->
  <variable name="volts" value="28"/>

  <!-- A resident driver stays open for its case, and steps call it. Any other is run for each step. -->
  <driver name="supply" python="drivers/supply.py" class="Supply" resident="case">
    <code value="3" means="voltage refused"/>
  </driver>
  <driver name="meter" command="bash drivers/meter.sh"/>

  <!-- A block is a list of steps that cases share. -->
  <block name="switch-on">
    <param name="volts"/>
    <step driver="supply" call="on ${volts}"/>
    <wait variable="supply.state" equals="ON" fresh="true" timeout="5s"/>
  </block>

  <!-- This runs after every case, whatever happened in it. -->
  <teardown each="case">
    <step driver="supply" call="off"/>
  </teardown>

  <case id="TC-01" name="The output is within its limits" verifies="REQ-1" tags="smoke">
    <call block="switch-on" volts="${volts}"/>
    <step driver="meter"/>
    <check variable="meter.volts" min="27.5" max="28.5" unit="V"/>
  </case>

  <case id="TC-02" name="Too high a voltage is refused" verifies="REQ-2">
    <step driver="supply" call="on 400" expect="3"/>
  </case>

  <case id="TC-03" name="Switching off removes the voltage" verifies="REQ-3">
    <call block="switch-on" volts="12"/>
    <step driver="supply" call="volts" min="11.5" max="12.5" unit="V"/>
    <step driver="supply" call="off"/>
    <step driver="meter"/>
    <check that="meter.volts == 0"/>
  </case>
</schedule>
