#!/bin/sh
# Starts one of the pod's two containers: `start.sh redis ARGUMENT...` or `start.sh sentinel`.
set -eu
self=$(uname -n).firn-redis
first=firn-redis-0.firn-redis

# Prints each Sentinel's value for one field of the primary's record.
ask_sentinels() {
    for pod in 0 1 2; do
        timeout 2 redis-cli -h "firn-redis-$pod.firn-redis" -p 26379 sentinel master firn |
            sed -n "/^$1\$/{n;p;}"
    done
}

# A primary that has lost its volume must keep away until it is replaced. Its Redis would empty the
# replicas, and its Sentinel, which knows none of them, could win the vote and promote nobody.
is_emptied_primary() {
    [ ! -d /data/appendonlydir ] && ask_sentinels ip | grep -qx "$self" &&
        ask_sentinels num-slaves | grep -q '^[1-9]'
}

start_redis() {
    until primary=$(ask_sentinels ip | sort | uniq -d | grep .) &&
        { [ "$primary" != "$self" ] || ! is_emptied_primary; }; do
        echo "Waiting for two Sentinels to name a usable primary."
        sleep 1
    done
    if [ "$primary" != "$self" ]; then
        set -- "$@" --replicaof "$primary" 6379
    fi
    # A write that no replica has would be lost in a failover, so a primary without one takes none.
    exec redis-server "$@" --replica-announce-ip "$self" --min-replicas-to-write 1 \
        --repl-diskless-sync-delay 0
}

# Its file is on the pod's volume, so that it remembers the latest failover.
start_sentinel() {
    file=/data/sentinel.conf
    if [ ! -f $file ]; then
        while is_emptied_primary || ! getent hosts $first; do
            sleep 1
        done
        cat >$file <<END
sentinel resolve-hostnames yes
sentinel announce-hostnames yes
sentinel announce-ip $self
sentinel monitor firn $first 6379 2
sentinel down-after-milliseconds firn 5000
sentinel failover-timeout firn 10000
END
    fi
    # Sentinel writes its passwords into the file, where they would outlive a change to the Secret.
    sed -i -E '/^(requirepass|user|sentinel auth-pass) /d' $file
    exec redis-server $file --sentinel auth-pass firn "$REDISCLI_AUTH" --requirepass "$REDISCLI_AUTH"
}

role=$1
shift
"start_$role" "$@"
