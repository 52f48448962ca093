// What the CUDA C++ baselines share. A slice is a pointer and a length, as in ruda.
#define KERNEL extern "C" __global__ void
#define IN(T, p) const T *__restrict__ p, int p##_len
#define OUT(T, p) T *__restrict__ p, int p##_len
#define GLOBAL(d) (int(blockIdx.d) * blockDim.d + threadIdx.d)

template <class Op>
__device__ float warp_reduce(float v, Op op) {
  for (int d = 16; d > 0; d /= 2) v = op(v, __shfl_xor_sync(~0u, v, d));
  return v;
}
template <class Op>
__device__ float block_reduce(float v, Op op) {  // 256 threads
  __shared__ float part[8];
  v = warp_reduce(v, op);
  if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = v;
  __syncthreads();
  v = part[0];
  for (int w = 1; w < 8; w++) v = op(v, part[w]);
  __syncthreads();
  return v;
}
struct Add { __device__ float operator()(float a, float b) const { return a + b; } };
struct Max { __device__ float operator()(float a, float b) const { return fmaxf(a, b); } };
