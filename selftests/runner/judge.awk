# SPDX-License-Identifier: GPL-2.0-only
#
# Read what "each" prints. Write a line for each test, what went wrong, and a
# log under $logs; append "PASSED FAILED" to $tally, and each failure in short
# to $recap.
#
# Variables: suite, logs, tally, recap, expected (the number of tests), may_skip.

function short(path)
{
	sub(/^(.*\/)?selftests\//, match(path, /\/(asan|tsan)\//) ? substr(path, RSTART + 1, 5) : "", path)
	return path
}

# The last lines since the previous result are what explains this one.
function fail(why,    i)
{
	failed++
	if (failed > 10)
		return
	for (i = (lines > 25 ? lines - 25 : 0); i < lines; i++)
		detail = detail "        " context[i] "\n"
	detail = detail "    " why "\n"
	for (i = (lines > 3 ? lines - 3 : 0); i < lines; i++)
		reasons = reasons "        " context[i] "\n"
	reasons = reasons "    " why "\n"
	lines = 0
}

function finish(ms,    verdict)
{
	verdict = sprintf("%-4s %-5s %-44s %4d passed%s%s %6.1f s", failed ? "FAIL" : "ok", suite, name, passed,
			  failed ? ", " failed " failed" : "", skipped ? ", " skipped " skipped" : "", ms / 1000)
	print verdict
	if (failed) {
		printf "%s    see %s\n", detail, file
		printf "%s\n%s", verdict, reasons >>recap
	}
	fflush()
	print passed, failed >>tally
	close(file)
	name = ""
}

$1 == "@@" && $2 == "begin" {
	name = file = short(substr($0, 10))
	gsub(/\//, "-", file)
	file = logs "/" file ".log"
	printf "" >file
	passed = failed = skipped = results = lines = 0
	plan = -1
	detail = reasons = ""
	begun++
	next
}

name == "" {
	if (NF)
		print
	next
}

$1 == "@@" && $2 == "fault" {
	fail(substr($0, 10))
	next
}

$1 == "@@" && $2 == "end" {
	if ($3 && $4 >= $5 * 1000)
		fail("timed out after " $5 " s")
	else if ($3 > 128)
		fail("killed by signal " ($3 - 128))
	else if ($3 && !failed)
		fail("exit status " $3)
	else if (plan < 0)
		fail("no plan")
	else if (plan != results)
		fail("planned " plan " results, printed " results)
	else if (!results)
		fail("tested nothing")
	finish($4)
	next
}

{ print >file }

/^ *ok .*# *[Ss][Kk][Ii][Pp]/ {
	results += /^ok/
	if (may_skip)
		skipped++
	else
		fail($0 " (a skip fails here)")
	next
}
/^ok( |$)/	{ results++; passed++; lines = 0; next }
/^not ok( |$)/	{ results++; fail($0); next }
/^Bail out!/	{ fail($0); next }
/^1\.\.[0-9]+/	{ plan = substr($1, 4) + 0; next }
NF		{ context[lines++] = $0 }

END {
	if (name != "") {
		fail("did not end")
		finish(0)
	}
	if (begun < expected) {
		printf "FAIL %-5s %d tests did not start\n", suite, expected - begun
		print 0, expected - begun >>tally
	}
}
