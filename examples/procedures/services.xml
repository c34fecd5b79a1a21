<schedule name="The system under test" wait-timeout="10s" serial="true">
  <variable name="uplink" shared="true"/>

  <setup>
    <service id="fsw" run="./flight-software.sh"><ready output="boot complete"/></service>
  </setup>

  <case id="RESET" name="A reset ends the software cleanly, and it boots again">
    <set variable="uplink" value="reset"/>
    <wait service="fsw" output="^processor reset$"/>
    <wait service="fsw" exits="0"/>
    <teardown><restart service="fsw"/></teardown>
  </case>

  <case id="VERSION" name="The software reports its version">
    <set variable="uplink" value="version"/>
    <wait service="fsw" output="^version (?P&lt;major>\d+)\."/>
    <check variable="major" min="7"/>
  </case>

  <case id="SYNTAX" name="The image is sound, and its size can be read">
    <step run="bash -n flight-software.sh"><output stream="stderr" lacks="warning"/></step>
    <step run="wc -c flight-software.sh"><output matches="(?P&lt;size>\d+)"/></step>
    <check variable="size" max="4096" unit="B"/>
  </case>
</schedule>
