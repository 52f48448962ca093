// The baselines of src/held_out.rs: 32-bit indices, __restrict__ and no checks.
#include "common.cuh"

KERNEL layernorm(IN(float, x), IN(float, gain), IN(float, bias), OUT(float, y), int cols) {
  int row = blockIdx.x * cols;
  float sum = 0, squares = 0;
  for (int c = threadIdx.x; c < cols; c += 256) sum += x[row + c];
  float mean = block_reduce(sum, Add()) / cols;
  for (int c = threadIdx.x; c < cols; c += 256) {
    float d = x[row + c] - mean;
    squares = fmaf(d, d, squares);
  }
  float scale = rsqrtf(block_reduce(squares, Add()) / cols + 1e-5f);
  for (int c = threadIdx.x; c < cols; c += 256) y[row + c] = fmaf((x[row + c] - mean) * scale, gain[c], bias[c]);
}

KERNEL convolution(IN(float, image), IN(float, filter), OUT(float, out), int width, int height) {
  int x = GLOBAL(x), y = GLOBAL(y);
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++) {
      int u = x + dx, v = y + dy;
      if (u >= 0 && u < width && v >= 0 && v < height)
        sum = fmaf(image[v * width + u], filter[(dy + 2) * 5 + dx + 2], sum);
    }
  out[y * width + x] = sum;
}

KERNEL scan(IN(unsigned, x), OUT(unsigned, y)) {
  __shared__ unsigned sums[256];
  int thread = threadIdx.x, i = GLOBAL(x);
  sums[thread] = i < x_len ? x[i] : 0;
  __syncthreads();
  for (int distance = 1; distance < 256; distance *= 2) {
    unsigned before = thread >= distance ? sums[thread - distance] : 0;
    __syncthreads();
    sums[thread] += before;
    __syncthreads();
  }
  if (i < y_len) y[i] = sums[thread];
}

KERNEL bitonic_step(OUT(unsigned, keys), int distance, int run) {
  int i = GLOBAL(x), partner = i ^ distance;
  if (partner > i) {
    unsigned low = min(keys[i], keys[partner]), high = max(keys[i], keys[partner]);
    bool rises = (i & run) == 0;
    keys[i] = rises ? low : high;
    keys[partner] = rises ? high : low;
  }
}

KERNEL embedding(IN(unsigned, ids), IN(float, table), OUT(float, out), int dim) {
  int i = GLOBAL(x);
  if (i < out_len) out[i] = table[ids[i / dim] * dim + i % dim];
}

KERNEL sgemm_guarded(IN(float, a), IN(float, b), OUT(float, c), int n) {
  __shared__ float ta[32][32], tb[32][32];
  int tx = threadIdx.x, ty = threadIdx.y, col = GLOBAL(x), row = GLOBAL(y);
  float sum = 0;
  for (int t = 0; t < n; t += 32) {
    ta[ty][tx] = row < n && t + tx < n ? a[row * n + t + tx] : 0;
    tb[ty][tx] = col < n && t + ty < n ? b[(t + ty) * n + col] : 0;
    __syncthreads();
    for (int k = 0; k < 32; k++) sum = fmaf(ta[ty][k], tb[k][tx], sum);
    __syncthreads();
  }
  if (row < n && col < n) c[row * n + col] = sum;
}
