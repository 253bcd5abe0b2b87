# shellcheck shell=bash
# Finds or fetches helm, kustomize and promtool. Sourced after packages.sh and control-plane.sh.

deploy_tools=${cache:?}/deploy-tools

# conda-forge's prometheus has no promtool. Debian's is unpacked, because installing it would start a service.
fetch_promtool() (
  mkdir -p "$deploy_tools/debian" && cd "$deploy_tools/debian" || exit 1
  say "fetching promtool into $PWD"
  download() { apt-get -qq -o APT::Sandbox::User="$(id -un)" download prometheus; }
  have apt-get && { download 2>/dev/null || { update_package_lists && download; }; } &&
    dpkg-deb --fsys-tarfile prometheus_*.deb | tar --extract ./usr/bin/promtool && rm prometheus_*.deb
)

fetch_helm_and_kustomize() {
  local tool
  for tool in micromamba mamba conda; do
    have "$tool" || continue
    say "fetching helm and kustomize from conda-forge into $deploy_tools/conda"
    "$tool" create --yes --quiet --prefix "$deploy_tools/conda" --override-channels --channel conda-forge \
      kubernetes-helm=4 kustomize=5 >&2 && return 0
  done
  return 1
}

# Each of these puts its programs on PATH, or fails.
provide_promtool() {
  export PATH=$PATH:$deploy_tools/debian/usr/bin
  have promtool || fetch_promtool
}

provide_helm_and_kustomize() {
  export PATH=$PATH:$deploy_tools/conda/bin
  have helm kustomize || fetch_helm_and_kustomize
}
