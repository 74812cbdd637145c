# Every operation, as R code = the peer's Python code. README.md lists the variables.
# "same" runs the peer of the suite's row that the R code runs, and "" has no peer.

# One case for each word, which stands for %s. `ours:theirs` names the two sides differently.
each <- function(words, code, peer = "") {
  pairs <- strsplit(strsplit(words, "\\s+")[[1]], ":", fixed = TRUE)
  fill <- function(template, pick) {
    vapply(pairs, function(pair) gsub("%s", pick(pair, 1), template, fixed = TRUE), "")
  }
  stats::setNames(fill(peer, utils::tail), fill(code, utils::head))
}

reused <- function(suite, ids, arguments) {
  each(ids, sprintf("suite('%s/%%s')(%s)", suite, arguments), "same")
}

elementwise <- c(
  each("+ - * / == != < <= > >=", "a %s b", "a %s b"),
  each("%%:% %/%:// ^:**", "u %s w", "u %s w"),
  each("&:and |:or", "a %s b", "torch.logical_%s(a, b)"),
  each("abs -:neg !:logical_not", "%s(a)", "torch.%s(a)"),
  each("is.na:isnan is.nan:isnan is.finite:isfinite is.infinite:isinf", "%s(a)", "a.%s()"),
  each(
    "sqrt floor ceiling:ceil trunc exp expm1 log log2 log10 log1p cos sin tan acos asin atan
     cosh sinh tanh asinh atanh digamma", "%s(u)", "u.%s()"
  ),
  each("cospi:cos sinpi:sin tanpi:tan", "%s(u)", "(torch.pi * u).%s_()"),
  each("cumprod cummin cummax", "%s(u)", "u.%s(0)"),
  reused("core", "sign cumsum", "a"), reused("core", "axpy chain sum", "a, b"),
  reused("vocabulary", "round", "a"), reused("vocabulary", "lgamma", "u"),
  reused("vocabulary", "ifelse pmax", "a, b"), reused("vocabulary", "atan2", "u, w"),
  "acosh(1 + u)" = "(1 + u).acosh_()", "gamma(u)" = "u.lgamma().exp_()",
  "trigamma(u)" = "u.polygamma(1)", "signif(u, 3)" = "", "log(u, 3)" = "u.log().div_(1.0986)",
  "pmin(a, b)" = "torch.minimum(a, b)", "x + r" = "x + r",
  "lbeta(u, w)" = "u.lgamma() + w.lgamma() - (u + w).lgamma()",
  "beta(u, w)" = "(u.lgamma() + w.lgamma() - (u + w).lgamma()).exp_()",
  each("choose lchoose", "%s(200, g)"),
  "fuse(function(one, two) if (one > two) one else two^2)(a, b)" = "torch.where(a > b, a, b * b)"
)

distributions <- c(
  reused("vocabulary", "plogis pnorm", "u"), reused("vocabulary", "qnorm pbeta", "u"),
  "suite('vocabulary/pgamma')(u)" = "torch.special.gammainc(u.new_tensor(2.5), 8 * u)",
  "dnorm(u)" = "(u * u).mul_(-0.5).exp_().mul_(0.3989)", "qlogis(u)" = "u.logit()",
  "dlogis(u)" = "u.sigmoid() * (-u).sigmoid_()", "dexp(u)" = "(-u).exp_()",
  "pexp(u)" = "(-u).expm1_().neg_()", "qexp(u)" = "(-u).log1p_().neg_()",
  "dt(u, 4, log = TRUE)" = "law('StudentT', u, 4).log_prob(u)",
  "dchisq(u, 5, log = TRUE)" = "law('Chi2', u, 5).log_prob(u)",
  "dgamma(u, 2.5, log = TRUE)" = "law('Gamma', u, 2.5, 1).log_prob(u)",
  "dbeta(u, 2.5, 4.5, log = TRUE)" = "law('Beta', u, 2.5, 4.5).log_prob(u)",
  "df(u, 5, 9, log = TRUE)" = "law('FisherSnedecor', u, 5, 9).log_prob(u)",
  "dbinom(g, 100, u, log = TRUE)" = "law('Binomial', u, 100, u).log_prob(g.to(u.dtype))",
  "dpois(g, 100 * u, log = TRUE)" = "law('Poisson', u, 100 * u).log_prob(g.to(u.dtype))",
  "pchisq(8 * u, 5)" = "torch.special.gammainc(u.new_tensor(2.5), 4 * u)",
  "ppois(g, 100 * u)" = "torch.special.gammaincc((g + 1).to(u.dtype), 100 * u)",
  "pt(4 * u, 7)" = "", "pf(4 * u, 5, 9)" = "", "pbinom(g, 100, u)" = ""
)

