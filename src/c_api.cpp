// What inst/include/fusemat.h gives other packages.
#include <R_ext/Rdynload.h>

#include "convert.h"
#include "core/update.h"
#include "fusemat.h"
#include "handle.h"

using namespace fusemat;

namespace {

void describe(const Array& x, Shape shape, fusemat_buffer* buffer) {
  *buffer = {x.view().data, static_cast<fusemat_type>(x.type()),
             shape.rows,    shape.cols,
             x.card().id(), x.backend().stream()};
}

SEXP read_buffer(SEXP x, fusemat_buffer* buffer) {
  return r::guard([&] {
    const Array value = as_array(x);
    describe(value, value.shape(), buffer);
    // A new holder would make the next write to an R6 object copy it.
    SEXP altrep = find_altrep(unwrap(x));
    return altrep != nullptr && handle_of(altrep).array.node() == value.node() ? x
                                                                               : new_altrep(value);
  });
}

void write_buffer(SEXP x, fusemat_buffer* buffer) {
  r::guard([&] {
    SEXP own = unwrap(x);
    if (own == x) fail(Error::type, "only a gpumat or a gpuvec can be written in place");
    const Shape shape = as_array(own).shape();
    Array& target = private_array(own);
    own_memory(target);
    describe(target, shape, buffer);
    return R_NilValue;
  });
}

}  // namespace

// [[Rcpp::init]]
void fusemat_register_c_api(DllInfo* dll) {
  static_cast<void>(dll);  // Rcpp needs the parameter to have a name.
  R_RegisterCCallable("fusemat", "fusemat_read", reinterpret_cast<DL_FUNC>(read_buffer));
  R_RegisterCCallable("fusemat", "fusemat_write", reinterpret_cast<DL_FUNC>(write_buffer));
}
