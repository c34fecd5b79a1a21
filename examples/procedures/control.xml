<schedule name="Loops, branches and blocks">
  <driver name="send" python="../mission-control/drivers/send.py"/>
  <driver name="simulator" python="../mission-control/simulator/main.py"/>

  <setup each="case">
    <service id="simulator" driver="simulator" args="--release 4.1"><ready variable="mcs.port"/></service>
  </setup>

  <block name="switching-point">
    <description>Cools the heater a degree at a time, and returns the temperature at which it starts to heat.</description>
    <param name="from"/>
    <for each="degrees" from="${from}" to="10" by="-1">
      <step driver="send" args="FORCE_TEMPERATURE ${degrees}"/>
      <if that="tm.heater.element == 'ON'"><return to="degrees"/></if>
    </for>
    <fail>The heater never came on between ${from} and 10 °C</fail>
  </block>

  <case id="THERMOSTAT" name="The heater comes on just below its setpoint">
    <step driver="send" args="POWER_ON heater"/>
    <step driver="send" args="SET_THERMOSTAT 18"/>
    <call block="switching-point" from="20" capture="found"/>
    <log>It came on at ${found} °C</log>
    <check variable="found" min="16" max="17" unit="°C"/>
  </case>

  <case id="POWER" name="Each unit switches on">
    <set variable="units" value='["heater", "tracker"]'/>
    <for each="unit" in="units">
      <step driver="send" args="POWER_ON ${unit}"/>
      <wait variable="tm.${unit}.state" equals="ON" fresh="true"/>
    </for>
  </case>

  <case id="ALARM" name="Heating up raises the alarm before 70 °C">
    <let name="degrees" value="20"/>
    <step driver="send" args="FORCE_TEMPERATURE ${degrees}"/>
    <while that="alarm.heater.temperature == 'NOMINAL'" max="10">
      <let name="degrees" to="degrees + 10"/>
      <step driver="send" args="FORCE_TEMPERATURE ${degrees}"/>
    </while>
    <if that="degrees lt 70">
      <log>The alarm came at ${degrees} °C</log>
      <else><fail>The alarm came only at ${degrees} °C</fail></else>
    </if>
  </case>
</schedule>
