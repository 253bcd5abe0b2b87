# shellcheck shell=bash
# Installs Debian packages. Sourced by the other scripts.

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 2
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    say "there is no sudo; run this as root: $*"
    return 1
  fi
}

# A source that cannot be reached fails the update, but need not fail what follows.
update_package_lists() {
  as_root apt-get -qq update >&2 || say "the package lists may be out of date"
}

# install_packages NAME…: installs those that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian, so install the equivalents of these yourself: $*"
    return 0
  fi
  local name missing=()
  for name in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

install_toolchain() {
  install_packages g++ cmake ninja-build ccache libcaf-dev libboost1.81-dev libboost-json1.81-dev \
    libboost-url1.81-dev libssl-dev libspdlog-dev libfmt-dev libyaml-dev libcli11-dev libjemalloc-dev libre2-dev \
    prometheus-cpp-dev libabsl-dev libxxhash-dev libprotozero-dev tzdata
}

# Prints how many compilers to run at once: one a core, as far as memory allows 1.5 GiB for each.
build_jobs() {
  local cores fitting
  cores=$(nproc)
  fitting=$(awk '/^MemAvailable/ { print int($2 / 1572864) }' /proc/meminfo)
  echo $((fitting < 1 ? 1 : fitting < cores ? fitting : cores))
}
