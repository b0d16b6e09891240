-- The words that say, in a benchmark's or a backend's name, where it ran.
CREATE MACRO device_words() AS [
    'cpu', 'gpu', 'cuda', 'metal', 'mps', 'vulkan', 'opencl', 'rocm', 'hip', 'sycl', 'xpu', 'wgpu', 'webgpu',
    'npu', 'ascend', 'hexagon', 'dsp', 'tpu', 'fpga'
];
