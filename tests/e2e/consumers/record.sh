#!/bin/sh
# Started as `record.sh FOLDER`. It notes each call, and then its effect. Files in the folder make
# it fail, or stop before or after the effect.
folder=$1
delivery=$(cat)

printf '%s\n' "$delivery" >>"$folder/calls"
[ -e "$folder/fail" ] && exit 1
while [ -e "$folder/stop-before" ]; do sleep 0.02; done
printf '%s\n' "$delivery" >>"$folder/effects"
while [ -e "$folder/stop-after" ]; do sleep 0.02; done
