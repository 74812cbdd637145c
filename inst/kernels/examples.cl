// Example kernels in OpenCL C. T is the element type. Matrices are column-major.
#ifndef T
#define T double
#endif
#define TILE 16

__kernel void add(__global const T* a, __global const T* b, __global T* sum) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
}

__kernel void signs(__global const T* x, __global T* result) {
  size_t i = get_global_id(0);
  result[i] = sign(x[i]);
}

// c (m x n) = a (m x k) times b (k x n), in groups of TILE x TILE.
__kernel void product(__global const T* a, __global const T* b, __global T* c, int m, int k, int n) {
  __local T a_tile[TILE][TILE], b_tile[TILE][TILE];
  int row = get_global_id(0), col = get_global_id(1);
  int x = get_local_id(0), y = get_local_id(1);
  T sum = 0;
  for (int first = 0; first < k; first += TILE) {
    a_tile[y][x] = row < m && first + y < k ? a[row + (first + y) * m] : 0;
    b_tile[y][x] = first + x < k && col < n ? b[first + x + col * k] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < TILE; ++i) sum += a_tile[i][x] * b_tile[y][i];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && col < n) c[row + col * m] = sum;
}

// One sum for each group, whose size is a power of two.
__kernel void partial_sums(__global const T* x, __global T* sums, int n, __local T* scratch) {
  size_t me = get_local_id(0);
  T sum = 0;
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) sum += x[i];
  scratch[me] = sum;
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < step) scratch[me] += scratch[me + step];
  }
  if (me == 0) sums[get_group_id(0)] = scratch[0];
}

// The mean of each cell's four neighbours. The border is copied.
__kernel void stencil(__global const T* x, __global T* smooth) {
  size_t row = get_global_id(0), rows = get_global_size(0);
  size_t col = get_global_id(1), cols = get_global_size(1);
  size_t i = row + col * rows;
  bool inner = row > 0 && row + 1 < rows && col > 0 && col + 1 < cols;
  smooth[i] = inner ? (x[i - 1] + x[i + 1] + x[i - rows] + x[i + rows]) / 4 : x[i];
}
