# Cox's proportional hazards model by Newton's method. Times are whole days, and ties are
# handled as Breslow does.
list(
  title = "Cox regression by Newton steps",
  type = "double",
  tolerance = 1e-8,
  sizes = list(
    small  = list(n = 1000,    p = 8),
    medium = list(n = 200000,  p = 40),
    large  = list(n = 1500000, p = 100)
  ),
  inputs = function(size) {
    set.seed(112)
    n <- size$n
    p <- size$p
    X <- matrix(runif(n * p, -1.7, 1.7), n, p)
    death <- 1000 * rexp(n, exp(drop(X %*% rnorm(p, sd = 0.8 / sqrt(p)))))
    censoring <- runif(n, 0, 3650)
    list(
      X = X,
      time = as.integer(ceiling(pmin(death, censoring))),
      status = as.integer(death <= censoring),
      iterations = 6
    )
  },
  run = function(X, time, status, iterations) {
    # With the latest time first, a risk set is everyone down to the last with the same time.
    latest_first <- order(time, decreasing = TRUE)
    X <- scale(X[latest_first, ], scale = FALSE)
    time <- time[latest_first]
    status <- status[latest_first]
    last <- rank(-time, ties.method = "max")
    first <- rank(-time, ties.method = "min")
    events <- which(status == 1)

    beta <- rep(0, ncol(X))
    loglik <- numeric(iterations)
    for (i in seq_len(iterations)) {
      eta <- drop(X %*% beta)
      risk <- exp(eta)
      S0 <- cumsum(risk)[last]
      S1 <- apply(risk * X, 2, cumsum)
      average <- S1[last[events], ] / S0[events]
      hazard <- rev(cumsum(rev(status / S0)))[first]

      loglik[i] <- sum(eta[events] - log(S0[events]))
      score <- colSums(X[events, ] - average)
      information <- crossprod(X, risk * hazard * X) - crossprod(average)
      beta <- beta + solve(information, score)
    }

    se <- sqrt(diag(solve(information)))
    martingale <- status - risk * hazard
    list(
      coef = beta,
      se = se,
      p_value = pchisq((beta / se)^2, 1, lower.tail = FALSE),
      loglik = loglik,
      survival = exp(-c(max(hazard[time <= 365]), max(hazard[time <= 1825]))),
      deviance = sign(martingale) * sqrt(-2 * (martingale + status * log(risk * hazard)))
    )
  }
)