statistics <- c(
  each("sum prod min max range:aminmax any all", "%s(a)", "a.%s()"),
  "mean(a)" = "real(a).mean()", "anyNA(a)" = "a.isnan().any()", "sd(a)" = "real(a).std()",
  "which.min(a)" = "a.argmin()", "IQR(a)" = "a.sort()", "summary(a)" = "a.sort(), a.sum()",
  reused("vocabulary", "sort order rank median quantile which which.max var", "a"),
  reused("core", "t rowSums colSums", "x"),
  reused(
    "vocabulary", "scale max.col apply_max apply_softmax rowVars colSds rowMedians colMedians", "x"
  ),
  reused("vocabulary", "sweep", "x, v"), reused("vocabulary", "tabulate", "g"),
  reused("vocabulary", "tapply", "a, g"), reused("vocabulary", "rowsum", "x, e"),
  each("rowMeans:mean rowSds:std", "%s(x)", "real(x).%s(0)"),
  each("colMeans:mean colVars:var", "%s(x)", "real(x).%s(1)"),
  each("Mins:amin Maxs:amax Ranges:aminmax", "row%s(x)", "x.%s(dim=0)"),
  each("Mins:amin Maxs:amax Ranges:aminmax", "col%s(x)", "x.%s(dim=1)"),
  each("rowRanks:0 colRanks:1", "%s(x)", "x.argsort(%s).argsort(%s)"),
  each("1:0 2:1", "apply(x, %s, sort)", "x.sort(%s)"),
  each("1:0 2:1", "apply(x, %s, cumsum)", "x.cumsum(%s)")
)

shapes <- c(
  reused(
    "subscripts", "block row element mask assign_mask c cbind rbind rep rev diff by_row triangle",
    "x"
  ),
  reused("subscripts", "gather assign_scatter", "a, i"), reused("subscripts", "rows", "x, j"),
  reused("subscripts", "assign_rows", "o, d"), reused("subscripts", "assign_elements", "o"),
  "x[, rev(seq_len(ncol(x)))]" = "x.flip(0)", "a[[5]]" = "a[4].item()",
  each("[<- [[<-", "`%s`(a, 5, 0L)", "a.clone()"), "subset(a, b > 0)" = "a[b > 0]",
  each("head tail", "%s(x, -1)", "x[:, 1:].clone()"),
  "append(a, b, 5)" = "torch.cat([a[:5], b, a[5:]])",
  "rep.int(a, 2)" = "a.repeat(2)", "rep_len(a, 2 * length(a))" = "a.repeat(2)",
  "`length<-`(a, length(a) + 5)" = "torch.cat([a, a[:5]])", "drop(x)" = "",
  "outer(r, v, '+')" = "v[:, None] + r", "r %o% v" = "v[:, None] * r",
  each("row col lower.tri", "%s(x)", "torch.empty_like(x, dtype=torch.int32).fill_(1)"),
  "diag(o)" = "o.diagonal().clone()", "`diag<-`(o, 0L)" = "o.clone().fill_diagonal_(0)",
  each("kronecker `%x%`", "%s(x, x[1:2, 1:2])", "x.kron(x[:2, :2].contiguous())")
)

