<schedule name="Supply guard" tags="power" serial="true" wait-timeout="5s">
  <description>There is one guard on the bench, so its cases must not overlap.</description>

  <variable name="cable_drop" value="0"/>
  <driver name="guard" command="./guard.sh"/>

  <case id="TRIP" name="${volts} V at ${celsius} °C reads as ${state}">
    <data file="supply-limits.csv"/>
    <data>
      <row id="cold" celsius="-20"/>
      <row id="hot" celsius="60"/>
    </data>
    <step driver="guard" args="${volts} ${cable_drop} ${celsius}" capture="reading"/>
    <check variable="reading" equals="${state}"/>
  </case>

  <case id="DRIFT" name="The lower threshold has moved at ${celsius} °C" tags="chamber">
    <data>
      <row celsius="-40" volts="22.3" state="UNDER"/>
      <row celsius="85" volts="21.7" state="OK"/>
    </data>
    <step driver="guard" args="${volts} ${cable_drop} ${celsius}" capture="reading"/>
    <check variable="reading" equals="${state}"/>
  </case>

  <case id="POWER-UP" name="The guard reports soon after it is switched on" retries="1" retry-delay="2s">
    <shell>source "$COMMANDER_SHELL_KIT"; var_set guard.state "$(./guard.sh 28 0 20)"</shell>
    <wait variable="guard.state" equals="OK"/>
  </case>
</schedule>
