/* firnd --help, from the table of settings. */
#pragma once

/* To standard output. */
void help_print();