generators <- c(
  reused("vocabulary", "runif rnorm sample", "n"),
  "gpu_sample(n, replace = TRUE)" = "torch.randint(n, [n])",
  "gpu_sample(n, replace = TRUE, prob = u)" = "torch.searchsorted(u.cumsum(0), n / 2 * u)",
  "gpu_constant(1, n)" = "torch.ones(n)",
  "gpu_seq(0, 1, length.out = n)" = "torch.linspace(0, 1, n)",
  "gpu_identity(nrow(o))" = "torch.eye(len(o))", "gpuarray(x, 'float')" = "x.to(torch.float32)"
)

svd_peer <- "torch.linalg.svd(z, full_matrices=False)"
values_peer <- "torch.linalg.svdvals(z)"
qr_peer <- "torch.linalg.qr(k, mode='r')"

linear_algebra <- c(
  "x %*% v" = "real(v) @ real(x)", "crossprod(x, r)" = "real(x) @ real(r)",
  reused("products", "double", "h, s"), reused("linalg", "crossprod", "k"),
  "tcrossprod(t(k))" = "k.T @ k", "var(k)" = "k.T.cov()",
  reused("linalg", "chol eigen eigen_values", "s"), reused("linalg", "inverse", "h"),
  reused("linalg", "solve", "h, s"), reused("linalg", "qr svd", "z"),
  "suite('linalg/chol2inv')(f)" = "f.cholesky_inverse(upper=True)",
  "determinant(h)" = "h.slogdet()", "isSymmetric(s)" = "torch.allclose(s, s.T)",
  "backsolve(f, h)" = "torch.linalg.solve_triangular(f, h, upper=True)",
  "forwardsolve(t(f), h)" = "torch.linalg.solve_triangular(f.T, h, upper=False)",
  "qr.X(qr(k))" = "torch.matmul(*torch.linalg.qr(k))",
  "qr.solve(k, k[, 1])" = "torch.linalg.lstsq(k, k[:, :1])",
  each(
    "qr.coef qr.fitted qr.resid qr.qy qr.qty", "%s(qr(k), k[, 1])",
    "torch.ormqr(*k.geqrf(), k[:, :1])"
  ),
  each("O:1 I:torch.inf F:'fro'", "norm(x, '%s')", "torch.linalg.matrix_norm(real(x).T, %s)"),
  "norm(x, 'M')" = "x.abs().max()", "norm(z, '2')" = values_peer,
  "rcond(h)" = "torch.linalg.cond(h, 1)", "kappa(k)" = qr_peer,
  "eigs_sym(s, 4)" = "torch.linalg.eigh(s)", "svds(z, 4)" = svd_peer,
  "pinv(z)" = "torch.linalg.pinv(z)", "matrix_power(s, 7)" = "s.matrix_power(7)",
  "matrix_exp(s)" = "s.matrix_exp()"
)

fit_peer <- "torch.linalg.solve(l.T @ l, q @ l)"

models <- c(
  reused("statistics", "cov", "l"), reused("distance", "dist neighbours_thin fft mvfft", "h"),
  reused("distance", "convolve", "h, s"), "cross_dist(h, s)" = "torch.cdist(h, s)",
  "cor(l)" = "l.T.corrcoef()", "cov2cor(s)" = "s * s.diag().rsqrt() * s.diag().rsqrt()[:, None]",
  "mahalanobis(l, l[1, ], diag(20))" = "((l - l[0]) @ l[:20] * (l - l[0])).sum(1)",
  "lm.fit(l, q)" = fit_peer, "lm.wfit(l, q, q + 1)" = fit_peer,
  "prcomp(l)" = "l @ torch.linalg.eigh(l.T.cov())[1]",
  each("glm.fit gpu_glm_fit", "%s(l, q, family = binomial())"),
  "kmeans(l, as.matrix(l[1:5, ]), 3)" = "", "gpu_nmf(abs(l), 4, 5)" = "",
  "crossprod(gputall(l))" = "l.T @ l"
)

