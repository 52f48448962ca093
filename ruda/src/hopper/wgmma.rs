//! The asynchronous products of a warpgroup: four warps, from a multiple of 128 threads on.

use crate::tensor::{Accumulator, FragmentA, Half, Handle, Tile, device_only};

macro_rules! product_example {
    ($instruction:literal) => {
        product_example!(
            $instruction,
            "let (a, b) = (OperandA::new(tile, 0, 0), OperandB::new(tile, 0, 0));"
        )
    };
    ($instruction:literal, $operands:literal) => {
        example!(
            $instruction,
            $operands,
            "begin_products(&mut sums);",
            "multiply(&mut sums, a, b, true);",
            "commit_products();",
            "wait_products::<0, 4>(&mut sums);"
        )
    };
}

/// The left side of a warpgroup's product: 64 x 16 in a tile.
#[doc = product_example!("m64n64k16")]
#[derive(Clone, Copy, Debug)]
pub struct OperandA<T>(Handle<T>);

impl<T: Half> OperandA<T> {
    device_only! {
        /// `down` counts 64 rows and `across` 16 columns. Panics outside the tile.
        #[doc = product_example!("m64n64k16")]
        fn new[const ROWS: usize, const COLS: usize](
            tile: Tile<T, ROWS, COLS>,
            down: usize,
            across: usize,
        ) -> OperandA<T>;
    }
}

/// The right side of a warpgroup's product: 16 rows in a tile, as wide as the sums.
#[doc = product_example!("m64n64k16")]
#[derive(Clone, Copy, Debug)]
pub struct OperandB<T>(Handle<T>);

impl<T: Half> OperandB<T> {
    device_only! {
        /// From this 16 x 16 fragment rightwards. Panics unless `across` is a multiple of 4.
        #[doc = product_example!("m64n64k16")]
        fn new[const ROWS: usize, const COLS: usize](
            tile: Tile<T, ROWS, COLS>,
            down: usize,
            across: usize,
        ) -> OperandB<T>;

        /// The transpose of what lies from this 16 x 16 fragment downwards.
        #[doc = product_example!(
            "m64n64k16",
            "let (a, b) = (OperandA::new(tile, 0, 0), OperandB::transposed(tile, 0, 0));"
        )]
        fn transposed[const ROWS: usize, const COLS: usize](
            tile: Tile<T, ROWS, COLS>,
            down: usize,
            across: usize,
        ) -> OperandB<T>;
    }
}

device_only! {
    /// Orders earlier uses of `sums` and of fragments before the products that follow.
    ///
    /// # Safety
    ///
    /// The whole warpgroup must make the call.
    #[doc = product_example!("wgmma.fence")]
    fn begin_products[const N: usize](sums: &mut [Accumulator; N]) where unsafe;

    /// Starts `sums += a * b`, or `sums = a * b`. Warp `w` of the group has the rows from `16 * w`,
    /// as `N` fragments side by side, at most 16. Panics if `b`'s tile is too small.
    ///
    /// # Safety
    ///
    /// The whole warpgroup must make the call, with the same operands, after [`begin_products`].
    /// Until [`wait_products`] covers it, the tiles must not change, and only products may use
    /// `sums`, which must be indexed by constants alone. If all threads of one of its warps have
    /// failed, the hardware faults.
    #[doc = product_example!("m64n64k16")]
    fn multiply[T: Half, const N: usize](
        sums: &mut [Accumulator; N],
        a: OperandA<T>,
        b: OperandB<T>,
        accumulate: bool,
    ) where unsafe;

    /// [`multiply`], with each warp's 16 rows of the left side in its registers.
    ///
    /// # Safety
    ///
    /// As for [`multiply`].
    #[doc = example!(
        "m64n64k16",
        "let (a, b) = (tile.load_a(thread_idx().x / 32, 0), OperandB::new(tile, 0, 0));",
        "begin_products(&mut sums);",
        "multiply_fragment(&mut sums, a, b, true);",
        "commit_products();",
        "wait_products::<0, 4>(&mut sums);"
    )]
    fn multiply_fragment[T: Half, const N: usize](
        sums: &mut [Accumulator; N],
        a: FragmentA<T>,
        b: OperandB<T>,
        accumulate: bool,
    ) where unsafe;

    /// Makes one group of the products started since the last commit.
    ///
    /// # Safety
    ///
    /// The whole warpgroup must make the call.
    #[doc = product_example!("wgmma.commit_group")]
    fn commit_products() where unsafe;

    /// Waits for all groups but the last `PENDING`, and orders later uses of `sums` after that.
    ///
    /// # Safety
    ///
    /// The whole warpgroup must make the call.
    #[doc = product_example!("wgmma.wait_group")]
    fn wait_products[const PENDING: usize, const N: usize](sums: &mut [Accumulator; N]) where unsafe;
}
