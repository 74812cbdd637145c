// Bindings for cards, and the package's start and end.
#include "core/card.h"

#include <R_ext/Rdynload.h>
#include <dlfcn.h>

#include "common/faults.h"
#include "common/settings.h"
#include "handle.h"

using namespace fusemat;

namespace {

// A collection is where R most often notices an interrupt, which then leaves as an exception.
void collect_in_r(Collection level) {
  r::protect([&] {
    SEXP no = Rf_ScalarLogical(FALSE);
    SEXP full = Rf_ScalarLogical(level == Collection::full ? TRUE : FALSE);
    Rf_eval(PROTECT(Rf_lang4(Rf_install("gc"), no, no, full)), R_BaseEnv);
    UNPROTECT(1);
    return R_NilValue;
  });
}

// Finalizers and compiler threads run this library's code even after R has unloaded it.
void stay_in_memory() {
  Dl_info library;
  if (dladdr(reinterpret_cast<void*>(&stay_in_memory), &library) != 0)
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

KernelFolders kernel_folders_from_r() {
  const Rcpp::Shield<SEXP> paths(r::call("kernel_folders"));
  return {CHAR(STRING_ELT(paths, 0)), CHAR(STRING_ELT(paths, 1)), CHAR(STRING_ELT(paths, 2))};
}

void check_interrupt_in_r() {
  r::protect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

bool may_emulate_in_r() {
  static SEXP option = Rf_install("fusemat.emulate");
  return r::is_enabled(option);
}

Rcpp::List describe(const Properties& card) {
  using Rcpp::Named;
  return Rcpp::List::create(
      Named("id") = card.id, Named("name") = card.name,
      Named("memory") = static_cast<double>(card.memory), Named("processors") = card.processors,
      Named("capability") = card.capability, Named("driver") = card.driver_version);
}

}  // namespace

// [[Rcpp::init]]
void fusemat_init(DllInfo* dll) {
  stay_in_memory();
  register_altrep_classes(dll);
  hooks() = {collect_in_r, kernel_folders_from_r, check_interrupt_in_r, may_emulate_in_r};
}

// [[Rcpp::export(rng = false)]]
void cpp_shut_down() { Card::shut_down_all(); }

// [[Rcpp::export(rng = false)]]
bool cpp_built_with_cuda() { return built_with_cuda(); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_cards() {
  Rcpp::List cards;
  for (const Properties& gpu : survey_gpus().gpus) cards.push_back(describe(gpu));
  cards.push_back(describe(host_properties()));
  return cards;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_card_open(int id) { return describe(Card::open(id).backend().properties()); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_card_pointer(int id) { return R_MakeExternalPtr(&Card::open(id), R_NilValue, R_NilValue); }

// [[Rcpp::export(rng = false)]]
void cpp_card_synchronize(int id) { Card::open(id).synchronize(); }

// [[Rcpp::export(rng = false)]]
double cpp_card_free_bytes(int id) {
  return static_cast<double>(Card::open(id).backend().free_bytes());
}

// [[Rcpp::export(rng = false)]]
void cpp_card_trim(int id) { Card::open(id).backend().trim(); }

// [[Rcpp::export(rng = false)]]
void cpp_card_reset_peak(int id) { Card::open(id).reset_peak(); }

// [[Rcpp::export(rng = false)]]
void cpp_card_set_limit(int id, double bytes) {
  Card::open(id).set_limit(static_cast<std::size_t>(std::min(bytes, 0x1p62)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_card_stats(int id) {
  const Card& card = Card::open(id);
  const Statistics& counted = card.statistics();
  Backend& backend = card.backend();
  Rcpp::List stats;
  const auto add = [&](const char* name, auto value) {
    stats.push_back(static_cast<double>(value), name);
  };
  add("bytes_to_r", counted.bytes_to_r);
  add("bytes_from_r", counted.bytes_from_r);
  add("kernels", backend.counters.kernels);
  add("compiles", backend.counters.compiles);
  add("memory_used", counted.memory_used);
  add("memory_cached", backend.cached_bytes());
  add("memory_peak", counted.memory_peak);
  add("memory_limit", card.limit());
  add("collections", counted.collections);
  add("collection_seconds", counted.collection_seconds);
  return stats;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_card_last_product(int id) {
  const ProductPath path = Card::open(id).last_product;
  return Rcpp::List::create(Rcpp::Named("int8_products") = path.int8_products,
                            Rcpp::Named("reason") = std::string(path.reason));
}

// [[Rcpp::export(rng = false)]]
int cpp_fail_allocation(int n) { return fail_allocation(n); }

// TRUE forces a path on, FALSE off, and NA leaves the choice to the size again.
// [[Rcpp::export(rng = false)]]
void cpp_set_path(const std::string& name, int on) {
  set_path(name, on == NA_INTEGER ? Path::automatic : on != 0 ? Path::always : Path::never);
}
