// Example kernels in CUDA C++. T is the element type. Matrices are column-major.
#ifndef T
#define T double
#endif
#define TILE 16

extern "C" __global__ void add(const T* a, const T* b, T* sum, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}

template <class Number>
__global__ void signs(const Number* x, Number* result, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) result[i] = (x[i] > 0) - (x[i] < 0);
}

// c (m x n) = a (m x k) times b (k x n), in blocks of TILE x TILE.
extern "C" __global__ void product(const T* a, const T* b, T* c, int m, int k, int n) {
  __shared__ T a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.x * TILE + x, col = blockIdx.y * TILE + y;
  T sum = 0;
  for (int first = 0; first < k; first += TILE) {
    a_tile[y][x] = row < m && first + y < k ? a[row + (first + y) * m] : 0;
    b_tile[y][x] = first + x < k && col < n ? b[first + x + col * k] : 0;
    __syncthreads();
    for (int i = 0; i < TILE; ++i) sum += a_tile[i][x] * b_tile[y][i];
    __syncthreads();
  }
  if (row < m && col < n) c[row + col * m] = sum;
}

// One sum for each block, whose size is a power of two.
extern "C" __global__ void partial_sums(const T* x, T* sums, int n) {
  extern __shared__ T scratch[];
  int me = threadIdx.x;
  T sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + me; i < n; i += gridDim.x * blockDim.x) sum += x[i];
  scratch[me] = sum;
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (me < step) scratch[me] += scratch[me + step];
  }
  if (me == 0) sums[blockIdx.x] = scratch[0];
}

// The mean of each cell's four neighbours. The border is copied.
extern "C" __global__ void stencil(const T* x, T* smooth, int rows, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, col = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || col >= cols) return;
  int i = row + col * rows;
  bool inner = row > 0 && row + 1 < rows && col > 0 && col + 1 < cols;
  smooth[i] = inner ? (x[i - 1] + x[i + 1] + x[i - rows] + x[i + rows]) / 4 : x[i];
}
