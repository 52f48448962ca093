// The baseline of the twelve kernels: 32-bit indices, `__restrict__` and no checks.
#include "common.cuh"

KERNEL saxpy(float a, IN(float, x), OUT(float, y)) {
  int i = GLOBAL(x);
  if (i < y_len) y[i] = fmaf(a, x[i], y[i]);
}

KERNEL stencil(IN(float, u), OUT(float, v), int n) {
  int c = GLOBAL(x), r = GLOBAL(y);
  if (r == 0 || c == 0 || r + 1 >= n || c + 1 >= n) return;
  int i = r * n + c;
  v[i] = fmaf(-4.f, u[i], u[i - 1] + u[i + 1] + u[i - n] + u[i + n]);
}

KERNEL transpose(IN(float, a), OUT(float, b), int n) {
  __shared__ float tile[32 * 33];
  int tx = threadIdx.x, ty = threadIdx.y, bx = int(blockIdx.x) * 32, by = int(blockIdx.y) * 32;
  for (int j = 0; j < 32; j += 8) tile[(ty + j) * 33 + tx] = a[(by + ty + j) * n + bx + tx];
  __syncthreads();
  for (int j = 0; j < 32; j += 8) b[(bx + ty + j) * n + by + tx] = tile[tx * 33 + ty + j];
}

KERNEL reduce(IN(float, x), OUT(float, sums)) {
  float sum = 0;
  for (int i = GLOBAL(x); i < x_len; i += int(gridDim.x) * blockDim.x) sum += x[i];
  sum = block_reduce(sum, Add());
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

KERNEL histogram(IN(unsigned char, x), OUT(unsigned, bins)) {
  __shared__ unsigned local[256];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = GLOBAL(x); i < x_len; i += int(gridDim.x) * blockDim.x) atomicAdd(&local[x[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

KERNEL softmax(IN(float, x), OUT(float, y), int cols) {
  int row = blockIdx.x * cols;
  float top = -INFINITY, sum = 0;
  for (int c = threadIdx.x; c < cols; c += 256) top = fmaxf(top, x[row + c]);
  top = block_reduce(top, Max());
  for (int c = threadIdx.x; c < cols; c += 256) sum += expf(x[row + c] - top);
  float scale = 1 / block_reduce(sum, Add());
  for (int c = threadIdx.x; c < cols; c += 256) y[row + c] = expf(x[row + c] - top) * scale;
}

KERNEL spmv(IN(unsigned, starts), IN(unsigned, cols), IN(float, vals), IN(float, x), OUT(float, y)) {
  int row = GLOBAL(x) / 32, lane = threadIdx.x % 32;
  if (row >= y_len) return;
  float sum = 0;
  for (int j = starts[row] + lane, end = starts[row + 1]; j < end; j += 32)
    sum = fmaf(vals[j], x[cols[j]], sum);
  sum = warp_reduce(sum, Add());
  if (lane == 0) y[row] = sum;
}

KERNEL sgemm_naive(IN(float, a), IN(float, b), OUT(float, c), int n) {
  int col = GLOBAL(x), row = GLOBAL(y);
  if (row >= n || col >= n) return;
  float sum = 0;
  for (int k = 0; k < n; k++) sum = fmaf(a[row * n + k], b[k * n + col], sum);
  c[row * n + col] = sum;
}

KERNEL sgemm_tiled(IN(float, a), IN(float, b), OUT(float, c), int n) {
  __shared__ float ta[1024];
  __shared__ float tb[1024];
  int tx = threadIdx.x, ty = threadIdx.y, col = GLOBAL(x), row = GLOBAL(y);
  float sum = 0;
  for (int t = 0; t < n; t += 32) {
    ta[ty * 32 + tx] = a[row * n + t + tx];
    tb[ty * 32 + tx] = b[(t + ty) * n + col];
    __syncthreads();
    for (int k = 0; k < 32; k++) sum = fmaf(ta[ty * 32 + k], tb[k * 32 + tx], sum);
    __syncthreads();
  }
  c[row * n + col] = sum;
}

// A 128x128 tile per block, 8x8 outputs per thread.
KERNEL __launch_bounds__(256, 2) sgemm_registers(IN(float, a), IN(float, b), OUT(float, c), int n) {
  __shared__ float ta[8 * 132];
  __shared__ float tb[8 * 128];
  int id = threadIdx.x, tx = id % 16 * 4, ty = id / 16 * 4;
  int row = int(blockIdx.y) * 128, col = int(blockIdx.x) * 128;
  float sum[8][8] = {};
  for (int t = 0; t < n; t += 8) {
#pragma unroll
    for (int j = 0; j < 4; j++) {
      ta[id % 8 * 132 + id / 8 + 32 * j] = a[(row + id / 8 + 32 * j) * n + t + id % 8];
      tb[id + 256 * j] = b[(t + id / 128 + 2 * j) * n + col + id % 128];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 8; k++) {
      float ra[8], rb[8];
#pragma unroll
      for (int j = 0; j < 8; j++) {
        ra[j] = ta[k * 132 + ty + j / 4 * 64 + j % 4];
        rb[j] = tb[k * 128 + tx + j / 4 * 64 + j % 4];
      }
#pragma unroll
      for (int j = 0; j < 64; j++) sum[j / 8][j % 8] = fmaf(ra[j / 8], rb[j % 8], sum[j / 8][j % 8]);
    }
    __syncthreads();
  }
#pragma unroll
  for (int j = 0; j < 64; j++)
    c[(row + ty + j / 32 * 64 + j / 8 % 4) * n + col + tx + j % 8 / 4 * 64 + j % 4] = sum[j / 8][j % 8];
}

KERNEL nbody(IN(float4, bodies), OUT(float4, forces)) {
  __shared__ float4 tile[256];
  float4 me = bodies[GLOBAL(x)], f = {};
  for (int t = 0; t < bodies_len; t += 256) {
    tile[threadIdx.x] = bodies[t + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 256; j++) {
      float4 o = tile[j];
      float dx = o.x - me.x, dy = o.y - me.y, dz = o.z - me.z;
      float r = rsqrtf(fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, 0.01f)))), s = o.w * r * r * r;
      f.x = fmaf(dx, s, f.x), f.y = fmaf(dy, s, f.y), f.z = fmaf(dz, s, f.z);
    }
    __syncthreads();
  }
  forces[GLOBAL(x)] = f;
}

KERNEL mandelbrot(OUT(unsigned, image), int n) {
  int c = GLOBAL(x), r = GLOBAL(y);
  float cx = 3.f * c / n - 2.f, cy = 3.f * r / n - 1.5f, x = 0, y = 0;
  unsigned steps = 0;
  for (; steps < 1000 && fmaf(x, x, y * y) <= 4; steps++) {
    float next = fmaf(x, x, fmaf(-y, y, cx));
    y = fmaf(x + x, y, cy), x = next;
  }
  image[r * n + c] = steps;
}
