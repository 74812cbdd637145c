#include "backend/host/int8_engine.h"

#include <algorithm>
#include <numeric>

#include "fusemat/program.h"

namespace fusemat::host {
namespace {

using namespace residues;

double element_of(const Factor& lines, Index line, Index k) {
  return read_number(lines.block(line, k, 1, 1).view.data, lines.view.type, 0);
}

template <int limbs>
double combined(const int* sums, Index stride, const Encoding& encoding) {
  Combiner<limbs> combiner;
  for (int t = 0; t < encoding.count; ++t) combiner.add(sums[t * stride], encoding.moduli[t]);
  return combiner.value(encoding);
}

class HostInt8Engine final : public Int8Engine {
 public:
  double advantage(DType) const override { return 0; }

  void survey(const Factor& lines, double* norms, Survey* survey) override {
    for (Index line = 0; line < lines.rows(); ++line) {
      Moments moments;
      for (Index k = 0; k < lines.cols(); ++k) moments.add(element_of(lines, line, k));
      const Survey own = survey_line(moments, lines.cols());
      norms[line] = own.most[most_norm];
      for (int i = 0; i < extreme_count; ++i)
        survey->most[i] = std::max(survey->most[i], own.most[i]);
    }
  }

  void split(const Factor& lines, const double* norms, const Encoding& encoding,
             const Planes& planes) override {
    for (Index line = 0; line < planes.lines; ++line) {
      for (Index k = 0; k < planes.length; ++k) {
        const bool inside = line < lines.rows() && k < lines.cols();
        const Word number = inside ? to_biased(element_of(lines, line, k),
                                               power_of_two(encoding.exponent(norms[line])))
                                   : to_biased(0, 1);
        for (int t = 0; t < planes.count; ++t) {
          const unsigned shifted =
              encoding.direct ? shifted_byte(number) : shifted_residue(number, encoding.moduli[t]);
          planes.data[t * planes.stride + line * planes.length + k] =
              static_cast<signed char>(static_cast<int>(shifted) - 128);
        }
      }
    }
  }

  void multiply(const Planes& a, const Planes& b, int* sums) override {
    for (int t = 0; t < a.count; ++t) {
      for (Index col = 0; col < b.lines; ++col) {
        const signed char* right = b.data + t * b.stride + col * b.length;
        for (Index row = 0; row < a.lines; ++row) {
          const signed char* left = a.data + t * a.stride + row * a.length;
          *sums++ = std::inner_product(left, left + a.length, right, 0);
        }
      }
    }
  }

  void combine(const Sums& sums, const Encoding& encoding, double alpha, double beta,
               const View& c) override {
    const auto rebuild = encoding.count <= most_narrow_moduli ? combined<2> : combined<4>;
    with_real_type(c.type, [&](auto zero) {
      for (Index col = 0; col < c.cols; ++col) {
        for (Index row = 0; row < c.rows; ++row) {
          const int* first = sums.data + row + col * sums.rows;
          deliver(c.as<decltype(zero)>()[row + col * c.ld],
                  encoding.direct ? *first : rebuild(first, sums.rows * sums.cols, encoding),
                  encoding.exponent(sums.row_norms[row]) + encoding.exponent(sums.col_norms[col]),
                  alpha, beta);
        }
      }
    });
  }
};

}  // namespace

std::unique_ptr<Int8Engine> make_int8_engine() { return std::make_unique<HostInt8Engine>(); }

}  // namespace fusemat::host
