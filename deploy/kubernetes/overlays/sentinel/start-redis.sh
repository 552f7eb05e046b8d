#!/bin/sh
# Starts redis-server with these arguments, in the role that most of the Sentinels give this pod.
set -eu
self=$(uname -n).firn-redis
# A write that no replica has would be lost in a failover, so a primary without one takes none.
set -- "$@" --replica-announce-ip "$self" --min-replicas-to-write 1 --repl-diskless-sync-delay 0

# Prints each Sentinel's value for one field of the primary's record.
ask_sentinels() {
    for pod in 0 1 2; do
        timeout 2 redis-cli -h "firn-redis-$pod.firn-redis" -p 26379 sentinel master firn |
            sed -n "/^$1\$/{n;p;}"
    done
}

while :; do
    primary=$(ask_sentinels ip | sort | uniq -d)
    if [ -z "$primary" ]; then
        echo "Waiting for two Sentinels to name the same primary."
    elif [ "$primary" != "$self" ]; then
        exec redis-server "$@" --replicaof "$primary" 6379
    elif [ -d /data/appendonlydir ] || [ "$(ask_sentinels num-slaves | sort -u)" = 0 ]; then
        exec redis-server "$@"
    else
        echo "This primary has lost its volume, and would empty its replicas. Waiting for a failover."
    fi
    sleep 1
done
