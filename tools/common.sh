# shellcheck shell=bash
# Sourced by the other scripts, which then run in the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build=$PWD/.build
cores=$(nproc)

export R_MAKEVARS_USER=$PWD/tools/Makevars MAKEFLAGS=-j$cores CCACHE_NOHASHDIR=1

# Installs whichever of the named Debian packages are missing.
need_debian() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# r_packages PREFIX FIELDS: what DESCRIPTION's fields (a regular expression) name, without the
# packages that come with R, spelt as Debian or conda-forge does.
r_packages() {
  awk -v fields="^($2):" '/^[^ ]/ { inside = sub(fields, "") } inside' DESCRIPTION |
    sed 's/([^)]*)//g' | tr '[:upper:]' '[:lower:]' | tr -s ', ' '\n' |
    grep -Evx '|compiler|graphics|grdevices|grid|methods|parallel|splines|stats|tools|utils' |
    sort -u | sed "s/^/$1/"
}

# need_r FIELDS [PACKAGE...]: R, a compiler, a fast BLAS, OpenCL, what the fields name, and the rest.
need_r() {
  local packages
  mapfile -t packages < <(r_packages r-cran- "$1")
  # Rmpi opens libmpi.so by that name, which only the development package has.
  [[ ${packages[*]} != *rmpi* ]] || packages+=(libopenmpi-dev openmpi-bin)
  need_debian r-base-dev libopenblas-dev ccache ocl-icd-opencl-dev pocl-opencl-icd \
    "${packages[@]}" "${@:2}"
}

# Installs the package in .build/library and puts that first on R's library path. Arguments go to
# R CMD INSTALL.
# shellcheck disable=SC2120 # They are optional.
install_package() {
  mkdir -p "$build/library"
  export R_LIBS=$build/library${R_LIBS:+:$R_LIBS}
  echo "Building fusemat (the log is .build/install.log)"
  if ! R CMD INSTALL --no-docs --library="$build/library" "$@" . >"$build/install.log" 2>&1; then
    grep -v '^ccache ' "$build/install.log" | tail -n 80 >&2
    return 1
  fi
  grep '^fusemat: ' "$build/install.log"
}
