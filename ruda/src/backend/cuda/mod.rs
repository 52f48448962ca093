//! The CUDA driver. Every entry point used here is one that CUDA 12.0 has.

mod driver;
mod module;
mod stream;
mod tensor_map;

use std::ffi::c_void;
use std::fmt::Write;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{CudaContext, CudaStream, DriverError};

pub(crate) use self::driver::Driver;
pub(crate) use self::module::GpuModule;
use self::stream::Control;
pub(crate) use self::stream::{GpuEvent, GpuGraph, GpuStream};
use crate::launch::Plan;
use crate::{Error, Properties, Result, lock};

/// The oldest architecture that ruda emits PTX for.
const BASELINE: (u32, u32) = (7, 5);
/// The bindings that cudarc picks beside a CUDA 11 toolkit lack its name.
const INVALID_CLUSTER_SIZE: u32 = 912;
/// How many launches a hardware fault names.
const RECENT: usize = 8;

/// Whether the driver's documentation says that the context is unusable after `code`. By number,
/// because older bindings lack some of the names.
fn is_sticky(code: CUresult) -> bool {
    matches!(code as u32, 214 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911)
}

/// One CUDA context. As in CUDA's own runtime, it and its modules last as long as the process.
pub(crate) struct Gpu {
    pub driver: &'static Driver,
    pub context: Arc<CudaContext>,
    pub properties: Properties,
    /// Freeing pinned memory waits for the whole GPU, so streams hand theirs on.
    spare_controls: Mutex<Vec<Control>>,
    /// A ring of plan numbers.
    recent: [AtomicU64; RECENT],
    launches: AtomicUsize,
}

impl Gpu {
    /// The primary context of GPU `ordinal`.
    pub fn primary(ordinal: usize) -> Result<(&'static Gpu, Arc<CudaContext>)> {
        // cudarc waits for the whole GPU when a context gets its first stream, so one is kept.
        static OPEN: Mutex<Vec<Arc<CudaStream>>> = Mutex::new(Vec::new());
        let count = Driver::get()?.device_count;
        if ordinal >= count {
            return Err(Error::NoDevice(format!(
                "there is no GPU {ordinal}: the driver sees {count}, numbered from 0"
            )));
        }
        let mut open = lock(&OPEN);
        let context = match open.iter().find(|stream| stream.context().ordinal() == ordinal) {
            Some(stream) => stream.context().clone(),
            None => {
                let stream = CudaContext::new(ordinal).and_then(|context| context.new_stream());
                let stream = stream.map_err(|DriverError(code)| {
                    Error::NoDevice(format!("cannot open GPU {ordinal}: {}", describe(code)))
                })?;
                open.push(stream.clone());
                stream.context().clone()
            }
        };
        Ok((Gpu::of(&context)?, context))
    }

