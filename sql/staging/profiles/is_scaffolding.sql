-- Whether a frame tells nothing as a caller: it is a harness's, a standard library's or unknown, or starts a program.
CREATE MACRO is_scaffolding(frame) AS is_harness_frame(frame) OR regexp_matches(
    frame,
    '^[<&]*(?:core|std|alloc)::|^(?:\[|__|runtime\.|<module>)|^(?:_start|(?:\w+::)?main|start_thread|clone3?)$|runpy'
);
