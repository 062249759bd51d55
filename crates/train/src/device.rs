//! Where the learner runs.

use std::str::FromStr;

use crate::TrainError;

/// A device that the user can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    /// The threads of the CPU.
    Cpu,
    /// The best GPU, or the discrete one with this index.
    Gpu(Option<u16>),
    /// A graphics driver that runs on the CPU, such as Mesa's. It tries the GPU's code where there is no GPU.
    Software,
}

impl FromStr for Device {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Device, &'static str> {
        match text.trim().to_lowercase().as_str() {
            "cpu" => Some(Device::Cpu),
            "gpu" => Some(Device::Gpu(None)),
            "software" => Some(Device::Software),
            other => {
                other.strip_prefix("gpu:").and_then(|index| index.parse().ok()).map(Some).map(Device::Gpu)
            }
        }
        .ok_or("the devices are cpu, gpu, gpu:N (the discrete GPU with index N) and software")
    }
}

/// A wgpu device that is open.
pub(crate) struct Gpu {
    pub(crate) device: burn::tensor::Device,
    /// What its driver calls it.
    pub(crate) name: String,
}

impl Device {
    /// `None` for the CPU.
    #[cfg(feature = "wgpu")]
    pub(crate) fn open(self) -> Result<Option<Gpu>, TrainError> {
        use burn::tensor::DeviceKind;
        use burn::tensor::wgpu::WgpuInitError;
        use burn::tensor::wgpu::wgpu::DeviceType;

        let (kind, lack) = match self {
            Device::Cpu => return Ok(None),
            Device::Gpu(None) => {
                (DeviceKind::DefaultDevice, "there is no GPU; install its Vulkan driver".into())
            }
            Device::Gpu(Some(index)) => (
                DeviceKind::DiscreteGpu(index.into()),
                format!("there is no discrete GPU {index}; try --device gpu"),
            ),
            Device::Software => {
                (DeviceKind::Cpu, "there is no software driver; install Mesa's for Vulkan".into())
            }
        };
        let absent = || TrainError::Device(format!("{lack}, or use --device cpu"));
        let opened = burn::tensor::Device::wgpu_options().device_kind(kind).init_with_setup();
        let (device, setup) = opened.map_err(|fault| match fault {
            WgpuInitError::AdapterUnavailable { .. } => absent(),
            fault => TrainError::Device(fault.to_string()),
        })?;
        let adapter = setup.adapter.get_info();
        // wgpu falls back to a software driver, which is far slower than the CPU learner.
        if adapter.device_type == DeviceType::Cpu && self != Device::Software {
            return Err(absent());
        }
        Ok(Some(Gpu { device, name: format!("{} ({})", adapter.name, adapter.backend) }))
    }

    /// `None` for the CPU.
    #[cfg(not(feature = "wgpu"))]
    pub(crate) fn open(self) -> Result<Option<Gpu>, TrainError> {
        match self {
            Device::Cpu => Ok(None),
            _ => Err(TrainError::Device(
                "this uttt was built without GPU support; build it with `--features wgpu`, or use --device cpu".into(),
            )),
        }
    }
}
