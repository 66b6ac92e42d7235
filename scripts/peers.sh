# shellcheck shell=bash
# Sourced after toolchain.sh: fetches the other programs that tests and linters run. Needs no root.

# Unpacks Debian's builds of what conda-forge lacks, and prints the directory that runs them.
debian_programs() {
  local directory=${cache:?}/debian package program
  local packages=(chromium fonts-dejavu-core haproxy pgbouncer 'postgresql-[0-9][0-9]$' 'postgresql-client-[0-9][0-9]$')
  lock_cache
  if [[ $(cat "$directory/.complete" 2>/dev/null) != "${packages[*]}" ]]; then
    say "Fetching Chromium, haproxy, PgBouncer, promtool and PostgreSQL from the system's repositories into $directory"
    rm -rf "$directory"
    mkdir -p "$directory"/{bin,lists/partial,cache/archives/partial}
    local apt=(apt-get -qq -o "Dir::State::Lists=$directory/lists" -o "Dir::Cache=$directory/cache"
      -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >&2
    "${apt[@]}" install --yes --reinstall --download-only --no-install-recommends "${packages[@]}" >&2
    (cd "$directory/cache/archives" && "${apt[@]}" download prometheus >&2)
    for package in "$directory"/cache/archives/*.deb; do dpkg -x "$package" "$directory/root"; done
    local libraries
    libraries=$directory/root/usr/lib/$(uname -m)-linux-gnu
    for program in "$directory"/root/usr/{bin/promtool,sbin/{haproxy,pgbouncer},lib/{chromium/chromium,postgresql/*/bin/*}}; do
      printf '#!/bin/bash\nLD_LIBRARY_PATH=%q XDG_DATA_HOME=%q exec %q "$@"\n' \
        "$libraries:$libraries/pulseaudio" "$directory/root/usr/share" "$program" >"$directory/bin/${program##*/}"
    done
    chmod +x "$directory"/bin/*
    rm -rf "$directory"/{lists,cache}
    echo "${packages[*]}" >"$directory/.complete"
  fi
  echo "$directory/bin"
}

npm_install() {
  cmp -s "$1/package.json" "$1/node_modules/.installed" && return
  say "Fetching the packages of $1"
  (cd "$1" && npm install --no-package-lock --no-audit --no-fund --ignore-scripts >&2)
  cp "$1/package.json" "$1/node_modules/.installed"
}

# Sets ONCEPAY_INTEROP_DIR, and generates the examples' stubs from proto/.
use_interop() {
  ONCEPAY_INTEROP_DIR=$(set -e && cached_environment interop)/bin
  export ONCEPAY_INTEROP_DIR ONCEPAY_PROTOS=${root:?}/build/protos
  local PATH=$ONCEPAY_INTEROP_DIR:$PATH examples=$root/client/examples
  rm -rf "$ONCEPAY_PROTOS"
  mkdir -p "$ONCEPAY_PROTOS/google"/{api,rpc}
  cp -r "$root/proto/payments" "$ONCEPAY_PROTOS"
  local google=("${toolchain:?}"/lib/python3*/site-packages/google)
  cp "${google[0]}"/api/{annotations,http}.proto "$ONCEPAY_PROTOS/google/api"
  cp "${google[0]}"/rpc/{status,error_details}.proto "$ONCEPAY_PROTOS/google/rpc"
  npm_install "$examples/node"
  npm_install "$root/tests/interop/stripe_sdk"
  npm_install "$root/tests/interop/adyen_sdk"
  npm_install "$root/tests/interop/openapi_client"
  npm_install "$root/tests/interop/browser"
  (
    cd "$ONCEPAY_PROTOS" || exit
    python -m grpc_tools.protoc -I . --{python,pyi,grpc_python}_out="$examples/python" payments/v1/*.proto
    "$examples/node/node_modules/.bin/proto-loader-gen-types" --longs=String --enums=String --defaults \
      --grpcLib=@grpc/grpc-js --importFileExtension=.js --outDir="$examples/node/generated" -I . -- \
      payments/v1/{payment,event}_service.proto google/rpc/error_details.proto
  )
}

use_peers() {
  use_interop
  ONCEPAY_FLAWED_POSTGRES_DIR=$(set -e && cached_environment flawed-postgres)/bin
  export ONCEPAY_FLAWED_POSTGRES_DIR
  if type -P apt-get dpkg >/dev/null; then
    ONCEPAY_DEBIAN_DIR=$(set -e && debian_programs)
    export ONCEPAY_DEBIAN_DIR
  else
    say "Without apt-get, the checks that need Chromium, haproxy, PgBouncer or promtool are skipped"
  fi
}
