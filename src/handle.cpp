#include "handle.h"

#include <R_ext/Altrep.h>
#include <Rversion.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "common/host_memory.h"
#include "saving.h"
#include "scope.h"

namespace fusemat {
namespace {

// Uploading this many elements costs about as much as launching a kernel.
constexpr Index most_uploaded_each_time = 4096;

R_altrep_class_t logical_class, integer_class, real_class;
Card* last_read = nullptr;

R_altrep_class_t class_of(DType type) {
  return is_real(type) ? real_class : type == DType::int32 ? integer_class : logical_class;
}

void finalize(SEXP pointer) {
  auto* handle = static_cast<Handle*>(R_ExternalPtrAddr(pointer));
  leave_scopes(handle);
  delete handle;
  R_ClearExternalPtr(pointer);
}

void* writable_elements(SEXP x) {
  return TYPEOF(x) == REALSXP ? static_cast<void*>(REAL(x)) : static_cast<void*>(INTEGER(x));
}

// The fallback: R wants the elements themselves.
SEXP host_copy_of(SEXP x) {
  if (R_altrep_data2(x) != R_NilValue) return R_altrep_data2(x);
  return r::guard([&] {
    const Handle& handle = handle_of(x);
    const auto bytes = static_cast<double>(bytes_of(host_type_of(handle.type), handle.size));
    r::call("note_fallback", Rcpp::Shield<SEXP>(Rf_ScalarReal(bytes)));
    R_set_altrep_data2(x, plain_elements(x));
    last_read = &handle.array.card();
    return R_altrep_data2(x);
  });
}

R_xlen_t length_method(SEXP x) { return handle_of(x).size; }

void* dataptr_method(SEXP x, Rboolean writable) {
  SEXP copy = host_copy_of(x);
  Handle& handle = handle_of(x);
  handle.lent = true;
  // R asks for a writable pointer even to read. It does not write to a shared vector, though
  // careless C code might. numericDeriv() keeps writing to its few parameters between uses.
  if (writable != FALSE && handle.truth != Handle::Truth::host) {
    const bool once = MAYBE_SHARED(x) && handle.size > most_uploaded_each_time;
    handle.truth = once ? Handle::Truth::host_once : Handle::Truth::host;
  }
  return writable_elements(copy);
}

const void* dataptr_or_null_method(SEXP x) {
  return R_altrep_data2(x) == R_NilValue ? nullptr : dataptr_method(x, FALSE);
}

template <class T>
T elt_method(SEXP x, R_xlen_t i) {
  return static_cast<const T*>(writable_elements(host_copy_of(x)))[i];
}

template <class T>
R_xlen_t region_method(SEXP x, R_xlen_t first, R_xlen_t count, T* out) {
  count = std::clamp<R_xlen_t>(length_method(x) - first, 0, count);
  if (count > 0)
    std::copy_n(static_cast<const T*>(writable_elements(host_copy_of(x))) + first, count, out);
  return count;
}

// R copies the attributes.
SEXP duplicate_method(SEXP x, Rboolean) {
  return r::guard([&] {
    const Handle& handle = handle_of(x);
    if (handle.truth == Handle::Truth::card) return new_altrep(current_array(x));
    const Rcpp::Shield<SEXP> copy(plain_elements(x));
    return new_altrep({{}, handle.card_id, handle.type, handle.size, Handle::Truth::host_once},
                      copy);
  });
}

void set_common_methods(R_altrep_class_t type) {
  R_set_altrep_Length_method(type, length_method);
  R_set_altrep_Duplicate_method(type, duplicate_method);
  R_set_altrep_Serialized_state_method(type, saved_state);
  R_set_altrep_UnserializeEX_method(type, restore_saved);
  R_set_altvec_Dataptr_method(type, dataptr_method);
  R_set_altvec_Dataptr_or_null_method(type, dataptr_or_null_method);
}

}  // namespace

// Saved objects name these classes.
void register_altrep_classes(DllInfo* dll) {
  logical_class = R_make_altlogical_class("gpuarray_logical", "fusemat", dll);
  integer_class = R_make_altinteger_class("gpuarray_integer", "fusemat", dll);
  real_class = R_make_altreal_class("gpuarray_real", "fusemat", dll);
  for (const R_altrep_class_t type : {logical_class, integer_class, real_class})
    set_common_methods(type);
  R_set_altlogical_Elt_method(logical_class, elt_method<int>);
  R_set_altinteger_Elt_method(integer_class, elt_method<int>);
  R_set_altreal_Elt_method(real_class, elt_method<double>);
  R_set_altlogical_Get_region_method(logical_class, region_method<int>);
  R_set_altinteger_Get_region_method(integer_class, region_method<int>);
  R_set_altreal_Get_region_method(real_class, region_method<double>);
}

SEXPTYPE r_type_of(DType type) {
  return is_real(type) ? REALSXP : type == DType::int32 ? INTSXP : LGLSXP;
}

DType host_type_of(DType type) { return is_real(type) ? DType::float64 : type; }

SEXP new_altrep(Handle handle, SEXP host_copy) {
  const R_altrep_class_t type = class_of(handle.type);
  auto owned = std::make_unique<Handle>(std::move(handle));
  SEXP result = r::protect([&] {
    SEXP pointer = PROTECT(R_MakeExternalPtr(nullptr, R_NilValue, R_NilValue));
    R_RegisterCFinalizerEx(pointer, finalize, FALSE);
    R_SetExternalPtrAddr(pointer, owned.release());
    SEXP x = R_new_altrep(type, pointer, host_copy);
    UNPROTECT(1);
    return x;
  });
  enter_scope(&handle_of(result));
  return result;
}

SEXP new_altrep(const Array& x) {
  return new_altrep({x.reshaped({x.size(), 1}), x.card().id(), x.type(), x.size()});
}

SEXP find_altrep(SEXP x) {
  const int type = TYPEOF(x);
  if (type != REALSXP && type != INTSXP && type != LGLSXP) return nullptr;
  const R_altrep_class_t ours = type == REALSXP  ? real_class
                                : type == INTSXP ? integer_class
                                                 : logical_class;
  while (ALTREP(x) != 0) {
    if (R_altrep_inherits(x, ours) != FALSE) return x;
    // R's wrapper holds the vector, and two integers about its order and its NAs.
    SEXP notes = R_altrep_data2(x);
    x = R_altrep_data1(x);
    if (TYPEOF(x) != type || TYPEOF(notes) != INTSXP || XLENGTH(notes) != 2) break;
  }
  return nullptr;
}

Handle& handle_of(SEXP altrep) {
  return *static_cast<Handle*>(R_ExternalPtrAddr(R_altrep_data1(altrep)));
}

Array current_array(SEXP altrep) {
  Handle& handle = handle_of(altrep);
  if (handle.truth == Handle::Truth::card) {
    if (!handle.array.node()) fail(Error::argument, "the object's memory has been released");
    return handle.array;
  }
  handle.array = {};
  Card& card = card_or_default(handle.card_id);
  handle.card_id = card.id();
  Array uploaded = upload(card, writable_elements(R_altrep_data2(altrep)),
                          host_type_of(handle.type), handle.type, {handle.size, 1});
  if (handle.truth == Handle::Truth::host_once) {
    handle.array = uploaded;
    handle.truth = Handle::Truth::card;
    if (!handle.lent) R_set_altrep_data2(altrep, R_NilValue);
  }
  return uploaded;
}

Array& private_array(SEXP x) {
  SEXP altrep = find_altrep(x);
  if (altrep == nullptr) fail(Error::argument, "the object has no value on a card");
  Handle& handle = handle_of(altrep);
  handle.array = current_array(altrep);
  handle.truth = Handle::Truth::card;
  R_set_altrep_data2(altrep, R_NilValue);
  return handle.array;
}

SEXP plain_elements(SEXP altrep) {
  const Handle& handle = handle_of(altrep);
  SEXP copy = R_altrep_data2(altrep);
  if (copy != R_NilValue) return r::protect([&] { return Rf_duplicate(copy); });
  const Array x = current_array(altrep);
  x.view();  // The card works while R finds the memory.
  const Rcpp::Shield<SEXP> plain(
      r::protect([&] { return Rf_allocVector(r_type_of(handle.type), handle.size); }));
  const DType host_type = host_type_of(handle.type);
  prefer_huge_pages(writable_elements(plain), bytes_of(host_type, handle.size));
  download(x, writable_elements(plain), host_type);
  return plain;
}

const void* elements_of(SEXP x) {
  if (ALTREP(x) == 0) return DATAPTR_RO(x);
  const void* data = nullptr;
  r::protect([&] {
    data = DATAPTR_RO(x);
    return R_NilValue;
  });
  return data;
}

void mark_as_gpuarray(SEXP x) {
  static SEXP name = nullptr;
  if (name == nullptr) {
    name = Rf_mkString("gpuarray");
    R_PreserveObject(name);
    MARK_NOT_MUTABLE(name);
  }
  if (Rf_isObject(x) == FALSE) Rf_classgets(x, name);
  // The bit would hide a second class from S3.
  if (Rf_xlength(Rf_getAttrib(x, R_ClassSymbol)) == 1) set_dispatch_bit(x);
}

void set_dispatch_bit([[maybe_unused]] SEXP x) {
#if R_VERSION < R_Version(4, 3, 0)
  SET_S4_OBJECT(x);
  // deparse() takes the mark off an environment itself, and with it any class not also kept here.
  static SEXP kept = Rf_install(".S3Class");
  if (TYPEOF(x) == ENVSXP && Rf_getAttrib(x, kept) == R_NilValue) {
    r::protect([&] { return Rf_setAttrib(x, kept, Rf_getAttrib(x, R_ClassSymbol)); });
  }
#endif
}

Card& card_or_default(int id) {
  try {
    return Card::open(id);
  } catch (const Error& error) {
    if (std::strcmp(error.kind(), Error::card) != 0) throw;
  }
  return default_card();
}

Card& card_last_read() { return last_read != nullptr ? *last_read : default_card(); }

Card& default_card() { return Card::open(Rf_asInteger(r::call("default_card_id"))); }

}  // namespace fusemat
