<schedule name="Expressions">
  <description>Each form of value, condition and expression, on replies that printf stands in for.</description>

  <variable name="site" value="north"/>
  <variable name="folder" value="${here}"/>

  <block name="say">
    <param name="words"/>
    <step run="printf '[%s]' ${words...}" capture="said"/>
  </block>

  <setup>
    <set variable="packet" value='{"volts": 28.3, "flags": 32773, "cells": [3.9, 4.1, 4.0], "mode": "Safe"}'/>
  </setup>

  <case id="LIMITS" name="The bus at the ${site} site is within its tolerance">
    <step run="echo ${packet}" capture="tm"/>
    <check variable="tm.volts" equals="28" tolerance="0.5" unit="V"/>
    <check variable="tm.cells[-1]" equals="4" tolerance="2%" unit="V"/>
    <check that="abs(tm.volts - 28) le 0.5 and round(tm.volts) == 28"/>
    <check that="floor(tm.volts) == 28 and ceil(tm.volts) == 29 and sqrt(3 * 3 + 4 * 4) == 5"/>
    <check that="tm.volts gt (24 if tm.mode == 'Safe' else 27)"/>
  </case>

  <case id="BITS" name="The status word has the right flags">
    <step run="echo ${packet}" capture="tm"/>
    <check that="bit(tm.flags, 15) and not bit(tm.flags, 1)"/>
    <check that="tm.flags band 0xFF == 5 and tm.flags shr 15 == 1"/>
    <check that="tm.flags == 1 shl 15 | 4 | 1 and tm.flags ^ 0x8000 == 5"/>
    <check that="hex(tm.flags) == '0x8005'"/>
  </case>

  <case id="LISTS" name="The cells are balanced">
    <step run="echo ${packet}" capture="tm"/>
    <check that="len(tm.cells) == 3 and max(tm.cells) - min(tm.cells) le 0.2"/>
    <check that="sum(tm.cells) == 12 and mean(tm.cells) == tm.cells[2]"/>
    <check that="lower(tm.mode) in ['safe', 'nominal'] and 0 not in tm.cells"/>
  </case>

  <case id="TEXT" name="The instrument names itself">
    <step run="echo Acme,PS-30,v2.14" capture="idn"/>
    <check that="contains(upper(idn), 'ACME') and matches(split(idn, ',')[2], '^v2[.]')"/>
    <check that="text(idn) != '' and not defined(fault)"/>
  </case>

  <case id="PATHS" name="Paths and computed names reach into replies">
    <set variable="reply" value='{"@odata.id": "/redfish/v1", "Members": [{"Id": "bmc"}]}'/>
    <check that="reply['@odata.id'] == '/redfish/v1' and reply.Members[0].Id == 'bmc'"/>
    <set variable="tm.bmc.count" value="7"/>
    <step run="test ${tm.${reply.Members[0].Id}.count} = 7"/>
    <step run="test -f ${folder}/expressions.xml"/>
  </case>

  <case id="WORDS" name="A block passes on the words that it was given">
    <set variable="files" to="['a b.txt', 'c.txt']"/>
    <call block="say" words="--mode 'very safe' ${files...}"/>
    <check variable="said" equals="[--mode][very safe][a b.txt][c.txt]"/>
  </case>
</schedule>
