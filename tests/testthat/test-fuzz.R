# Seeded random damage to the two things that the package parses.

# The class of the outcome: "value", "classed", or the text of any other error.
verdict <- function(code) {
  result <- quiet_outcome(code)
  if (!result$failed) {
    "value"
  } else if (inherits(result$value, "fusemat_error")) {
    "classed"
  } else {
    conditionMessage(result$value)
  }
}

stray_tokens <- c(
  strsplit("( ) { } [ ] < > , ; * # ## ... :: = ? : \" ' \\ /* */ // 0 -1", " ")[[1]],
  "\n", "\n#define A(", "\n#define T ", "\n#if ", "\n#elif ", "\n#else\n", "\n#endif\n",
  "\n#undef T\n", "\n#line 2147483647\n",
  "A(", "T", "__VA_ARGS__", "defined", "typedef", "using", "template",
  "namespace", "extern", "void", "const", "unsigned", "double16", "__kernel", "__global__",
  "__local", "__constant", "__attribute__", "reqd_work_group_size", "\xff", strrep(9, 20)
)

mutated <- function(tokens) {
  for (edit in seq_len(sample(6, 1))) {
    at <- sample(length(tokens), 1)
    run <- at:min(length(tokens), at + rpois(1, 3))
    tokens <- switch(sample(4, 1, prob = c(2, 4, 2, 0.5)),
      c(tokens[-run], " "),
      append(tokens, paste0(sample(stray_tokens, sample(3, 1)), " "), at),
      append(tokens, tokens[run], sample(length(tokens), 1)),
      tokens[seq_len(at)]
    )
  }
  paste(tokens, collapse = "")
}

test_that("damaged kernel sources give a signature or a classed error", {
  set.seed(1)
  sources <- list(
    partial_sums = readLines(example_file("cl")), partial_sums = readLines(example_file("cu")),
    poke = test_kernels(),
    `n::k<float>` = c(
      "#define P(t, ...) const t* a##__VA_ARGS__", "#if defined(T) && (1 ? 2 << 3 : 4) % 5",
      "namespace n { using U = T; template <typename V, int N = 2>",
      "__global__ void __launch_bounds__(32) k(P(U, 1), V* b, unsigned long n) { b[0] = 1; } }",
      "#endif"
    )
  )
  verdicts <- unlist(Map(sources, names(sources), f = function(lines, name) {
    text <- kernel_text(lines, list(T = "float"))
    expect_identical(cpp_kernel_parse(text, name)$kernel, name)
    tokens <- regmatches(text, gregexpr("\\w+|\\W", text))[[1]]
    replicate(if (is_thorough()) 5000 else 300, verdict(cpp_kernel_parse(mutated(tokens), name)))
  }))
  expect_setequal(verdicts, c("value", "classed"))
})

test_that("sources that would grow without bound are refused", {
  nested <- function(name, inside) paste0(strrep(paste0(name, "("), 60), inside, strrep(")", 60))
  for (lines in list(
    c("#define NOTHING", "#define TWICE(x) x x", nested("TWICE", "NOTHING")),
    c("#define JOIN(x) x##x", "#define LONGER(x) JOIN(x)", nested("LONGER", "a")),
    c(paste("#define MANY(x)", strrep("x ", 5000)), paste0("MANY(", strrep("a ", 5000), ")")),
    paste("#if", strrep("(", 1e4)), strrep("namespace a {", 1e4)
  )) {
    text <- kernel_text(c(lines, "__global__ void k() {}"))
    expect_error(cpp_kernel_parse(text, ""), "too (much|deep)", class = "fusemat_compile_error")
  }
})

# The bytes of a saved value with any state and attributes. R writes one as a mark and three
# objects, and a list of three as a mark, a length and the same.
saved_bytes <- function(state, attributes) {
  info <- pairlist(quote(gpuarray_real), quote(fusemat), 14L)
  bytes <- serialize(list(info, state, attributes), NULL)
  header <- length(serialize(NULL, NULL)) - 4
  c(bytes[seq_len(header)], as.raw(c(0, 0, 0, 238)), bytes[-seq_len(header + 8)])
}

for_each_card(function(card) {
  test_that("damaged saved state gives a usable value or a classed error", {
    allow_fallback()
    state <- list(1L, 3L, card$get_id(), c(1, 2, 3, 4), NULL)
    attributes <- list(dim = c(2L, 2L), dimnames = list(NULL, c("a", "b")), class = "gpuarray")
    expect_identical(sum(unserialize(saved_bytes(state, as.pairlist(attributes)))), 10)
    junk <- list(
      NULL, NA, NA_integer_, -2L, 0L, 1L, 2L, 3L, 4L, .Machine$integer.max, 1, "a", 1:4, c(4L, 1L),
      c(-2L, -2L), c(TRUE, NA), numeric(), c(NA, 1e300, 0.1, -Inf), list(), list(NULL, 1:3), sum,
      quote(a), new.env(), gpuarray(c(5, 6, 7, 8))
    )
    damaged <- function(x) {
      at <- sample(length(x), 1)
      switch(sample(3, 1, prob = c(2, 1, 2)), x, x[-at], replace(x, at, sample(junk, 1)))
    }
    verdicts <- replicate(if (is_thorough()) 5000 else 500, {
      kept <- as.pairlist(c(damaged(attributes[1:2]), if (runif(1) < 0.1) list(1), attributes[3]))
      bytes <- saved_bytes(if (runif(1) < 0.1) sample(junk, 1)[[1]] else damaged(state), kept)
      verdict({
        x <- unserialize(bytes)
        stopifnot(identical(back(x * 2), back(x + 0) * 2), length(t(x)) == length(x))
      })
    })
    expect_setequal(verdicts, c("value", "classed"))
    newer <- saved_bytes(replace(state, 1, 2L), NULL)
    expect_error(unserialize(newer), "by a newer fusemat", class = "fusemat_argument_error")
  })
})

test_that("a saved kernel with a damaged recipe is a classed error", {
  for (recipe in list(NULL, list(), list("__kernel"), list(1, 2, 3, 4), list("", "", NA, sum))) {
    expect_error(cpp_kernel_signature(cpp_kernel(recipe)), class = "fusemat_error")
  }
})
