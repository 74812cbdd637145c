# docs/ holds the manual's own pages, which pkgdown's default destination would overwrite.
destination: .build/site

template:
  bootstrap: 5

reference:
  - title: Values and cards
    contents:
      - fusemat-package
      - fusemat-vocabulary
      - gpuarray
      - generators
      - as.matrix.gpuarray
      - all.equal.gpuarray
      - card
      - fusemat_status

  - title: Element-wise work
    contents:
      - elementwise
      - selection
      - special_functions
      - distributions

  - title: Summaries and order
    contents:
      - reductions
      - quantiles
      - margins
      - apply
      - matrix_statistics
      - groups
      - ordering

  - title: Subscripts and shapes
    contents:
      - subscripts
      - combine
      - shape
      - outer
      - diag
      - bare_vectors

  - title: Linear algebra
    contents:
      - products
      - solve
      - cholesky
      - qr
      - eigen
      - svd
      - eigs_sym
      - norm
      - pinv

  - title: Models
    contents:
      - covariance
      - least_squares
      - glm.fit
      - prcomp.gpuarray
      - kmeans
      - gpu_nmf

  - title: Distances and transforms
    contents:
      - distances
      - nearest_neighbours
      - fourier

  - title: Data larger than one card
    contents:
      - gputall
      - gputall-methods
      - gputall-qr
      - mpi_rank

  - title: Your own kernels
    contents:
      - fuse
      - gpukernel

  - title: In place, with fmlr's interface
    contents:
      - gpumat
      - cpu2gpu
      - linalg_add
      - linalg_lu
      - linalg_svd
      - linalg_trace
      - dimops_rowsums
      - stats_cov
      - fml_gpu
