#include "transport/backlog.h"

#include "observe/log.h"
#include "transport/listener.h"

bool backlog_is_full(size_t connection_bytes, size_t transport_bytes)
{
    return connection_bytes > BACKLOG_CONNECTION_BYTES ||
           (connection_bytes > BACKLOG_SMALL_BYTES && transport_bytes > BACKLOG_TRANSPORT_BYTES);
}

void backlog_refuse(struct error *error)
{
    error_set(error, STATUS_UNKNOWN,
              "the call ran, but its reply was dropped: too many replies are unread");
}

void backlog_report_cut(const char *transport)
{
    listener_count_cut(transport, "not_reading");
    log_warning("closed a connection that does not read its replies",
                LOG_TEXT("transport", transport));
}
