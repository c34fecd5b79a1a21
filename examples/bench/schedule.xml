<schedule name="Calibration bench" serial="true">
  <include file="calibration.xml"/>
  <variable name="open_time" value="0"/>
  <driver name="simulator" python="simulator.py"/>

  <setup>
    <service id="bench" driver="simulator" args="--open-time ${open_time}"><ready variable="board.port"/></service>
    <call block="identify"/>
  </setup>

  <teardown each="case">
    <step driver="supply" call="output off"/>
  </teardown>

  <case id="CAL" name="The board reads within 5 mV once it is trimmed">
    <call block="calibrate"/>
  </case>
</schedule>
