//! Matrices in shared memory.

use super::{Accumulator, Element, FragmentA, FragmentB, Handle};

/// Hands out the launch's `shared_bytes` from the start on. It takes the place of
/// [`dynamic_shared`](crate::dynamic_shared). The [module](super) has an example.
#[derive(Clone, Copy, Debug)]
pub struct SharedMemory(Handle<u8>);

impl SharedMemory {
    device_only! {
        /// All of the launch's shared memory. A kernel makes this call once.
        fn dynamic() -> SharedMemory;

        /// The same memory from its start again, for tiles that replace the earlier ones.
        fn restart(self) -> SharedMemory;

        /// Takes the next [`Tile::BYTES`], with unspecified contents. Panics if too few are left,
        /// or unless `ROWS` is a multiple of 8 and a row's bytes a multiple of 128.
        fn tile[T: Element, const ROWS: usize, const COLS: usize](&mut self) -> Tile<T, ROWS, COLS>;

        /// Takes `count` tiles, such as the stages of a pipeline.
        fn tiles[T: Element, const ROWS: usize, const COLS: usize](
            &mut self,
            count: usize,
        ) -> Tiles<T, ROWS, COLS>;
    }
}

/// Tiles that are chosen by an index.
#[derive(Clone, Copy, Debug)]
pub struct Tiles<T, const ROWS: usize, const COLS: usize>(Handle<T>);

impl<T: Element, const ROWS: usize, const COLS: usize> Tiles<T, ROWS, COLS> {
    device_only! {
        /// Panics past the last tile.
        fn get(self, index: usize) -> Tile<T, ROWS, COLS>;
    }
}

/// A handle to a matrix in shared memory, laid out so that tensor cores read it without bank
/// conflicts. The [module](super) has an example.
///
/// `down` and `across` count fragments, not elements. Every lane of a warp must make those calls,
/// with the same arguments. All methods panic outside the tile.
#[derive(Clone, Copy, Debug)]
pub struct Tile<T, const ROWS: usize, const COLS: usize>(Handle<T>);

impl<T: Element, const ROWS: usize, const COLS: usize> Tile<T, ROWS, COLS> {
    /// What it takes of the launch's `shared_bytes`.
    pub const BYTES: usize = ROWS * COLS * size_of::<T>();

    device_only! {
        /// One element.
        fn read(self, row: usize, col: usize) -> T;

        /// Sets one element.
        fn write(self, row: usize, col: usize, value: T);

        /// A fragment of 16 rows and [`Element::DEPTH`] columns.
        fn load_a(self, down: usize, across: usize) -> FragmentA<T>;

        /// A fragment of [`Element::DEPTH`] rows and 16 columns.
        fn load_b(self, down: usize, across: usize) -> FragmentB<T>;

        /// The transpose of a fragment of 16 rows and [`Element::DEPTH`] columns.
        fn load_b_transposed(self, down: usize, across: usize) -> FragmentB<T>;

        /// Rounds `sums` into a fragment of 16 rows and 16 columns.
        fn store(self, down: usize, across: usize, sums: Accumulator);
    }
}
