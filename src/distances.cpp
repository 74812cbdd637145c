// Bindings for distances and nearest neighbours. R adds the names.
#include "linalg/distances.h"

#include "convert.h"
#include "linalg/neighbours.h"

using namespace fusemat;

namespace {

// "squared" is the square of the Euclidean distance.
Measure measure_named(const std::string& name, double power) {
  if (name == "manhattan") return {Metric::manhattan};
  if (name == "maximum") return {Metric::maximum};
  if (name == "minkowski") return {Metric::minkowski, power};
  return {Metric::euclidean, 2, name != "squared"};
}

}  // namespace

// The packed lower triangle, with the attributes of `model`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_dist(SEXP x, const std::string& method, double power, SEXP model) {
  return with_attributes_of(model,
                            linalg::distances_within(as_array(x), measure_named(method, power)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_unpack_dist(SEXP x, int size) { return to_matrix(linalg::unpacked(as_array(x), size)); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_cross_dist(SEXP x, SEXP y, const std::string& method, double power) {
  const std::vector<Array> points = as_arrays({x, y});
  return to_matrix(linalg::distances_between(points[0], points[1], measure_named(method, power)));
}

// A list of the indices and the distances, if those are wanted, as vectors. Without `queries` each
// row of x is one.
// [[Rcpp::export(rng = false)]]
SEXP cpp_nearest(SEXP x, SEXP queries, int k, const std::string& method, double power,
                 bool with_distances) {
  const bool within = queries == R_NilValue;
  const std::vector<Array> points = within ? as_arrays({x}) : as_arrays({x, queries});
  const linalg::Neighbours found = linalg::nearest(
      points.front(), points.back(), {k, measure_named(method, power), within, with_distances});
  const Rcpp::Shield<SEXP> parts(r::protect([] {
    const char* names[] = {"index", "distance", ""};
    return Rf_mkNamed(VECSXP, names);
  }));
  SET_VECTOR_ELT(parts, 0, to_vector(found.indices));
  if (with_distances) SET_VECTOR_ELT(parts, 1, to_vector(found.distances));
  return parts;
}
