/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * What the driver uses of R's C API, so that a build needs no R. If something is missing, as
 * it is before R 4.2, the driver does not load.
 */
#ifndef EXTMEM_R_API_H
#define EXTMEM_R_API_H

typedef struct SEXPREC *SEXP;

/* <Rinternals.h> */
extern SEXP R_BaseEnv, R_NilValue;

SEXP Rf_install(const char *name);
SEXP Rf_ScalarLogical(int value);
SEXP Rf_lang4(SEXP function, SEXP first, SEXP second, SEXP third);
SEXP Rf_protect(SEXP object);
void Rf_unprotect(int count);
int Rf_isReal(SEXP object);
int Rf_length(SEXP object);
double *REAL(SEXP vector);
int R_existsVarInFrame(SEXP environment, SEXP symbol);
SEXP R_tryEvalSilent(SEXP call, SEXP environment, int *failed);
SEXP R_MakeExternalPtr(void *address, SEXP tag, SEXP held);
void R_RegisterCFinalizer(SEXP object, void (*finalizer)(SEXP object));

/* <R_ext/Memory.h> */
void R_gc(void);

/* <R_ext/eventloop.h> */
extern void (*R_PolledEvents)(void);

/* <R_ext/GraphicsDevice.h> */
extern int R_interrupts_suspended;

#endif /* EXTMEM_R_API_H */
