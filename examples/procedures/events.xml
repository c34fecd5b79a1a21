<schedule name="Telemetry and events" wait-timeout="10s">
  <driver name="send" python="../mission-control/drivers/send.py"/>
  <driver name="simulator" python="../mission-control/simulator/main.py"/>

  <setup each="case">
    <service id="simulator" driver="simulator" args="--release 4.1"><ready variable="mcs.port"/></service>
  </setup>

  <case id="LATENCY" name="A command completes within two seconds of its release">
    <step driver="send" args="PING"/>
    <wait variable="tc.released" fresh="true" as="sent"/>
    <wait that="tc.report.count == sent.count and tc.report.stage == 'COMPLETED'" fresh="true" as="done"/>
    <let name="latency" to="time(done) - time(sent)"/>
    <check variable="latency" min="0" max="2" unit="s"/>
  </case>

  <case id="COUNTER" name="Each command moves the sequence count on by one">
    <step driver="send" args="PING"/>
    <step driver="send" args="PING"/>
    <wait variable="tc.released.count" increases-by="1" modulo="16384"/>
  </case>

  <case id="TELEMETRY" name="The heater keeps reporting, and raises no alarm">
    <never variable="alarm.heater.temperature" that="value != 'NOMINAL'">
      <step driver="send" args="POWER_ON heater"/>
      <wait variable="tm.heater.state" equals="ON" count="3"/>
    </never>
  </case>
</schedule>
