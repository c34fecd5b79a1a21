<schedule name="Resident drivers in C and JavaScript">
  <driver name="c" command="${case.dir}/supply" resident="case"/>
  <driver name="javascript" command="node supply.mjs" resident="case"/>

  <!-- The last call passes only if the driver has kept what the first one set. -->
  <block name="exercise">
    <param name="supply"/>
    <step driver="${supply}" call="set_volts 28"/>
    <step driver="${supply}" call="set_volts 400" expect="3"/>
    <step driver="${supply}" call="volts" min="27.5" max="28.5" unit="V"/>
  </block>

  <case id="c">
    <step run="cc -Wall -Wextra -Werror -o ${case.dir}/supply supply.c"/>
    <call block="exercise" supply="c"/>
  </case>
  <case id="javascript">
    <call block="exercise" supply="javascript"/>
  </case>
</schedule>
