/* The memory of fusemat's objects, for other packages' C, C++ and CUDA code. Put fusemat in
   LinkingTo and Imports. Call these on R's thread; like R's own functions, they leave by an R error
   when they fail. */
#ifndef FUSEMAT_H
#define FUSEMAT_H

#include <R_ext/Rdynload.h>
#include <Rinternals.h>

/* Logicals are stored as ints, as in R. */
typedef enum { FUSEMAT_LOGICAL, FUSEMAT_INT, FUSEMAT_FLOAT, FUSEMAT_DOUBLE } fusemat_type;

/* Valid until the object changes, or R code next runs. */
typedef struct {
  void* data; /* Dense and column-major, in the card's memory. Null if there are no elements. */
  fusemat_type type;
  long long rows, cols; /* A vector is one column. */
  int card;             /* A GPU's number, which is then the current device, or -1 for the host. */
  void* stream;         /* The cudaStream_t on which to queue all work. Null on the host. */
} fusemat_buffer;

/* Describes a gpuarray, gpumat or gpuvec, or a plain vector or matrix uploaded to the default card,
   for reading only. Keep the result protected while you use the buffer. */
static inline SEXP fusemat_read(SEXP x, fusemat_buffer* buffer) {
  typedef SEXP (*Read)(SEXP, fusemat_buffer*);
  return ((Read)(void (*)(void))R_GetCCallable("fusemat", "fusemat_read"))(x, buffer);
}

/* Describes a gpumat or gpuvec, for reading and writing. Values that shared its memory keep their
   own. That may move the object, so call this before any fusemat_read() of the same one. */
static inline void fusemat_write(SEXP x, fusemat_buffer* buffer) {
  typedef void (*Write)(SEXP, fusemat_buffer*);
  ((Write)(void (*)(void))R_GetCCallable("fusemat", "fusemat_write"))(x, buffer);
}

#endif
