use std::hint::black_box;
use std::time::Duration;

use criterion::{criterion_group, criterion_main, BenchmarkId, Criterion};
use mlp::{batch, mse_loss, Mlp, SIZES};

fn cases(criterion: &mut Criterion) {
    for size in SIZES {
        let (input, target) = batch(size);
        let mut model = Mlp::default();
        let prediction = model.forward(&input);
        criterion.bench_with_input(BenchmarkId::new("forward_pass", size), &input, |bencher, input| {
            bencher.iter(|| model.forward(input))
        });
        criterion.bench_with_input(BenchmarkId::new("mse_loss", size), &target, |bencher, target| {
            bencher.iter(|| mse_loss(black_box(&prediction), target))
        });
        criterion.bench_with_input(BenchmarkId::new("training_step", size), &input, |bencher, input| {
            bencher.iter(|| model.training_step(input, black_box(&target)))
        });
    }
}

// As many samples, and as much time, as bench.py takes.
fn brief() -> Criterion {
    Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(250))
        .measurement_time(Duration::from_secs(1))
        .nresamples(10_000)
}

criterion_group! { name = benches; config = brief(); targets = cases }
criterion_main!(benches);
