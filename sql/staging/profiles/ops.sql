-- One row an executed op or kernel, or a batch of them. Where a profiler gave only a summary, a row has several calls.
--
-- seq: The row's place in its run, from 0.
-- device: Where it ran, such as HTP0, cpu, cuda:0 or npu:0.
-- category: op (on an NPU), host (a PyTorch operator), kernel (on a GPU), collective, copy, batch or function
--     (sampled CPU code). Time in one category can overlap time in another.
-- op: The name of the operator, kernel or function.
-- names: The Hexagon op's tensors, the Ascend op's instance, or the PyTorch operator that launched the kernel.
-- layer_path: The modules, ranges or nodes that enclose it, outermost first and joined by /. Where only `names` shows
--     the layer, it reads like `layer 18`.
-- layer: The number of the model's layer, where `layer_path` shows it.
-- stack: A function's callers and then itself, joined by semicolons.
-- dims, dtypes, strides: Its tensors, as `input x input -> output`. The dims of a GPU kernel are its grid and block.
-- kernel: Hexagon's code path with its settings, or the Ascend engine.
-- usec: Self time of all the row's calls, in microseconds. NULL for samples that state no time.
-- cycles: Clock cycles.
-- calls: How many calls the row stands for, or how many samples of a function.
-- pmu: Hardware counters, in the order of the run's tag pmu_events.
-- is_batch: Whether the row is a batch, whose time contains that of its ops.
-- batch_seq: The seq of the first row of its Hexagon batch.
-- start_cycles: When it began on the Hexagon device's cycle counter, unwrapped.
-- start_ns, duration_ns: When it began and how long it lasted with all that it called, in other profilers.
-- thread: The host thread or device stream.
-- details: Other fields: the rest of a Hexagon line, or a CSV file's other columns as JSON.
CREATE VIEW ops AS
SELECT
    run_id,
    seq,
    device,
    category,
    op,
    names,
    layer_of(coalesce(layer_path, names)) AS layer,
    dims,
    dtypes,
    strides,
    kernel,
    usec,
    cycles,
    calls,
    pmu,
    category = 'batch' AS is_batch,
    batch_seq,
    start_cycles,
    start_ns,
    duration_ns,
    thread,
    details,
    layer_path_of(layer_path, names) AS layer_path,
    stack
FROM stored_ops
WHERE category = 'batch' OR is_op(category);
