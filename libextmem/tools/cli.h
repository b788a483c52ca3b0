/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* What the commands share: exit codes, errors, options and output. */
#ifndef EXTMEMCTL_CLI_H
#define EXTMEMCTL_CLI_H

#include <argp.h>
#include <stdint.h>
#include <stdio.h>

#include <glib.h>

enum status {
	STATUS_OK,
	STATUS_FINDING,		/* the command ran, and found something wrong */
	STATUS_USAGE,
	STATUS_ERROR,		/* the command could not do its job */
};

void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
G_NORETURN void die(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* These end the program with a usage error unless all of the text is valid. */
uint64_t parse_count(struct argp_state *state, const char *what, const char *text,
		     uint64_t min, uint64_t max);
int64_t parse_duration_us(struct argp_state *state, const char *what, const char *text);

/* "-" is the standard stream. Both end the program if they fail. */
FILE *open_input(const char *path);
void write_output(const char *path, const GString *text);

int cmd_collect(int argc, char **argv);
int cmd_doctor(int argc, char **argv);
int cmd_ended(int argc, char **argv);
int cmd_ledger(int argc, char **argv);
int cmd_metrics(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_run(int argc, char **argv);
int cmd_stats(int argc, char **argv);
int cmd_top(int argc, char **argv);
int cmd_why(int argc, char **argv);

#endif
