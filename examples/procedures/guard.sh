#!/bin/sh
# A stand-in for a supply guard. It prints its state for a voltage, less the cable's drop, and a temperature.
# Its thresholds of 22 V and 34 V move by 10 mV for each degree from 20 °C.
awk -v volts="$1" -v drop="$2" -v celsius="$3" 'BEGIN {
    seen = volts - drop + (celsius - 20) / 100
    print (seen < 22 ? "UNDER" : seen > 34 ? "OVER" : "OK")
}'
