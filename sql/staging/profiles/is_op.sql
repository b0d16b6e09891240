-- Whether rows of a category count as ops. Batches contain ops; the other two are PyTorch's overheads.
CREATE MACRO is_op(op_category) AS op_category NOT IN ('batch', 'runtime', 'transfer');
