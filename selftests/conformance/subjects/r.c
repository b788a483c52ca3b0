// SPDX-License-Identifier: GPL-2.0-only
/* What subject.R calls. */
#include "../../../libextmem/runtimes/r/api.h"
#include "native.h"

int Rf_asLogical(SEXP object);
void *R_ExternalPtrAddr(SEXP object);

static void finalize(SEXP object)
{
	block_free(R_ExternalPtrAddr(object));
}

SEXP subject_block(SEXP canary)
{
	struct block *block = block_new(Rf_asLogical(canary));
	SEXP object = Rf_protect(R_MakeExternalPtr(block, R_NilValue, R_NilValue));

	R_RegisterCFinalizer(object, finalize);
	Rf_unprotect(1);
	return object;
}

void subject_report(char **word)
{
	native_report(*word);
}

void subject_obey(char **line)
{
	native_obey(*line);
}
