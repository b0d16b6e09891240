-- Who wins between two rows of sweep_points: the one whose interval lies wholly below the other's.
CREATE MACRO sweep_verdict(low, high, cpu) AS CASE
    WHEN cpu IS NULL THEN 'no_baseline'
    WHEN low IS NULL OR cpu.low_s IS NULL THEN 'too_few_samples'
    WHEN high < cpu.low_s THEN 'accelerator'
    WHEN cpu.high_s < low THEN 'cpu'
    ELSE 'tie'
END;
