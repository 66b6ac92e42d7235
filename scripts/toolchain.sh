# shellcheck shell=bash
# Sourced by the other scripts: fetches pinned conda-forge environments and drives CMake.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${ONCEPAY_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/oncepay}
specs=$root/packaging/environments

say() { printf '==> %s\n' "$*" >&2; }

# create_environment DIRECTORY NAME... [-- PACKAGE...] installs the packages of each NAME.yml.
create_environment() {
  local directory=$1 client packages=()
  shift
  while [[ $# -gt 0 && $1 != -- ]]; do
    mapfile -t -O "${#packages[@]}" packages < <(sed -n 's/^  - //p' "$specs/$1.yml")
    shift
  done
  packages+=("${@:2}")
  [[ $(cat "$directory/.packages" 2>/dev/null) == "${packages[*]}" ]] && return
  client=$(type -P micromamba mamba conda | head -n 1) || true
  client=${client:-${MAMBA_EXE:-${CONDA_EXE:-}}}
  if [[ -z $client ]]; then
    echo "Oncepay needs a conda-forge client: install micromamba, mamba or conda, then run this again." >&2
    exit 1
  fi
  say "Fetching ${#packages[@]} packages and their dependencies into $directory"
  rm -rf "$directory"
  mkdir -p "$(dirname "$directory")"
  "$client" create --yes --prefix "$directory" --override-channels --channel conda-forge \
    "${packages[@]}" >&2 || exit
  # Written last, so that an interrupted download starts again.
  echo "${packages[*]}" >"$directory/.packages"
}

# Held until the calling subshell ends. Two scripts that fetch one thing at once would ruin it.
lock_cache() {
  mkdir -p "$cache"
  exec 9>"$cache/.lock"
  flock 9
}

# cached_environment NAME... [-- PACKAGE...] prints the directory of a shared environment.
# Its name follows the pins, so that checkouts of different versions do not fight over one.
cached_environment() {
  local directory
  directory=$cache/$1-$(cat "$specs/$1.yml" "$specs/runtime.yml" | cksum | cut -d ' ' -f 1)
  lock_cache
  create_environment "$directory" "$@" || exit
  echo "$directory"
}

use_toolchain() {
  local machine
  machine=$(uname -m)
  # GCC's specs files name their own directory unquoted, which breaks under a path with a space.
  # So this is not cxx-compiler, and the one that remains goes: it only adds an rpath that we set.
  toolchain=$(set -e && cached_environment build runtime -- "gxx_impl_linux-${machine/x86_64/64}=15.3.0")
  rm -f "$toolchain"/lib/gcc/*/*/specs
  export PATH=$toolchain/bin:$PATH ONCEPAY_TOOLS_DIR=${ONCEPAY_TOOLS_DIR:-$toolchain/bin}
  ONCEPAY_NODE_DIR=$(set -e && cached_environment node)/bin
  export ONCEPAY_NODE_DIR CXX=$machine-conda-linux-gnu-g++
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
}

# configure DIRECTORY [CMAKE_ARGUMENT...]
configure() {
  local directory=$1
  shift
  [[ -f $directory/build.ninja && $(cat "$directory/.configured" 2>/dev/null) == "$toolchain $*" ]] && return
  say "Configuring $directory"
  # pkg-config is off because it splits a path at a space.
  cmake --fresh -S "$root" -B "$directory" -G Ninja --log-level=WARNING -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$toolchain" -DCMAKE_BUILD_RPATH="$toolchain/lib" \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_COMPILE_WARNING_AS_ERROR=ON "$@" >&2
  echo "$toolchain $*" >"$directory/.configured"
}

# build [TARGET...] builds in ./build.
build() {
  use_toolchain
  configure "$root/build"
  say "Building; the first time takes some minutes"
  cmake --build "$root/build" --parallel "$(nproc)" --target "${@:-all}" >&2
}

# build_release COMMIT prints the path of that release's oncepayd.
build_release() {
  local commit release
  if ! commit=$(git -C "$root" rev-parse --quiet --verify "$1^{commit}"); then
    echo "This repository has no commit $1." >&2
    exit 2
  fi
  release=$root/build/releases/$commit
  if [[ ! -f $release/.unpacked ]]; then
    mkdir -p "$release"
    git -C "$root" archive "$commit" | tar -x -C "$release"
    touch "$release/.unpacked"
  fi
  # With the release's own scripts, and so its own pinned libraries.
  bash -c 'source "$1/scripts/toolchain.sh" && build oncepayd' bash "$release"
  echo "$release/build/bin/oncepayd"
}
