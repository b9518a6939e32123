#!/usr/bin/env sh
':' //; # This file is a shell script and then JavaScript. Node resets ignored signals, raises the limit on open files
':' //; # and hides inherited descriptors before any script runs, and a shell drops variables with unusual names.
':' //; # `run` hands all of these on to its command, so they are noted here, one a line, for src/process/wrapper/inherited.ts.
':' //; ignored() { if [ -r /proc/$$/status ]; then while read -r k v; do [ "$k" = SigIgn: ] && echo "$v" && return; done </proc/$$/status; echo 0; else sh -c 'kill -s HUP $$' && echo 1 || echo 0; fi; }
':' //; descriptors() { for f in /dev/fd/*; do [ -e "$f" ] && ! [ "$f" -ef "$0" ] && printf '%s ' "${f##*/}"; done; echo; }
':' //; variables() { v=$(base64 </proc/$$/environ) && [ ${#v} -lt 100000 ] && echo "$v"; }
':' //; [ "$1" = run ] && export STUCKWATCH_INHERITED="$(exec 2>/dev/null; echo $$; ignored; ulimit -Sn; descriptors; variables)"
':' //; exec node "$0" "$@"
