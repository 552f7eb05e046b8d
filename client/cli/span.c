/* firn span: from times to the Snowflake IDs that they bound. */
#include <inttypes.h>

#include "client.h"
#include "firn/v1/ids.pb-c.h"
#include "print.h"
#include "values.h"

int span_run(const struct invocation *invocation)
{
    Firn__V1__GetSpanRequest request = FIRN__V1__GET_SPAN_REQUEST__INIT;
    struct exchange exchange = {.method = "Ids.GetSpan",
                                .request = &request.base,
                                .response_type = &firn__v1__get_span_response__descriptor};
    const char *from = invocation->operands[0];
    const char *to = invocation->operands[invocation->operand_count - 1];
    firn_status status = values_read_moment(from, false, &request.from_unix_ms);
    status = status ? status : values_read_moment(to, true, &request.to_unix_ms);
    status = status ? status : client_call(invocation->client, &exchange);
    if (status) {
        return print_failure(invocation, status);
    }
    const Firn__V1__GetSpanResponse *span = exchange.response;
    if (invocation->json) {
        print_json(&span->base, stdout);
    } else {
        printf("%" PRId64 " %" PRId64 "\n", span->lowest, span->highest);
    }
    envelope_free_response(exchange.response);
    return 0;
}
