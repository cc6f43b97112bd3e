//! Context creation, and the handle through which every other object makes its calls.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    ops::Sub,
    rc::Rc,
};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use glow::HasContext;
use glutin::{
    config::{ColorBufferType, Config, GlConfig},
    context::{ContextApi, ContextAttributesBuilder, GlProfile, NotCurrentContext, Robustness, Version},
    display::{Display, GlDisplay},
};
use raw_window_handle::RawWindowHandle;

use super::{calls, capabilities::DeviceCapabilities, framebuffer_cache::FramebufferCache, functions::Functions};

/// The message for a machine that has no usable OpenGL.
pub const NO_OPENGL_ADVICE: &str = if cfg!(windows) {
    "micro3d needs OpenGL 4.5. Install the latest driver from the maker of your graphics card"
} else {
    "micro3d needs OpenGL 4.5. Update your graphics driver, or install Mesa's software renderer \
     (on Debian and Ubuntu: apt install libegl1 libgl1 libgl1-mesa-dri)"
};

/// Prefers an accelerated configuration, since Windows also lists those of its generic OpenGL 1.1. The scene is rendered
/// offscreen, so among those it takes the one with 8-bit colour and the fewest other buffers.
pub fn select_config(configs: Box<dyn Iterator<Item = Config> + '_>) -> Config {
    let rank = |config: &Config| {
        let has_deep_color = matches!(config.color_buffer_type(), Some(ColorBufferType::Rgb { r_size: 9.., .. }));
        let extras = (config.num_samples(), config.supports_transparency(), config.alpha_size(), config.depth_size());
        (!config.hardware_accelerated(), has_deep_color, extras)
    };
    configs.min_by_key(rank).expect("glutin reports an error if there is no configuration")
}

/// Requests a 4.6 core context and accepts 4.5. It prefers one that reports GPU resets.
pub fn create_context(
    display: &Display,
    config: &Config,
    window: Option<RawWindowHandle>,
) -> Result<NotCurrentContext> {
    let create = |minor_version, robustness| {
        let attributes = ContextAttributesBuilder::new()
            .with_profile(GlProfile::Core)
            .with_context_api(ContextApi::OpenGl(Some(Version::new(4, minor_version))))
            .with_robustness(robustness)
            .build(window);
        // SAFETY: the handle is only read during the call, while the caller holds its window.
        unsafe { display.create_context(config, &attributes) }
    };
    let create_latest = |robustness| create(6, robustness).or_else(|_| create(5, robustness));
    create_latest(Robustness::RobustLoseContextOnReset)
        .or_else(|_| create_latest(Robustness::NotRobust))
        .context(NO_OPENGL_ADVICE)
}

/// Running totals of the work submitted through a context. Subtracting two snapshots gives the cost of a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counters {
    /// A multi-draw counts once.
    pub draws: u64,
    pub dispatches: u64,
    /// To buffers and textures, apart from uniform blocks.
    pub uploaded_bytes: u64,
    pub uniform_bytes: u64,
    /// Calls that may block until the GPU has caught up.
    pub waits: u64,
    pub created_objects: u64,
    /// From source, as opposed to a cached binary.
    pub compiled_programs: u64,
}

impl Sub for Counters {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            draws: self.draws - earlier.draws,
            dispatches: self.dispatches - earlier.dispatches,
            uploaded_bytes: self.uploaded_bytes - earlier.uploaded_bytes,
            uniform_bytes: self.uniform_bytes - earlier.uniform_bytes,
            waits: self.waits - earlier.waits,
            created_objects: self.created_objects - earlier.created_objects,
            compiled_programs: self.compiled_programs - earlier.compiled_programs,
        }
    }
}

/// A context that is current on this thread. Cheap to clone.
#[derive(Clone)]
pub struct Gl(Rc<ContextState>);

struct ContextState {
    api: glow::Context,
    functions: Functions,
    capabilities: DeviceCapabilities,
    counters: RefCell<Counters>,
    /// The value of [`Counters::created_objects`] when `glGetError` was last called.
    checked_object_count: Cell<u64>,
    has_validation: Cell<bool>,
    framebuffers: RefCell<FramebufferCache>,
    /// The core profile draws nothing without a vertex array, even if the shader reads no attribute.
    empty_vertex_array: glow::VertexArray,
    /// Keeps a headless context alive for as long as its objects.
    _owner: Box<dyn Any>,
}

impl Gl {
    /// For a context that the caller has made current, and keeps current.
    pub fn load(display: &Display) -> Result<Self> {
        Self::load_owning(display, Box::new(()))
    }

    pub(super) fn load_owning(display: &Display, owner: Box<dyn Any>) -> Result<Self> {
        let functions = Functions::load(display).context(NO_OPENGL_ADVICE)?;
        // SAFETY: the context is current.
        unsafe {
            let api = glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            let capabilities = DeviceCapabilities::query(&api);
            // Reversed floating-point depth keeps its precision only in the range from 0 to 1.
            (functions.clip_control)(glow::LOWER_LEFT, glow::ZERO_TO_ONE);
            api.enable(glow::TEXTURE_CUBE_MAP_SEAMLESS);
            api.enable(glow::PROGRAM_POINT_SIZE);
            api.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            api.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            Ok(Self(Rc::new(ContextState {
                functions,
                capabilities,
                counters: RefCell::default(),
                checked_object_count: Cell::new(0),
                has_validation: Cell::new(false),
                framebuffers: RefCell::default(),
                empty_vertex_array: api.create_vertex_array().map_err(|reason| anyhow!(reason))?,
                api,
                _owner: owner,
            })))
        }
    }