    pub fn of(context: &Arc<CudaContext>) -> Result<&'static Gpu> {
        static ALL: Mutex<Vec<&'static Gpu>> = Mutex::new(Vec::new());
        let mut all = lock(&ALL);
        if let Some(gpu) = all.iter().find(|gpu| gpu.context.cu_ctx() == context.cu_ctx()) {
            return Ok(gpu);
        }
        let driver = Driver::get()?;
        let properties = properties(driver, context).map_err(|DriverError(code)| {
            Error::Driver(format!("cannot read the GPU's properties: {}", describe(code)))
        })?;
        if let Some((major, minor)) = properties.compute_capability.filter(|&has| has < BASELINE) {
            return Err(Error::NoDevice(format!(
                "the {} is sm_{major}{minor}, and ruda needs sm_75 (Turing) or newer",
                properties.name
            )));
        }
        let gpu = Box::leak(Box::new(Gpu {
            driver,
            context: context.clone(),
            properties,
            spare_controls: Mutex::default(),
            recent: Default::default(),
            launches: AtomicUsize::new(0),
        }));
        all.push(gpu);
        Ok(gpu)
    }

    /// Makes one driver call with this context current, which it then stays, as with cudarc.
    #[inline]
    pub fn call(&self, what: &'static str, call: impl FnOnce() -> CUresult) -> Result<()> {
        self.enter()?;
        self.check(what, call())
    }

    #[inline]
    pub fn enter(&self) -> Result<()> {
        let mut current = null_mut();
        // SAFETY: the driver is loaded and initialised, and the context is alive.
        unsafe {
            self.check("cuCtxGetCurrent", sys::cuCtxGetCurrent(&mut current))?;
            if current != self.context.cu_ctx() {
                self.check("cuCtxSetCurrent", sys::cuCtxSetCurrent(self.context.cu_ctx()))?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn check(&self, what: &'static str, code: CUresult) -> Result<()> {
        if code == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(self.error(what, code)) }
    }

    #[cold]
    pub fn error(&self, what: &str, code: CUresult) -> Error {
        let reason = describe(code);
        if code == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
            return Error::OutOfMemory(format!("{what} failed: {reason}"));
        }
        if code as u32 == INVALID_CLUSTER_SIZE {
            return Error::Launch(format!(
                "the grid's x must be a multiple of the kernel's `cluster` option: {reason}"
            ));
        }
        if !is_sticky(code) {
            return Error::Driver(format!("{what} failed: {reason}"));
        }
        let mut report = format!("error: the GPU faulted: {reason}");
        let next = self.launches.load(Relaxed);
        let mut named = Vec::new();
        for age in 1..=RECENT {
            let number = self.recent[next.wrapping_sub(age) % RECENT].load(Relaxed);
            if let Some(plan) = Plan::numbered(number).filter(|_| !named.contains(&number)) {
                let when = if named.is_empty() { "latest" } else { "earlier" };
                let (name, variant, at) = (plan.kernel.name, plan.variant, plan.launched_at);
                let _ = write!(report, "\n  = {when} launch: `{name}` ({variant:?}) at {at}");
                named.push(number);
            }
        }
        report.push_str(
            "\n  = the CUDA context is lost: the process must restart to use the GPU again\
             \n  = help: run with RUDA_CHECKS=validate, which checks `launch_unchecked` and \
             `get_unchecked` too and names the line",
        );
        Error::ContextLost(report)
    }

    #[inline]
    pub fn note_launch(&self, plan: &Plan) {
        self.recent[self.launches.fetch_add(1, Relaxed) % RECENT].store(plan.number, Relaxed);
    }

    pub fn free_memory(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: both pointers are to locals.
        self.call("cuMemGetInfo", || unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) })?;
        Ok(free)
    }

    /// Page-locked host memory that every context can copy from and this one can address.
    pub fn allocate_pinned(&self, bytes: usize) -> Result<NonNull<u8>> {
        let mut pointer = null_mut::<c_void>();
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the pointer is to a local.
        self.call("cuMemHostAlloc", || unsafe { sys::cuMemHostAlloc(&mut pointer, bytes, flags) })?;
        NonNull::new(pointer.cast())
            .ok_or_else(|| Error::OutOfMemory(format!("cannot pin {bytes} bytes of host memory")))
    }

    /// # Safety
    ///
    /// It must come from [`Self::allocate_pinned`], and nothing may use it any more.
    pub unsafe fn free_pinned(&self, pointer: NonNull<u8>) -> Result<()> {
        // SAFETY: the caller's promise.
        self.call("cuMemFreeHost", || unsafe { sys::cuMemFreeHost(pointer.as_ptr().cast()) })
    }
}

fn properties(driver: &Driver, context: &CudaContext) -> Result<Properties, DriverError> {
    let get = |attribute| context.attribute(attribute).map(|value| value as usize);
    let (major, minor) = context.compute_capability()?;
    Ok(Properties {
        name: context.name()?,
        compute_capability: Some((major as u32, minor as u32)),
        driver_version: Some(driver.version),
        total_memory: Some(context.total_mem()?),
        multiprocessors: get(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        max_threads_per_multiprocessor: get(
            Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
        )?,
        max_registers_per_block: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)?,
        max_shared_bytes_per_block: get(
            Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        )?,
    })
}

/// The driver's words for `code`, and its name.
fn describe(code: CUresult) -> String {
    let error = DriverError(code);
    match (error.error_string(), error.error_name()) {
        (Ok(text), Ok(name)) => format!("{} ({})", text.to_string_lossy(), name.to_string_lossy()),
        _ => format!("CUDA error {}", code as u32),
    }
}