in_place <- c(
  "linalg_add(x = X, y = Y, ret = M1)" = "x + y", "linalg_dot(A, B)" = "real(a).dot(real(b))",
  "linalg_matmult(x = H, y = S, ret = M1)" = "h @ s", "linalg_xpose(X, M1)" = "x.T.contiguous()",
  "linalg_crossprod(x = K, ret = M1)" = "k.T @ k", "linalg_tcrossprod(x = H, ret = M1)" = "h @ h.T",
  "linalg_lu(H)" = "torch.linalg.lu_factor(h)", "linalg_det(H)" = "h.slogdet()",
  "linalg_solve(H, S)" = "torch.linalg.solve(h, s)", "linalg_invert(H)" = "h.inverse()",
  "linalg_trinv(TRUE, FALSE, S)" = "torch.linalg.solve_triangular(s, s, upper=True)",
  "linalg_chol(S)" = "torch.linalg.cholesky(s)", "linalg_trace(O)" = "o.trace()",
  "{linalg_qr(Z, V1); linalg_qr_Q(Z, V1, M1, V2); linalg_qr_R(Z, M2)}" = "torch.linalg.qr(z)",
  "{linalg_lq(Z, V1); linalg_lq_Q(Z, V1, M1, V2); linalg_lq_L(Z, M2)}" = "torch.linalg.qr(z.T)",
  each("svd qrsvd cpsvd", "linalg_%s(Z, V1, M1, M2)", svd_peer),
  "linalg_rsvd(1, 2, 2, Z, V1, M1, M2)" = "torch.svd_lowrank(z, 4, 2)",
  "linalg_eigen_sym(S, V1, M1)" = "torch.linalg.eigh(s)",
  each("1 I:torch.inf F:'fro'", "linalg_norm_%s(X)", "torch.linalg.matrix_norm(real(x).T, %s)"),
  "linalg_norm_M(X)" = "x.abs().max()", each("norm cond", "linalg_%s_2(Z)", values_peer),
  each("1 I:torch.inf", "linalg_cond_%s(H)", "torch.linalg.cond(h, %s)"),
  each("rowsums:0 colsums:1", "dimops_%s(X)", "x.sum(%s)"),
  each("rowmeans:0 colmeans:1", "dimops_%s(X)", "real(x).mean(%s)"),
  "dimops_rowsweep(X, R, SWEEP_ADD)" = "x + r",
  "dimops_colsweep(X, V, SWEEP_MUL)" = "x * v[:, None]",
  "dimops_scale(TRUE, FALSE, X)" = "x - real(x).mean(1, keepdim=True)",
  each("cov cor:corrcoef", "stats_%s(K, ret = M1)", "k.T.%s()"),
  "stats_pca(TRUE, FALSE, K, V1, M1)" = "torch.linalg.svd(k - k.mean(0), full_matrices=False)",
  each("fill_zero() fill_val(2) fill_eye() fill_diag(2)", "X$%s", "torch.ones_like(x)"),
  "X$fill_linspace(0, 1)" = "torch.linspace(0, 1, x.numel(), dtype=real(x[:1]).dtype)",
  each("runif:rand rnorm:randn", "U$fill_%s(1)", "torch.%s_like(u)"),
  each("rev_rows:1 rev_cols:0", "X$%s()", "x.flip(%s)"),
  each("sum min max", "A$%s()", "a.%s()"),
  "A$rev()" = "a.flip(0)", "U$pow(3)" = "u**3", "X$scale(2L)" = "2 * x",
  each("get_row(1,V1) get_col(1,V1) diag(V1) antidiag(V1) get(1,1) dupe()", "X$%s"),
  "X$set(1, 1, 0)" = "x.clone()", "gpu2gpu(X, M1)" = "x.clone()",
  "X$resize(nrow(X), ncol(X) + 1)" = "torch.cat([x, x[:1]])"
)

c(elementwise, distributions, statistics, shapes, generators, linear_algebra, models, in_place)
