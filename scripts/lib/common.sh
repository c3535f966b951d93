# shellcheck shell=bash
# Shared by the scripts in this folder. It moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

build_packages=(
  g++ cmake ninja-build pkgconf mold python3
  libboost1.81-dev libboost-json1.81-dev libboost-url1.81-dev libcaf-dev libcli11-dev libcmark-dev libcsv-dev
  libcurl4-openssl-dev libfmt-dev libmimalloc-dev libpq-dev libpugixml-dev libre2-dev libspdlog-dev libsqlite3-dev
  libssl-dev libutf8proc-dev libutfcpp-dev libyaml-dev libzip-dev
)
# CPack finds the package's dependencies with these.
deb_packages=("${build_packages[@]}" dpkg-dev file)
# shellcheck disable=SC2034 # Those who source this file use it.
test_packages=("${deb_packages[@]}" catch2 curl fish git iproute2 jq librapidcheck-dev man-db openssl postgresql
  python3-jsonschema python3-pytest python3-pytest-xdist python3-yaml zsh)

# install_missing PACKAGE...: installs those that are not there, as root or through sudo.
install_missing() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so install the equivalents of these yourself: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "That needs root or sudo. Install them, and run this again." >&2; exit 1; }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get -qq update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    install --no-install-recommends "${missing[@]}" >/dev/null
}

# configure ON|OFF: prepares build/release, with or without the tests.
configure() {
  cmake --preset release -DBAILIFF_TESTS="$1" --log-level=WARNING >/dev/null
}

# build TARGET...
build() {
  cmake --build --preset release --parallel "$(nproc)" --target "$@"
}
