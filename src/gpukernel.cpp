// Bindings for users' kernels.
#include <cmath>

#include "convert.h"
#include "handle.h"
#include "kernels/kernel.h"

using namespace fusemat;
using namespace fusemat::kernels;
using Rcpp::Named;

namespace {

using Kind = KernelArgument::Kind;

// The pointer holds list(source, name, card, device), from which a saved kernel is compiled again.
Kernel& kernel_of(SEXP pointer) {
  if (R_ExternalPtrAddr(pointer) == nullptr) {
    SEXP saved = R_ExternalPtrProtected(pointer);
    if (TYPEOF(saved) != VECSXP || XLENGTH(saved) != 4)
      fail(Error::argument, "the saved kernel is damaged");
    const Rcpp::List recipe(saved);
    R_SetExternalPtrAddr(
        pointer, &Kernel::find(recipe[0], recipe[1], card_or_default(recipe[2]), recipe[3]));
  }
  return *static_cast<Kernel*>(R_ExternalPtrAddr(pointer));
}

double number_at(SEXP x, Index i) {
  const DType type = TYPEOF(x) == REALSXP ? DType::float64 : DType::int32;
  return read_number(elements_of(x), type, i);
}

// The values of a small argument, in R's own memory.
SEXP plain_numbers(SEXP x) {
  SEXP altrep = find_altrep(x);
  return altrep == nullptr ? x : plain_elements(altrep);
}

double single_number(SEXP x, const std::string& name) {
  x = unwrap(x);
  if (!is_operand(x) || XLENGTH(x) != 1) fail(Error::type, "`", name, "` must be a single number");
  return number_at(plain_numbers(x), 0);
}

Index checked_size(double size, const char* name) {
  if (!(size >= 0 && size <= 0x1p52 && size == std::floor(size)))
    fail(Error::argument, "`", name, "` must hold whole numbers, not negative or NA");
  return static_cast<Index>(size);
}

Sizes as_sizes(SEXP x, const char* name) {
  Sizes sizes;
  if (x == R_NilValue) return sizes;
  if (!is_operand(x) || XLENGTH(x) < 1 || XLENGTH(x) > 3)
    fail(Error::argument, "`", name, "` must be one, two or three numbers");
  for (; sizes.count < XLENGTH(x); ++sizes.count)
    sizes.extents[sizes.count] = checked_size(number_at(x, sizes.count), name);
  return sizes;
}

// Plain data are converted to the pointer's type, unless that would lose more than precision.
Array read_argument(SEXP given, const Parameter& parameter, Card& card) {
  SEXP x = unwrap(given);
  if (SEXP altrep = find_altrep(x)) return current_array(altrep);
  if (!is_operand(x)) {
    const Rcpp::Shield<SEXP> name(Rf_mkString(parameter.name.c_str()));
    const Rcpp::Shield<SEXP> boxed(Rf_allocVector(VECSXP, 1));
    SET_VECTOR_ELT(boxed, 0, x);
    return read_argument(Rcpp::Shield<SEXP>(r::call("kernel_input", boxed, name)), parameter, card);
  }
  const DType type = parameter.type.stored_as().value_or(DType::float64);
  if (type == DType::int32 && TYPEOF(x) == REALSXP) {
    const auto* values = static_cast<const double*>(elements_of(x));
    const auto fits = [](double value) {
      return std::isnan(value) || convert<double>(convert<int>(value)) == value;
    };
    if (!std::all_of(values, values + XLENGTH(x), fits))
      fail(Error::type, "`", parameter.name, "` must hold whole numbers that fit the type int");
  }
  return upload_vector(x, card, type);
}

void set_target(Argument& argument, SEXP object, const Parameter& parameter) {
  SEXP own = unwrap(object);
  if (own == object) {
    fail(Error::type, "`", parameter.name, "` is written, so it must be a gpumat or a gpuvec; ",
         "if the kernel only reads it, declare it const");
  }
  argument.target = &private_array(own);
  SEXP dim = Rf_getAttrib(own, R_DimSymbol);
  argument.extents = Rf_xlength(dim) == 2 ? Sizes{2, {INTEGER_ELT(dim, 0), INTEGER_ELT(dim, 1), 1}}
                                          : Sizes{1, {argument.target->size(), 1, 1}};
}

Rcpp::List describe(const Signature& signature) {
  constexpr const char* kinds[] = {"scalar", "read", "written", "local"};
  std::vector<std::string> names, uses, types;
  for (const Parameter& parameter : signature.parameters) {
    names.push_back(parameter.name);
    uses.emplace_back(kinds[static_cast<int>(parameter.kind)]);
    types.push_back(parameter.type.name());
  }
  return Rcpp::List::create(Named("kernel") = signature.name, Named("name") = names,
                            Named("use") = uses, Named("type") = types);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel(SEXP recipe) { return R_MakeExternalPtr(nullptr, R_NilValue, recipe); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_signature(SEXP pointer) { return describe(kernel_of(pointer).signature()); }

// Lets a machine without a GPU check the code that one would be given.
// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_for_gpu(const std::string& source, const std::string& name, int capability) {
  return describe(compile_without_gpu(source, name, capability));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_parse(const std::string& source, const std::string& name, int capability = 90) {
  return describe(parse_for_gpu(source, name, capability));
}

// Returns the first written object. Saved kernels call this, so it must keep its name and
// arguments.
// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_launch(SEXP pointer, SEXP given, int surplus, SEXP global, SEXP local, SEXP groups,
                       SEXP shared) {
  Kernel& kernel = kernel_of(pointer);
  const std::vector<Parameter>& parameters = kernel.signature().parameters;
  if (surplus > 0 || Rf_xlength(given) != std::ssize(parameters)) {
    std::string names;
    for (const Parameter& parameter : parameters) names += parameter.name + ", ";
    fail(Error::argument, "unused argument: `", kernel.signature().name, "` takes ", names,
         ".global, .local, .groups and .shared");
  }
  SEXP first_written = R_NilValue;
  std::vector<Argument> arguments(parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    SEXP x = VECTOR_ELT(given, static_cast<R_xlen_t>(i));
    if (x == R_NilValue) fail(Error::argument, "`", parameter.name, "` is missing");
    if (parameter.kind == Kind::read) {
      arguments[i].value = read_argument(x, parameter, kernel.card());
    } else if (parameter.kind == Kind::written) {
      set_target(arguments[i], x, parameter);
      if (first_written == R_NilValue) first_written = x;
    } else {
      arguments[i].number = single_number(x, parameter.name);
    }
  }
  kernel.launch(arguments, {as_sizes(global, ".global"), as_sizes(local, ".local"),
                            as_sizes(groups, ".groups"),
                            checked_size(single_number(shared, ".shared"), ".shared")});
  return first_written;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_opencl_devices() {
  Rcpp::List devices;
  for (const OpenClDevice& d : survey_opencl(hooks().kernel_folders())) {
    devices.push_back(Rcpp::List::create(
        Named("name") = d.name, Named("type") = d.type, Named("vendor") = d.vendor,
        Named("version") = d.version, Named("platform") = d.platform,
        Named("platform_version") = d.platform_version, Named("processors") = double(d.processors),
        Named("clock") = double(d.clock), Named("memory") = double(d.memory),
        Named("largest_buffer") = double(d.largest_buffer),
        Named("local_memory") = double(d.local_memory), Named("group_size") = double(d.group_size),
        Named("has_double") = d.has_double, Named("extensions") = d.extensions));
  }
  return devices;
}
