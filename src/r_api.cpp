#include "r_api.h"

#include <csetjmp>
#include <cstdio>
#include <new>

#include "core/card.h"

namespace fusemat::r {
namespace {

SEXP call_directly(const char* function, SEXP first, SEXP second) {
  SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("fusemat"))));
  SEXP name = Rf_install(function);
  SEXP expression = PROTECT(first == nullptr    ? Rf_lang1(name)
                            : second == nullptr ? Rf_lang2(name, first)
                                                : Rf_lang3(name, first, second));
  SEXP result = Rf_eval(expression, package);
  UNPROTECT(3);
  return result;
}

// Plain data, since R jumps out of the frame that holds it.
struct Outcome {
  SEXP value = R_NilValue;
  SEXP jump = nullptr;
  const char* kind = nullptr;
  char message[8192];

  void set_error(const char* error_kind, const char* what) {
    kind = error_kind;
    std::snprintf(message, sizeof message, "%s", what);
  }
};

}  // namespace

// Unlike Rcpp's, this reuses one continuation and keeps the result out of it. A result stored
// there would count as shared, and R would copy it before changing an attribute.
SEXP protect(SEXP (*body)(const void*), const void* data) {
  static SEXP continuation = [] {
    SEXP made = R_MakeUnwindCont();
    R_PreserveObject(made);
    return made;
  }();
  struct Frame {
    SEXP (*body)(const void*);
    const void* data;
    SEXP result;
    std::jmp_buf back;
  } frame;
  frame.body = body;
  frame.data = data;
  if (setjmp(frame.back) != 0) {
    R_PreserveObject(continuation);  // Rcpp releases it when it resumes the jump.
    throw Rcpp::LongjumpException(continuation);
  }
  R_UnwindProtect(
      [](void* pointer) {
        auto* running = static_cast<Frame*>(pointer);
        running->result = running->body(running->data);
        return R_NilValue;
      },
      &frame,
      [](void* pointer, Rboolean jumping) {
        if (jumping != FALSE) std::longjmp(static_cast<Frame*>(pointer)->back, 1);
      },
      &frame, continuation);
  return frame.result;
}

SEXP call(const char* function, SEXP first, SEXP second) {
  return protect([&] { return call_directly(function, first, second); });
}

bool is_enabled(SEXP option) {
  SEXP setting = Rf_GetOption1(option);
  return TYPEOF(setting) != LGLSXP || XLENGTH(setting) != 1 || LOGICAL_ELT(setting, 0) != FALSE;
}

void warn(const char* message) {
  protect([&] {
    call_directly("warn", PROTECT(Rf_mkString(message)), nullptr);
    UNPROTECT(1);
    return R_NilValue;
  });
}

SEXP guard(SEXP (*body)(const void*), const void* data) {
  Outcome outcome;
  try {
    outcome.value = body(data);
  } catch (const Rcpp::LongjumpException& jump) {
    outcome.jump = jump.token;
  } catch (const Error& error) {
    outcome.set_error(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    outcome.set_error(Error::memory, "cannot allocate host memory");
  } catch (const std::exception& error) {
    outcome.set_error(Error::argument, error.what());
  }
  if (outcome.jump != nullptr) Rcpp::internal::resumeJump(outcome.jump);
  if (outcome.kind != nullptr) {
    SEXP kind = PROTECT(Rf_mkString(outcome.kind));
    call_directly("abort", kind, PROTECT(Rf_mkString(outcome.message)));
  }
  if (const Flags flags = Card::take_warnings()) {
    PROTECT(outcome.value);
    call_directly("warn_about_data", PROTECT(Rf_ScalarInteger(static_cast<int>(flags))), nullptr);
    UNPROTECT(2);
  }
  return outcome.value;
}

}  // namespace fusemat::r
