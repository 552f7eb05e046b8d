/* Moves bytes between a plain socket and evhttp's bufferevent, in half the system calls.
 *
 * By itself a bufferevent spends four on a request: an ioctl before the read, and an epoll_ctl
 * because evhttp turns reading off and on again. A pump takes the socket away from it, and leaves
 * it as two buffers and evhttp's callbacks. On the I/O loop. */
#pragma once

struct bufferevent;
struct pump;

struct pump *pump_start(struct bufferevent *stream);

/* Gives the socket back, for the stream to close. */
void pump_stop(struct pump *pump);

/* Writes now, not later in this turn of the loop. evhttp may close the connection meanwhile. */
void pump_flush(struct pump *pump);
