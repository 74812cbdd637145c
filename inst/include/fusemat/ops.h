// The operation table. An element-wise operation is one functor and one row here; the host
// interpreter, the GPU interpreter, generated kernels and R's bindings all follow from it.
#pragma once

#include "fusemat/ops/arithmetic.h"
#include "fusemat/ops/distributions.h"
#include "fusemat/ops/logic.h"
#include "fusemat/ops/math.h"
#include "fusemat/ops/random.h"
#include "fusemat/ops/special.h"

// ROW(functor, the name by which R code asks for it)
// clang-format off
#define FUSEMAT_OPERATIONS(ROW) \
  ROW(Add, "+") \
  ROW(Subtract, "-") \
  ROW(Multiply, "*") \
  ROW(Divide, "/") \
  ROW(Power, "^") \
  ROW(Square, "square") \
  ROW(Modulo, "%%") \
  ROW(FloorDivide, "%/%") \
  ROW(Negate, "negate") \
  ROW(Abs, "abs") \
  ROW(Sign, "sign") \
  ROW(Equal, "==") \
  ROW(NotEqual, "!=") \
  ROW(Less, "<") \
  ROW(LessEqual, "<=") \
  ROW(Greater, ">") \
  ROW(GreaterEqual, ">=") \
  ROW(Not, "!") \
  ROW(And, "&") \
  ROW(Or, "|") \
  ROW(IsNa, "is.na") \
  ROW(IsNan, "is.nan") \
  ROW(IsFinite, "is.finite") \
  ROW(IsInfinite, "is.infinite") \
  ROW(Select, "select") \
  ROW(AsLogical, "as.logical") \
  ROW(AsInt, "as.int") \
  ROW(AsFloat, "as.float") \
  ROW(AsDouble, "as.double") \
  ROW(Uniform, "uniform") \
  ROW(Normal, "normal") \
  ROW(Shuffle, "shuffle") \
  ROW(Floor, "floor") \
  ROW(Ceiling, "ceiling") \
  ROW(Trunc, "trunc") \
  ROW(Sqrt, "sqrt") \
  ROW(Exp, "exp") \
  ROW(Expm1, "expm1") \
  ROW(Log, "log") \
  ROW(Log2, "log2") \
  ROW(Log10, "log10") \
  ROW(Log1p, "log1p") \
  ROW(Cos, "cos") \
  ROW(Sin, "sin") \
  ROW(Tan, "tan") \
  ROW(Acos, "acos") \
  ROW(Asin, "asin") \
  ROW(Atan, "atan") \
  ROW(Cosh, "cosh") \
  ROW(Sinh, "sinh") \
  ROW(Tanh, "tanh") \
  ROW(Acosh, "acosh") \
  ROW(Asinh, "asinh") \
  ROW(Atanh, "atanh") \
  ROW(Round, "round") \
  ROW(Signif, "signif") \
  ROW(CosPi, "cospi") \
  ROW(SinPi, "sinpi") \
  ROW(TanPi, "tanpi") \
  ROW(Gamma, "gamma") \
  ROW(LogGamma, "lgamma") \
  ROW(Digamma, "digamma") \
  ROW(Trigamma, "trigamma") \
  ROW(LogBase, "logb") \
  ROW(Atan2, "atan2") \
  ROW(Smaller, "pmin") \
  ROW(Larger, "pmax") \
  ROW(SmallerPresent, "pmin.na.rm") \
  ROW(LargerPresent, "pmax.na.rm") \
  ROW(Beta, "beta") \
  ROW(LogBeta, "lbeta") \
  ROW(Choose, "choose") \
  ROW(LogChoose, "lchoose") \
  ROW(NormalDensity, "dnorm") \
  ROW(NormalProbability, "pnorm") \
  ROW(NormalQuantile, "qnorm") \
  ROW(LogisticDensity, "dlogis") \
  ROW(LogisticProbability, "plogis") \
  ROW(LogisticQuantile, "qlogis") \
  ROW(StandardNormalDensity, "dnorm.standard") \
  ROW(StandardNormalProbability, "pnorm.standard") \
  ROW(StandardNormalQuantile, "qnorm.standard") \
  ROW(StandardLogisticDensity, "dlogis.standard") \
  ROW(StandardLogisticProbability, "plogis.standard") \
  ROW(StandardLogisticQuantile, "qlogis.standard") \
  ROW(ExponentialDensity, "dexp") \
  ROW(ExponentialProbability, "pexp") \
  ROW(ExponentialQuantile, "qexp") \
  ROW(StudentDensity, "dt") \
  ROW(StudentDensityFromPeak, "dt.from.peak") \
  ROW(StudentProbability, "pt") \
  ROW(PoissonDensity, "dpois") \
  ROW(PoissonProbability, "ppois") \
  ROW(GammaDensity, "dgamma") \
  ROW(GammaProbability, "pgamma") \
  ROW(BetaDensity, "dbeta") \
  ROW(BetaProbability, "pbeta") \
  ROW(FisherDensity, "df") \
  ROW(FisherProbability, "pf") \
  ROW(BinomialDensity, "dbinom") \
  ROW(BinomialProbability, "pbinom")
// clang-format on