    pub fn glow(&self) -> &glow::Context {
        &self.0.api
    }

    pub(super) fn functions(&self) -> &Functions {
        &self.0.functions
    }

    pub(super) fn framebuffers(&self) -> &RefCell<FramebufferCache> {
        &self.0.framebuffers
    }

    pub(super) fn bind_empty_vertex_array(&self) {
        calls!(self, |api| api.bind_vertex_array(Some(self.0.empty_vertex_array)));
    }

    pub fn capabilities(&self) -> &DeviceCapabilities {
        &self.0.capabilities
    }

    pub fn device_name(&self) -> &str {
        &self.0.capabilities.renderer
    }

    pub fn counters(&self) -> Counters {
        *self.0.counters.borrow()
    }

    pub(super) fn count(&self, update: impl FnOnce(&mut Counters)) {
        update(&mut self.0.counters.borrow_mut());
    }

    /// Every live OpenGL object holds a clone of this handle, so a leak shows in the reference count.
    pub fn live_object_count(&self) -> usize {
        Rc::strong_count(&self.0)
    }

    /// Counts a new object. glow reports a failure to create one as a bare string.
    pub(super) fn register<T>(&self, object: Result<T, String>) -> Result<T> {
        self.count(|counters| counters.created_objects += 1);
        object.map_err(|reason| anyhow!("the graphics driver has stopped working: {reason}"))
    }

    /// Makes [`Self::check`] query errors every time, and fail on undefined, deprecated or unportable behaviour too.
    pub fn enable_validation(&self) {
        use glow::{DEBUG_TYPE_DEPRECATED_BEHAVIOR, DEBUG_TYPE_PORTABILITY, DEBUG_TYPE_UNDEFINED_BEHAVIOR, DONT_CARE};
        calls!(self, |api| {
            api.enable(glow::DEBUG_OUTPUT);
            api.debug_message_control(DONT_CARE, DONT_CARE, DONT_CARE, &[], false);
            let kinds = [DEBUG_TYPE_UNDEFINED_BEHAVIOR, DEBUG_TYPE_DEPRECATED_BEHAVIOR, DEBUG_TYPE_PORTABILITY];
            for kind in kinds.into_iter().chain([glow::DEBUG_TYPE_ERROR]) {
                api.debug_message_control(DONT_CARE, kind, DONT_CARE, &[], true);
            }
        });
        self.0.has_validation.set(true);
    }

    /// Fails after a GPU reset or a failed allocation. `glGetError` can synchronize a threaded driver, so it is called
    /// only if an object has been created since the last check.
    pub fn check(&self) -> Result<()> {
        const RESET_MESSAGE: &str = "the graphics driver was reset; start micro3d again";
        // SAFETY: the context is current.
        ensure!(unsafe { (self.functions().get_graphics_reset_status)() } == glow::NO_ERROR, RESET_MESSAGE);
        let object_count = self.counters().created_objects;
        if self.0.has_validation.get() {
            let messages = calls!(self, |api| api.get_debug_message_log(8));
            ensure!(messages.is_empty(), "OpenGL reported {messages:?}");
        } else if self.0.checked_object_count.replace(object_count) == object_count {
            return Ok(());
        }
        match calls!(self, |api| api.get_error()) {
            glow::NO_ERROR => Ok(()),
            glow::OUT_OF_MEMORY => bail!("the GPU is out of memory; try a smaller model or image"),
            glow::CONTEXT_LOST => bail!(RESET_MESSAGE),
            code => bail!("OpenGL reported error {code:#06x} on {}", self.device_name()),
        }
    }

    /// Blocks until the GPU has executed every command.
    pub fn finish(&self) {
        self.count(|counters| counters.waits += 1);
        calls!(self, |api| api.finish());
    }

    /// Runs the bound compute program. Later commands of any kind see what it writes.
    pub fn dispatch(&self, workgroup_counts: [u32; 2]) {
        const BARRIERS: u32 = glow::SHADER_STORAGE_BARRIER_BIT
            | glow::COMMAND_BARRIER_BIT
            | glow::VERTEX_ATTRIB_ARRAY_BARRIER_BIT
            | glow::TEXTURE_FETCH_BARRIER_BIT
            | glow::SHADER_IMAGE_ACCESS_BARRIER_BIT
            | glow::BUFFER_UPDATE_BARRIER_BIT;
        self.count(|counters| counters.dispatches += 1);
        calls!(self, |api| {
            api.dispatch_compute(workgroup_counts[0], workgroup_counts[1], 1);
            api.memory_barrier(BARRIERS);
        });
    }
}
