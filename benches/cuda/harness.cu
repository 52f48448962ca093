// Makes inputs and compares outputs on the device, with none of the code under test.
#include "common.cuh"

// SplitMix64's finaliser.
__device__ unsigned random_word(unsigned seed, int i) {
  unsigned long long z = ((unsigned long long)seed << 32 | i) * 0x9e3779b97f4a7c15ull;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ z >> 27) * 0x94d049bb133111ebull;
  return (z ^ z >> 31) >> 32;
}

KERNEL random_floats(unsigned seed, OUT(float, out)) {
  int i = GLOBAL(x);
  if (i < out_len) out[i] = (random_word(seed, i) >> 8) / 16777216.f;
}

// `(i / run + random % spread) % limit`, where a zero `spread` or `limit` stands for 2^32.
KERNEL random_words(unsigned seed, unsigned run, unsigned spread, unsigned limit, OUT(unsigned, out)) {
  int i = GLOBAL(x);
  if (i >= out_len) return;
  unsigned word = random_word(seed, i);
  word = i / run + (spread ? word % spread : word);
  out[i] = limit ? word % limit : word;
}

// With a zero tolerance the bits must be equal.
KERNEL count_differences(float tolerance, IN(float, got), IN(float, want), OUT(unsigned, count)) {
  int i = GLOBAL(x);
  if (i >= got_len || __float_as_uint(got[i]) == __float_as_uint(want[i])) return;
  if (tolerance == 0 || !(fabsf(got[i] - want[i]) <= tolerance * fabsf(want[i]))) atomicAdd(count, 1);
}
