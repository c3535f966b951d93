#!/usr/bin/env bash
# Installs bailiff with pip inside a fresh root and uses it, for scripts/try-fresh. It takes `wheel` or `git`.
set -euo pipefail
[[ $0 == /trial/try_pip.sh ]] || { echo "This changes the system that it runs on. Use scripts/try-fresh wheel." >&2; exit 2; }
cd /trial

fail() { echo "Failed: $*" >&2; exit 1; }
now_ms() { echo $((${EPOCHREALTIME/./} / 1000)); }

install_wheel() { pip install --quiet ./*.whl; }

install_git() { pip install git+file:///trial/bailiff.git; }

# The root has no compiler, so the first try must fail, and say what to install.
follow_the_remedy() {
  local remedy
  if install_git >log 2>&1; then fail "it installed with no compiler"; fi
  cat log
  remedy=$(grep -o 'apt install .*' log) || fail "it did not say what is missing"
  DEBIAN_FRONTEND=noninteractive $remedy --yes >log 2>&1 || { cat log; fail "$remedy"; }
}

python3 -m venv venv
PATH=$PWD/venv/bin:$PATH
[[ $1 == wheel ]] || follow_the_remedy

started=$(now_ms)
"install_$1"
installed=$(now_ms)
bailiff init my-book
cd my-book
bailiff run gate.yaml chapters/ | tee ../log || (($? == 1))
grep -q '^2 passed, 1 rejected' ../log || fail "the run did not find the slip"
echo "pip took $((installed - started)) ms, and the first verdicts $(($(now_ms) - installed)) ms more."
echo "$(python --version), on $(getconf GNU_LIBC_VERSION). The load is $(</proc/loadavg)."

python /trial/try_installed.py
