<schedule name="Calibration">
  <driver name="supply" python="instruments.py" class="Supply" args="${supply.address}" resident="schedule"/>
  <driver name="meter" python="instruments.py" class="Meter" args="${meter.address}" resident="schedule"/>
  <driver name="board" python="board.py" class="Board" args="${board.port}" resident="schedule"/>

  <!-- A driver opens at its first call, so these three open side by side. -->
  <block name="identify">
    <parallel>
      <step driver="supply" call="identity" matches="SUPPLY"/>
      <step driver="meter" call="identity" matches="METER"/>
      <step driver="board" call="version" equals="board 1.0"/>
    </parallel>
  </block>

  <block name="verify">
    <param name="volts"/>
    <step driver="supply" call="set_volts ${volts}"/>
    <step driver="meter" call="volts" capture="reference"/>
    <step driver="board" call="error_against ${reference}" min="-0.005" max="0.005" unit="V"/>
  </block>

  <block name="calibrate">
    <step driver="supply" call="output on"/>
    <step driver="board" call="serial_number" capture="serial"/>

    <step driver="supply" call="set_volts 5"/>
    <step driver="meter" call="volts" capture="low" min="4.9" max="5.1" unit="V"/>
    <step driver="board" call="volts" capture="read_low"/>
    <step driver="supply" call="set_volts 28"/>
    <step driver="meter" call="volts" capture="high" min="27.5" max="28.5" unit="V"/>
    <step driver="board" call="volts" capture="read_high"/>
    <step name="Gain" driver="board" call="trim ${low} ${read_low} ${high} ${read_high}" min="0.95" max="1.05"/>

    <call block="verify" volts="9"/>
    <call block="verify" volts="15"/>
    <call block="verify" volts="24"/>
  </block>
</schedule>
