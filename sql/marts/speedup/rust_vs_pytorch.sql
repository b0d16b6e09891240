-- One row a paired case of PyTorch, the baseline, and Rust. A speedup above 1 means that Rust is faster.
CREATE VIEW rust_vs_pytorch AS
SELECT * FROM speedup('pytorch', 'rust');
