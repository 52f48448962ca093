//! Copies between row-major matrices and tiles, shared out among a block's threads.

#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    data: &'a [T],
    rows: usize,
    cols: usize,
}

pub struct MatrixMut<'a, T> {
    matrix: Matrix<'a, T>,
}

impl<'a, T: Element> Matrix<'a, T> {
    pub fn new(data: &'a [T], rows: usize, cols: usize) -> Matrix<'a, T> {
        intrinsics::check_bounds(
            rows.saturating_mul(cols) <= data.len(),
            "a matrix of {} x {} does not fit a slice of length {}",
            (rows, cols, data.len()),
        );
        Matrix { data, rows, cols }
    }

    /// Outside the matrix, the result must not be dereferenced.
    fn at(self, row: usize, col: usize) -> *const T {
        intrinsics::offset(self.data.as_ptr(), row.wrapping_mul(self.cols).wrapping_add(col))
    }

    /// The rows and columns from a corner on.
    fn beyond(self, top: usize, left: usize) -> (usize, usize) {
        (self.rows.saturating_sub(top), self.cols.saturating_sub(left))
    }

    /// Whether every row's chunks are aligned in global memory, when counted from `left`.
    fn has_whole_chunks(self, left: usize) -> bool {
        let size = intrinsics::size_of::<T>();
        let first = self.data.as_ptr();
        let bits = first.addr() | (self.cols | left).wrapping_mul(size);
        let global: bool = intrinsics::machine("is_global", (first,));
        global & (bits % 16 == 0)
    }
}

impl<'a, T: Element> MatrixMut<'a, T> {
    pub fn new(data: &'a mut [T], rows: usize, cols: usize) -> MatrixMut<'a, T> {
        MatrixMut { matrix: Matrix::new(data, rows, cols) }
    }
}

impl<T: Element, const ROWS: usize, const COLS: usize> Tile<T, ROWS, COLS> {
    pub fn copy_async(self, source: Matrix<T>, top: usize, left: usize) {
        let (rows, cols) = source.beyond(top, left);
        let aligned = source.has_whole_chunks(left) & Self::shares_evenly();
        if aligned & (rows >= ROWS) & (cols >= COLS) {
            self.for_own_chunks(source, top, left, |to, from, _, _| {
                intrinsics::machine("copy_async", (to, from, 16u32))
            });
        } else if aligned & (source.data.len() > 0) {
            self.for_own_chunks(source, top, left, |to, from, row, col| {
                let inside = (row < rows) & (col < cols);
                let from = intrinsics::select(inside, from, source.data.as_ptr());
                intrinsics::machine("copy_async", (to, from, intrinsics::select(inside, 16u32, 0)))
            });
        } else {
            self.for_own_elements(|to, row, col| unsafe {
                *to = if row < rows && col < cols { *source.at(top + row, left + col) } else { T::zero() }
            });
        }
    }

    pub fn copy_to(self, target: &mut MatrixMut<T>, top: usize, left: usize) {
        let target = target.matrix;
        let (rows, cols) = target.beyond(top, left);
        if target.has_whole_chunks(left) & Self::shares_evenly() {
            self.for_own_chunks(target, top, left, |from, to, row, col| {
                if (row < rows) & (col < cols) {
                    let chunk = intrinsics::load_wide(from as *const [u32; 4]);
                    intrinsics::store_wide(to as *mut [u32; 4], chunk);
                }
            });
        } else {
            self.for_own_elements(|from, row, col| unsafe {
                if row < rows && col < cols {
                    *(target.at(top + row, left + col) as *mut T) = *from;
                }
            });
        }
    }

    fn chunks_in_row() -> u32 {
        (COLS * intrinsics::size_of::<T>() / 16) as u32
    }

    /// Whether each thread can keep to one column of chunks, and all take as many turns.
    fn shares_evenly() -> bool {
        let (threads, chunks) = (block::size(), Self::chunks_in_row());
        (threads % chunks == 0) & (ROWS as u32 * chunks % threads == 0)
    }

    /// Gives `visit` each of this thread's chunks, its twin in `matrix`, and its row and column.
    fn for_own_chunks(
        self,
        matrix: Matrix<T>,
        top: usize,
        left: usize,
        mut visit: impl FnMut(*mut T, *const T, usize, usize),
    ) {
        let (thread, chunks) = (block::rank(), Self::chunks_in_row());
        let (row, chunk) = (thread / chunks, thread % chunks);
        let col = chunk as usize * (16 / intrinsics::size_of::<T>());
        let stride = block::size() / chunks;
        let mut twin = matrix.at(top.wrapping_add(row as usize), left.wrapping_add(col));
        for turn in 0..ROWS as u32 * chunks / block::size() {
            let down = turn * stride;
            visit(self.chunk(down / 8 * 8, row + down % 8, 0, chunk), twin, (row + down) as usize, col);
            twin = intrinsics::offset(twin, matrix.cols.wrapping_mul(stride as usize));
        }
    }

    fn for_own_elements(self, mut visit: impl FnMut(*mut T, usize, usize)) {
        for index in (block::rank()..(ROWS * COLS) as u32).step_by(block::size() as usize) {
            let (row, col) = (index / COLS as u32, index % COLS as u32);
            visit(self.element(0, row, col), row as usize, col as usize);
        }
    }
}

pub fn copy_async<T: Pod + Copy, const N: usize>(target: &mut [T; N], source: &[T; N]) {
    let (to, from) = (target as *mut [T; N] as *const [u32; 4], source as *const [T; N] as *const [u32; 4]);
    let shared: bool = intrinsics::machine("is_shared", (to,));
    let global: bool = intrinsics::machine("is_global", (from,));
    let bytes = intrinsics::size_of::<[T; N]>();
    if shared & global & ((to.addr() | from.addr() | bytes) % 16 == 0) {
        for chunk in 0..bytes / 16 {
            let (to, from) = (intrinsics::offset(to, chunk), intrinsics::offset(from, chunk));
            intrinsics::machine::<(), _>("copy_async", (to, from, 16u32));
        }
    } else {
        *target = *source;
    }
}

pub fn commit_copies() {
    intrinsics::machine("commit_copies", ())
}

pub fn wait_copies<const PENDING: usize>() {
    intrinsics::machine("wait_copies", (PENDING as u32,))
}
