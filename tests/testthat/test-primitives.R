for_each_card(function(card) {
  draw <- function(size) {
    list(
      sample(c(awkward_doubles, -0, rnorm(size)), size, TRUE),
      sample(c(awkward_integers, -300:300), size, TRUE),
      sample(awkward_logicals, size, TRUE)
    )
  }

  test_that("which finds TRUE, and NA if asked", {
    for (size in c(0, 1, 511, 513, 70001, 2200001)) {
      mask <- sample(awkward_logicals, size, TRUE)
      expect_identical(back(cpp_which(gpuarray(mask), FALSE)), which(mask))
      expect_identical(back(cpp_which(gpuarray(mask), TRUE)), seq_len(size)[mask])
    }
    expect_identical(back(cpp_which(gpuarray(logical(9)), TRUE)), integer())
  })

  test_that("the last of equal positions wins a scatter, and bad positions are skipped", {
    for (count in c(1, 300, 4097, 50001)) {
      for (x in draw(9000)) {
        index <- sample(c(1:9000, NA, 0, -1, 9001), count, TRUE)
        values <- sample(x, count, TRUE)
        kept <- index %in% 1:9000
        first <- cpp_scatter(gpuarray(x), index, values)
        local_paths(undo_records = TRUE)
        second <- cpp_scatter(first, as.integer(index), values[1])
        expect_identical(back(second), replace(x, index[kept], values[1]))
        expect_identical(back(first), replace(x, index[kept], values[kept]))
      }
    }
  })

  test_that("a gather gives NA outside its source", {
    x <- gpuarray(matrix(1:6 / 2, 2), "float")
    expect_identical(
      back(cpp_gather(x, 2, 3, c(2, 3, NA, 1, 0), c(3L, 1L, 1L, 4L, 1L))), c(3, NA, NA, NA, NA)
    )
  })

  test_that("columns of every length are sorted and ordered stably, with missing values last", {
    for (shape in list(c(2, 3001), c(33, 70), c(2048, 3), c(2049, 5), c(150001, 1))) {
      for (x in draw(prod(shape))) {
        for (decreasing in c(FALSE, TRUE)) {
          columns <- matrix(replace(x, is.nan(x), NA), shape[1])
          want <- apply(columns, 2, order, decreasing = decreasing)
          sorted <- x[c(want + shape[1] * (col(want) - 1))]
          expect_identical(back(cpp_order(gpuarray(x), shape[1], shape[2], decreasing)), c(want))
          expect_close(cpp_sort(gpuarray(x), shape[1], shape[2], decreasing), sorted, 0)
        }
      }
    }
    x <- to_float(c(rnorm(5000), -Inf, NaN, NA))
    expect_true(
      identical(back(cpp_sort(gpuarray(rev(x), "float"), 5003, 1, TRUE)), c(sort(x, TRUE), NaN, NA))
    )
  })

  test_that("groups of any size are reduced and counted", {
    for (size in c(1, 33, 1025, 40001)) {
      for (groups in c(1, 7, 100, 9000)) {
        group <- sample(
          c(seq_len(groups), NA, 0L), size, TRUE, prob = c(seq_len(groups)^-1, 0.1, 0.1)
        )
        x <- matrix(sample(c(-99:99, NA), 2 * size, TRUE), size)
        levels <- factor(group, seq_len(groups))
        reduced <- function(reducer, na_rm) {
          back(cpp_reduce_groups(gpuarray(x), size, 2, group, groups, reducer, na_rm, "double"))
        }
        want <- function(f, empty) c(apply(x + 0, 2, tapply, levels, f, default = empty))
        expect_close(reduced("sum", FALSE), unname(want(sum, 0)), 0)
        expect_close(reduced("mean", TRUE), unname(want(function(v) mean(v, na.rm = TRUE), NaN)))
        expect_close(reduced("max", FALSE), unname(want(max, -Inf)), 0)
        expect_identical(back(cpp_tabulate(gpuarray(group), groups)), tabulate(group, groups))
      }
    }
  })
})
