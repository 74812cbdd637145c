#include "saving.h"

#include "handle.h"

namespace fusemat {
namespace {

constexpr int format_version = 1;

enum Field { version_field, type_field, card_field, data_field, owner_field, field_count };

[[noreturn]] void fail_damaged() { fail(Error::argument, "the saved fusemat object is damaged"); }

int integer_field(SEXP state, Field field) {
  SEXP value =
      TYPEOF(state) == VECSXP && XLENGTH(state) > field ? VECTOR_ELT(state, field) : R_NilValue;
  return TYPEOF(value) == INTSXP && XLENGTH(value) == 1 ? INTEGER_ELT(value, 0) : NA_INTEGER;
}

// The value stays on the host until it is used, so reading a file needs no card and cannot fill
// one.
SEXP read_state(SEXP state) {
  const int version = integer_field(state, version_field);
  if (version > format_version) {
    fail(Error::argument, "the object was saved in format ", version,
         " by a newer fusemat; this one reads up to ", format_version);
  }
  const int type = integer_field(state, type_field);
  const int card = integer_field(state, card_field);
  const bool sound = version == format_version && XLENGTH(state) == field_count &&
                     card >= host_id && type >= 0 && type <= static_cast<int>(DType::float64) &&
                     static_cast<SEXPTYPE>(TYPEOF(VECTOR_ELT(state, data_field))) ==
                         r_type_of(static_cast<DType>(type)) &&
                     ALTREP(VECTOR_ELT(state, data_field)) == 0;
  if (!sound) fail_damaged();
  SEXP data = VECTOR_ELT(state, data_field);
  return new_altrep({{}, card, static_cast<DType>(type), XLENGTH(data), Handle::Truth::host_once},
                    data);
}

// R checks that extents and names fit the elements.
void set_attributes(SEXP x, SEXP attributes) {
  SEXP both[] = {x, attributes};
  const auto set_all = [](void* data) {
    const auto* objects = static_cast<SEXP*>(data);
    SEXP next = objects[1];
    for (; TYPEOF(next) == LISTSXP && TYPEOF(TAG(next)) == SYMSXP; next = CDR(next)) {
      Rf_setAttrib(objects[0], TAG(next), CAR(next));
    }
    return next;
  };
  if (r::protect([&] {
        return R_tryCatchError(
            set_all, static_cast<void*>(both), [](SEXP error, void*) { return error; }, nullptr);
      }) != R_NilValue)
    fail_damaged();
}

}  // namespace

SEXP saved_state(SEXP altrep) {
  const Handle& handle = handle_of(altrep);
  SEXP state = PROTECT(Rf_allocVector(VECSXP, field_count));
  SET_VECTOR_ELT(state, version_field, Rf_ScalarInteger(format_version));
  SET_VECTOR_ELT(state, type_field, Rf_ScalarInteger(static_cast<int>(handle.type)));
  SET_VECTOR_ELT(state, card_field, Rf_ScalarInteger(handle.card_id));
  SET_VECTOR_ELT(state, data_field, r::guard([&] { return plain_elements(altrep); }));
  SET_VECTOR_ELT(state, owner_field, R_ExternalPtrTag(R_altrep_data1(altrep)));
  UNPROTECT(1);
  return state;
}

SEXP restore_saved(SEXP, SEXP state, SEXP attributes, int, int) {
  return r::guard([&]() -> SEXP {
    const Rcpp::Shield<SEXP> x(read_state(state));
    set_attributes(x, attributes);
    if (Rf_inherits(x, "gpuarray") != FALSE) set_dispatch_bit(x);
    // R does not save the bit of an environment, so an R6 object's value restores it.
    if (SEXP owner = VECTOR_ELT(state, owner_field); TYPEOF(owner) == ENVSXP) {
      R_SetExternalPtrTag(R_altrep_data1(x), owner);
      set_dispatch_bit(owner);
    }
    return x;
  });
}

}  // namespace fusemat
