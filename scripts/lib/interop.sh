# shellcheck shell=bash
# Installs other people's programs and libraries into a cache, and tests against them with no way out to a
# network. Source common.sh first.
#
# To add a Debian package, list it below. To add one from PyPI, pin it and all that it brings in
# tests/interop/requirements.txt. To add one from npm, run this in tests/interop:
#   npm install --package-lock-only --save-exact NAME@VERSION

interop_packages=(chromium-headless-shell firefox-esr fonts-noto-cjk iproute2 mount openssl python3-venv util-linux)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bailiff

# Sets BAILIFF to a fresh build, unless it names a program already.
build_unless_given() {
  [[ -z ${BAILIFF:-} ]] || return 0
  # shellcheck disable=SC2154 # common.sh sets it.
  install_missing "${build_packages[@]}"
  [[ -f build/release/build.ninja ]] || configure OFF
  build bailiff
  BAILIFF=$PWD/build/release/bailiff
}

# cache_folder NAME FILE...: prints the folder for what these files pin.
cache_folder() {
  echo "$cache/$1-$(cat "${@:2}" | sha256sum | cut -c1-12)"
}

# fill_once FOLDER INSTALLER ARGUMENT...: calls INSTALLER FOLDER ARGUMENT..., unless that has succeeded before.
fill_once() {
  mkdir -p "$cache"
  {
    flock 9
    if [[ ! -e $1/ready ]]; then
      echo "Installing into $1" >&2
      rm -rf "$1"
      "$2" "$1" "${@:3}"
      touch "$1/ready"
    fi
  } 9>"$1.lock"
}

# install_from_pypi FOLDER REQUIREMENTS
install_from_pypi() {
  /usr/bin/python3 -m venv "$1"
  "$1/bin/pip" install --quiet --no-deps --only-binary :all: --requirement "$2"
}

# install_from_npm FOLDER PINS_FOLDER
install_from_npm() {
  # Node's own packages bring an npm, and conflict with Debian's.
  command -v npm >/dev/null || install_missing npm
  mkdir "$1"
  cp "$2"/{package.json,package-lock.json} "$1"
  (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null)
}

# Sets wheel_tools to a Python environment that has what builds the wheel.
install_wheel_tools() {
  install_missing binutils python3-venv
  wheel_tools=$(cache_folder wheel-tools packaging/wheel/requirements.txt)
  fill_once "$wheel_tools" install_from_pypi packaging/wheel/requirements.txt
}

# isolated [NAME=VALUE...] COMMAND...: runs it with no network but loopback, and no variables but these.
isolated() {
  local enter=(unshare --net --mount)
  "${enter[@]}" true 2>/dev/null || enter+=(--map-root-user)
  if ! "${enter[@]}" true; then
    echo "These tests need a network namespace. Run them as root, or allow unprivileged user namespaces." >&2
    exit 1
  fi
  # The agents' programs obey a machine's own settings whatever they are told, so those are covered up.
  # shellcheck disable=SC2016 # The inner shell expands them.
  "${enter[@]}" env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin sh -ec '
    ip link set lo up
    for folder in /etc/claude-code /etc/codex; do
      [ ! -d "$folder" ] || mount -t tmpfs empty "$folder"
    done
    exec env "$@"' sh "$@"
}

# test_interop [PYTEST_ARGUMENT...]
test_interop() {
  local python npm
  if [[ $(uname -sm) != "Linux x86_64" ]]; then
    echo "These tests need x86-64 Linux, for which their programs are pinned." >&2
    exit 1
  fi
  install_missing "${interop_packages[@]}"
  python=$(cache_folder interop-python tests/interop/requirements.txt)
  npm=$(cache_folder interop-npm tests/interop/{package.json,package-lock.json})
  fill_once "$python" install_from_pypi tests/interop/requirements.txt
  fill_once "$npm" install_from_npm tests/interop
  install_wheel_tools

  home=$(mktemp -d)
  trap 'rm -rf "$home"' EXIT
  # In a user namespace everyone is root, and pytest names its folder in /tmp after the user.
  # Each of pytest's processes starts a browser of its own, so there are few even on a large machine.
  isolated HOME="$home" USER="$(id -un)" LANG=C.UTF-8 BAILIFF="$BAILIFF" WHEEL_TOOLS="$wheel_tools" \
    NODE_MODULES="$npm/node_modules" "$python/bin/python" -m pytest -q -n "$(nproc)" --maxprocesses 8 \
    tests/interop "$@"
}
