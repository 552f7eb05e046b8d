/* The Snowflake IDs that each thread holds. */
#pragma once

/* Drops the calling thread's. A forked child must, since they are its parent's. */
void snowflakes_forget();
