#!/bin/sh
# A server that listens everywhere answers each client from the address that it called, and a client
# finds its server at any address of a name. The check makes a network namespace that has only
# loopback, so nothing else can reach it or be reached. On Debian this needs:
#     iproute2 util-linux mount
. test/checks/common.sh

if [ "${1:-}" != inside ]; then
    exec unshare --map-root-user --net --mount sh "$0" inside
fi

PATH=$PATH:/usr/sbin:/sbin
scratch=$(scratch_folder addresses)
ip link set lo up
[ "$(ip -o link show up | wc -l)" -eq 1 ] || fail "the namespace has more than loopback"
ip address add fd00::2/128 dev lo nodad
ip address add fd00::3/128 dev lo nodad
ip address add 192.0.2.1/32 dev lo

# With these, the system left to itself answers from an address that was not called.
ip -6 route replace local fd00::2 dev lo table local src fd00::3 metric 1
ip -6 route del local fd00::2 dev lo table local metric 0 proto kernel

cat >"$scratch/hosts" <<HOSTS
::1 many.test
fd00::2 many.test
2001:db8::1 many.test
127.0.0.2 many.test
127.0.0.3 many.test
198.51.100.1 many.test
HOSTS
echo 'hosts: files' >"$scratch/nsswitch.conf"
echo 'multi on' >"$scratch/host.conf"
mount --bind "$scratch/hosts" /etc/hosts
mount --bind "$scratch/nsswitch.conf" /etc/nsswitch.conf
export RESOLV_HOST_CONF="$scratch/host.conf"

# Usage: check_match LISTEN HOST...   A client joins by each host, and all play one match out.
check_match() {
    listen=$1
    shift
    "$BUILD/ashlar" serve arena --listen "$listen" --open --players $# --ticks 60 --speed 4 \
        >"$scratch/serve.log" 2>&1 &
    server=$!

    clients=
    for host in "$@"; do
        "$BUILD/ashlar" join "$host" --json >"$scratch/$host.log" 2>&1 &
        clients="$clients $!"
    done
    for client in $clients; do
        # One that is left in the lobby would wait for ever for one that has failed.
        while kill -0 "$client" 2>/dev/null && ! grep -qs 'timed out' "$scratch"/*.log; do
            sleep 0.1
        done
    done

    for host in "$@"; do
        if ! grep -q '"finished": *true' "$scratch/$host.log"; then
            kill $server $clients 2>/dev/null || true
            fail "on $listen: $(cat "$scratch"/*.log)"
        fi
    done
    wait $server || fail "on $listen: $(cat "$scratch/serve.log")"
    rm "$scratch"/*.log
    echo "ok  $listen from $*"
}

check_match 0.0.0.0 127.0.0.1 127.0.0.2 127.8.9.10 192.0.2.1 0.0.0.0 many.test
check_match :: 127.0.0.1 127.0.0.2 ::ffff:127.0.0.3 ::1 fd00::2 fd00::3 :: many.test
for listen in ::1 fd00::2 127.0.0.2 127.0.0.3; do
    check_match $listen many.test
done
