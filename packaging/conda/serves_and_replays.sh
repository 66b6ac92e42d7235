#!/usr/bin/env bash
# Tests the programs on PATH: they serve, charge once, replay the answer, and have their console.
set -euo pipefail

data=$(mktemp -d)
exec 3< <(exec timeout 120 oncepay-dev --data-dir "$data" --listen 127.0.0.1:0 --http-listen 127.0.0.1:0)
server=$!
trap 'kill "$server" && wait "$server"; rm -rf "$data"' EXIT

export ONCEPAY_ADDRESS ONCEPAY_API_KEY
unset ONCEPAY_API_KEY_FILE
while read -r line && [[ $line != "API key:"* ]]; do
  if [[ $line =~ serving\ on\ ([^ ]+) ]]; then ONCEPAY_ADDRESS=${BASH_REMATCH[1]}; fi
done <&3
[[ $line == "API key:"* ]]
ONCEPAY_API_KEY=${line##* }

while read -r line && [[ $line != Console:* ]]; do :; done <&3
[[ $line =~ http://([^:]+):([0-9]+)/ ]]
host=${BASH_REMATCH[1]} port=${BASH_REMATCH[2]}
get() {
  exec 4<>"/dev/tcp/$host/$port"
  printf 'GET /console/%s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' "$1" "$host" >&4
  cat <&4
}
[[ $(get "") =~ assets/main-[A-Z0-9]+\.js ]]
[[ $(get "${BASH_REMATCH[0]}") == "HTTP/1.1 200"*"Sign in to Oncepay"* ]]

pay() { oncepay payments create --key order-1 --amount 19.99 --currency USD --payment-method pm_sandbox_ok; }
id=$(pay | grep -o 'pay_[0-9a-f]*')
oncepay payments wait "$id" --for succeeded
[[ $(pay) == *"$id"*Replayed* ]]
[[ $(oncepay payments list --total --time-zone Europe/Berlin) == *"Total: 1" ]]
