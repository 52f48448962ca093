//! Matrices in shared memory.

use super::{Accumulator, Element, FragmentA, FragmentB, Handle};

/// Hands out the launch's `shared_bytes` from the start on. It takes the place of
/// [`dynamic_shared`](crate::dynamic_shared).
#[doc = example!("let next: Tile<f32, 8, 32> = memory.tile();")]
#[derive(Clone, Copy, Debug)]
pub struct SharedMemory(Handle<u8>);

impl SharedMemory {
    device_only! {
        /// All of the launch's shared memory. A kernel makes this call once; the
        /// [module](super) has an example.
        fn dynamic() -> SharedMemory;

        /// The same memory from its start again, for tiles that replace the earlier ones.
        #[doc = example!(
            "let same = memory.restart().tile::<f16, 16, 64>();",
            "assert_eq!(same.read(1, 1), tile.read(1, 1));"
        )]
        fn restart(self) -> SharedMemory;

        /// Takes the next [`Tile::BYTES`], with unspecified contents. Panics if too few are left,
        /// or unless `ROWS` is a multiple of 8 and a row's bytes a multiple of 128.
        #[doc = example!("let next = memory.tile::<f32, 8, 32>();")]
        fn tile[T: Element, const ROWS: usize, const COLS: usize](&mut self) -> Tile<T, ROWS, COLS>;

        /// Takes `count` tiles, such as the stages of a pipeline.
        #[doc = example!(
            "let stages = memory.tiles::<f16, 8, 64>(3);",
            "stages.get(2).write(0, warp::lane(), f16::ONE);"
        )]
        fn tiles[T: Element, const ROWS: usize, const COLS: usize](
            &mut self,
            count: usize,
        ) -> Tiles<T, ROWS, COLS>;
    }
}

/// Tiles that are chosen by an index.
#[doc = example!(
    "let stages = memory.tiles::<f16, 8, 64>(3);",
    "stages.get(2).write(0, warp::lane(), f16::ONE);"
)]
#[derive(Clone, Copy, Debug)]
pub struct Tiles<T, const ROWS: usize, const COLS: usize>(Handle<T>);

impl<T: Element, const ROWS: usize, const COLS: usize> Tiles<T, ROWS, COLS> {
    device_only! {
        /// Panics past the last tile.
        #[doc = example!(
            "let stages = memory.tiles::<f16, 8, 64>(3);",
            "stages.get(2).write(0, warp::lane(), f16::ONE);"
        )]
        fn get(self, index: usize) -> Tile<T, ROWS, COLS>;
    }
}

/// A handle to a matrix in shared memory, laid out so that tensor cores read it without bank
/// conflicts.
///
/// `down` and `across` count fragments, not elements. Every lane of a warp must make those calls,
/// with the same arguments. All methods panic outside the tile.
#[doc = product_example!()]
#[derive(Clone, Copy, Debug)]
pub struct Tile<T, const ROWS: usize, const COLS: usize>(Handle<T>);

impl<T: Element, const ROWS: usize, const COLS: usize> Tile<T, ROWS, COLS> {
    /// What it takes of the launch's `shared_bytes`.
    pub const BYTES: usize = ROWS * COLS * size_of::<T>();

    device_only! {
        /// One element.
        #[doc = example!("assert_eq!(tile.read(3, 15).to_f32(), 2.0);")]
        fn read(self, row: usize, col: usize) -> T;

        /// Sets one element.
        #[doc = example!("tile.write(0, warp::lane(), f16::ONE);")]
        fn write(self, row: usize, col: usize, value: T);

        /// A fragment of 16 rows and [`Element::DEPTH`] columns.
        #[doc = product_example!()]
        fn load_a(self, down: usize, across: usize) -> FragmentA<T>;

        /// A fragment of [`Element::DEPTH`] rows and 16 columns.
        #[doc = product_example!()]
        fn load_b(self, down: usize, across: usize) -> FragmentB<T>;

        /// The transpose of a fragment of 16 rows and [`Element::DEPTH`] columns.
        #[doc = example!(
            "let mut sums = Accumulator::ZERO;",
            "sums.add_product(tile.load_a(0, 0), tile.load_b_transposed(0, 0));",
            "assert_eq!(sums.values[0], 64.0);"
        )]
        fn load_b_transposed(self, down: usize, across: usize) -> FragmentB<T>;

        /// Rounds `sums` into a fragment of 16 rows and 16 columns.
        #[doc = example!(
            "tile.store(0, 1, Accumulator { values: [0.5; 8] });",
            "warp::sync();",
            "assert_eq!(tile.read(0, 16).to_f32(), 0.5);"
        )]
        fn store(self, down: usize, across: usize, sums: Accumulator);
    }
}
