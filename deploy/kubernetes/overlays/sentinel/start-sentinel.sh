#!/bin/sh
# Starts a Sentinel. Its file is on the pod's volume, so that it remembers the latest failover.
set -eu
file=/data/sentinel.conf
first=firn-redis-0.firn-redis

if [ ! -f $file ]; then
    until getent hosts $first; do
        sleep 1
    done
    cat >$file <<END
sentinel resolve-hostnames yes
sentinel announce-hostnames yes
sentinel announce-ip $(uname -n).firn-redis
sentinel monitor firn $first 6379 2
sentinel down-after-milliseconds firn 5000
sentinel failover-timeout firn 15000
END
fi

# Sentinel writes its passwords into the file, where they would outlive a change to the Secret.
sed -i -E '/^(requirepass|user|sentinel auth-pass) /d' $file
exec redis-server $file --sentinel auth-pass firn "$REDISCLI_AUTH" --requirepass "$REDISCLI_AUTH"
