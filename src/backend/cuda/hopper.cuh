// Instructions of compute capability 9.0 that CUDA C++ has no functions for.
#pragma once

namespace fusemat::cuda {

__device__ __forceinline__ unsigned shared_address(const void* data) {
  return static_cast<unsigned>(__cvta_generic_to_shared(data));
}

// Reads `valid` bytes, and fills the rest with zeros.
template <int bytes>
__device__ __forceinline__ void copy_async(void* to, const void* from, int valid) {
  if constexpr (bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(valid)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(valid), "n"(bytes)
                 : "memory");
  }
}

// In shared memory. Each round ends when the expected arrivals and their copies have.
class Barrier {
 public:
  __device__ void expect(int arrivals) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], %1; fence.proxy.async.shared::cta;" ::"r"(address()),
        "r"(arrivals)
        : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address()) : "memory");
  }
  __device__ void arrive_after_copies() {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(address()) : "memory");
  }
  template <class T>
  __device__ void arrive_with_copy(T* to, const T* from) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::
            "r"(address()),
        "r"(shared_address(to)), "l"(from), "n"(sizeof(T))
        : "memory");
  }
  // Rounds count from 0. This one is the current one or the last.
  __device__ void wait(int round) {
    for (int ended = 0; ended == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
          : "=r"(ended)
          : "r"(address()), "r"(round & 1)
          : "memory");
    }
  }

 private:
  __device__ unsigned address() const { return shared_address(&state_); }
  unsigned long long state_;
};

// A warp group is four neighbouring warps.
__device__ __forceinline__ bool any_in_warp_group(bool vote) {
  int any = 0;
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %1, 0; bar.red.or.pred p, %2, 128, p; selp.b32 %0, 1, 0, p; }"
      : "=r"(any)
      : "r"(static_cast<int>(vote)), "r"(1 + threadIdx.x / 128)
      : "memory");
  return any != 0;
}

// A 16 x 8 tile gains the product of 16 x 8 and 8 x 8 fragments. Which two terms a thread holds
// does not matter, as long as they are the same in both.
__device__ __forceinline__ void multiply_add(double (&c)[4], double2 top, double2 bottom,
                                             double2 b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(top.x), "d"(bottom.x), "d"(top.y), "d"(bottom.y), "d"(b.x), "d"(b.y));
#endif
}

__device__ __forceinline__ void begin_group_products() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
__device__ __forceinline__ void commit_group_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

#define FUSEMAT_EIGHT(c, i)                                                                   \
  "+f"(c[i]), "+f"(c[i + 1]), "+f"(c[i + 2]), "+f"(c[i + 3]), "+f"(c[i + 4]), "+f"(c[i + 5]), \
      "+f"(c[i + 6]), "+f"(c[i + 7])
#define FUSEMAT_SUMS(c) \
  FUSEMAT_EIGHT(c, 0), FUSEMAT_EIGHT(c, 8), FUSEMAT_EIGHT(c, 16), FUSEMAT_EIGHT(c, 24)

// A warp group's 64 x 64 tile becomes, or gains, a product in TF32. `b` is in shared memory: four
// terms of each column, followed there by the next four.
__device__ __forceinline__ void group_product(float (&c)[32], const float (&a)[4],
                                              const float (&b)[64][4], bool adds) {
  // In units of 16 bytes: the address, the step to the next terms, and that to the next 8 columns.
  const unsigned long long descriptor = shared_address(b) >> 4 | 64ULL << 16 | 8ULL << 32;
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %37, 0;"
      "wgmma.mma_async.sync.aligned.m64n64k8.f32.tf32.tf32 "
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
      "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31},"
      "{%32,%33,%34,%35}, %36, p, 1, 1; }"
      : FUSEMAT_SUMS(c)
      : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])),
        "r"(__float_as_uint(a[3])), "l"(descriptor), "r"(static_cast<int>(adds)));
}

__device__ __forceinline__ void wait_for_group_products(float (&c)[32]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : FUSEMAT_SUMS(c)::"memory");
}

#undef FUSEMAT_SUMS
#undef FUSEMAT_EIGHT

}  // namespace fusemat::cuda
