#!/usr/bin/env bash
# Follows docs/operating/install.md inside a fresh root, for scripts/try-fresh: `program` first, and then `service` once booted.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive
[[ $0 == /trial/try_deb.sh ]] || { echo "This changes the system that it runs on. Use scripts/try-fresh deb." >&2; exit 2; }
cd /trial

fail() { echo "Failed: $*" >&2; exit 1; }

# holds CLAIM COMMAND...
holds() {
  "${@:2}" || fail "$1"
  echo "ok: $1"
}

not() { ! "$@"; }

# says TEXT COMMAND...: whether its output has the text, whatever its status.
says() { [[ $("${@:2}" 2>&1) == *"$1"* ]]; }

await() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || fail "gave up waiting for: $*"
    sleep 0.05
  done
}

# documented START: prints the page's shell block that starts so.
documented() {
  awk -v start="$1" '
    /^```/ { if (found) exit; opened = ($0 == "```sh"); next }
    opened { found = index($0, start) == 1; opened = 0 }
    found
    END { exit !found }' /trial/install.md || echo "echo 'The page has no block that starts: $1' >&2; exit 99"
}

# as_reader FOLDER STATUS SCRIPT: runs it as an ordinary user, in that folder of their home.
as_reader() {
  local status=0
  printf '\n$ %s\n' "${3//$'\n'/$'\n$ '}" >&2
  runuser --login reader --command "set -e; cd $1; $3" || status=$?
  ((status == $2)) || fail "that exited with $status, and should have with $2"
}

# as_admin START: runs that block as root, for whom sudo is not needed and may not be installed.
as_admin() {
  local block
  block=$(documented "$1")
  printf '\n$ %s\n' "$block"
  bash -ec "${block//sudo /}" >/trial/log 2>&1 || { cat /trial/log; fail "$block"; }
}

try_program() {
  local suggested
  # What the package needs must be in Depends.
  echo 'APT::Get::Assume-Yes "true"; APT::Install-Recommends "false";' >/etc/apt/apt.conf.d/90trial
  apt-get -qq update
  as_admin 'sudo apt install'
  holds "the library's dependencies came too" not says 'not found' ldd /usr/lib/libbailiff.so.0
  holds "the loader knows the library" says libbailiff.so.0 ldconfig --print-cache
  holds "there are authorities to trust" test -s /etc/ssl/certs/ca-certificates.crt
  holds "the data folder is private" says 'bailiff 700' stat --format '%U %a' /var/lib/bailiff

  useradd --create-home --shell /bin/bash reader
  suggested=$(as_reader . 0 'mkdir empty; cd empty; bailiff init' | sed -n '$s/^ *//p')
  as_reader empty 1 "$suggested" | tee /trial/log
  holds "the run that init suggests finds the slip" grep -q '^2 passed, 1 rejected' /trial/log
  as_reader . 1 "$(documented 'bailiff init')" >/dev/null

  apt-get -qq install man-db sudo systemd >/dev/null 2>&1
  holds "man finds the page" says 'bailiff token create' man bailiff
  holds "the page has the status command" says 'bailiff status' man bailiff
  holds "systemd finds no fault in the unit" test -z "$(systemd-analyze verify bailiff.service 2>&1)"
  echo 'reader ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/reader
}

is_ready() { says 200 python3 -c 'from urllib.request import *; print(urlopen("http://127.0.0.1:7433/readyz").status)'; }
on_store() { runuser -u bailiff -- bailiff --config /etc/bailiff/bailiff.yaml --data /var/lib/bailiff "$@"; }
property() { systemctl show --value --property "$1" bailiff; }

try_stopping_during_a_review() {
  cat >/etc/bailiff/held.sh <<'END'
touch /var/lib/bailiff/started
until [ -e /var/lib/bailiff/go ]; do sleep 0.05; done
touch /var/spool/open/written
exec python3 /etc/bailiff/review.py
END
  install -d -m 777 /var/spool/open
  echo 'routes: [{name: held, kind: command, classes: [reviewer], command: [sh, ./held.sh]}]' >/etc/bailiff/bailiff.yaml
  systemctl restart bailiff
  await is_ready
  echo 'The ferry ran on time.' >epilogue.txt
  cp /home/reader/my-book/{gate.yaml,bible.md} .
  on_store submit gate.yaml epilogue.txt >/dev/null
  await test -e /var/lib/bailiff/started
  systemctl stop --no-block bailiff
  await not is_ready
  touch /var/lib/bailiff/go
  await says inactive property ActiveState
  holds "it stops in good order" test "$(property Result)" = success
  holds "a running reviewer could finish" says epilogue.txt on_store list --state validated
  holds "a reviewer cannot write outside its folders" test ! -e /var/spool/open/written
}

try_service() {
  local pid
  trap '(($? == 0)) || journalctl --no-pager --lines 30 --unit bailiff' EXIT
  holds "booting does not start the service" test "$(property ActiveState)" = inactive
  dpkg --purge bailiff >/dev/null 2>&1
  as_admin 'sudo apt install'
  holds "installing neither starts nor enables it" test "$(property ActiveState) $(property UnitFileState)" = 'inactive disabled'
  systemctl start bailiff
  await is_ready
  echo "ok: it starts with the config as shipped"
  systemctl stop bailiff

  as_reader my-book 0 "$(documented 'sudo cp')"
  await is_ready
  as_reader my-book 1 "$(documented 'on_store()')" | tee /trial/log
  holds "the service's reviewer finds the slip" grep -q '^2 passed, 1 rejected. 3 asked now' /trial/log
  try_stopping_during_a_review

  echo 'SERVE_OPTIONS=--listen 127.0.0.1:7433 --max-calls 77' >>/etc/bailiff/server.env
  systemctl start bailiff
  await is_ready
  pid=$(property MainPID)
  holds "SERVE_OPTIONS reaches the server" grep -qzx 77 "/proc/$pid/cmdline"
  holds "an upgrade says how to restart" says 'systemctl restart bailiff' dpkg --install build/release/*.deb
  holds "and leaves the server running" test "$(property MainPID)" = "$pid"

  as_admin 'sudo apt remove'
  holds "removing stops it" test ! -e "/proc/$pid"
  holds "and keeps the config" grep -q held /etc/bailiff/bailiff.yaml
  as_admin 'sudo apt purge'
  holds "purging leaves nothing enabled" test -z "$(find /etc/systemd -name bailiff.service)"
  as_admin 'sudo apt install'
  holds "the data outlasts both" says 'sound: 4 handoffs, 4 results' on_store check
}

"try_$1"
