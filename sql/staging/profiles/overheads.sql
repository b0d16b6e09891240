-- One row a call in a PyTorch trace that is neither an operator nor a kernel.
--
-- seq, device, op, names, usec, start_ns, duration_ns, thread: As in `ops`.
-- category: runtime (a launch or a wait, on the host) or transfer (a copy or a fill, on the GPU).
CREATE VIEW overheads AS
SELECT
    run_id,
    seq,
    device,
    category,
    op,
    names,
    usec,
    start_ns,
    duration_ns,
    thread
FROM stored_ops
WHERE category != 'batch' AND NOT is_op(category);
