-- One row a traced interval on a thread of a Hexagon device.
--
-- device: The device, such as HTP0.
-- thread: 0 to 9 are the HVX workers, and 10 is HMX.
-- event: What the thread did, such as DMA or HVX_COMP.
-- info: The tile or queue slot.
-- start_cycles, end_cycles: On the device's cycle counter, unwrapped. NULL where the log lacks the record.
-- batch_seq: The `ops.batch_seq` of its batch.
-- first_seq, last_seq: The `ops.seq` of the first and the last op that it overlaps; NULL between ops.
CREATE VIEW spans AS
SELECT
    run_id,
    device,
    thread,
    event,
    info,
    start_cycles,
    end_cycles,
    batch_seq,
    first_seq,
    last_seq
FROM stored_spans
WHERE event IS NOT NULL;
