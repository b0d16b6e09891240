//! Prints what each benchmarked function computes, a line a case, for `check.py`.

use mlp::{batch, mse_loss, Mlp, SIZES};

fn print<'a>(name: &str, size: usize, values: impl IntoIterator<Item = &'a f32>) {
    let values: Vec<String> = values.into_iter().map(f32::to_string).collect();
    println!("{name}/{size} {}", values.join(" "));
}

fn main() {
    for size in SIZES {
        let (input, target) = batch(size);
        let mut model = Mlp::default();
        let prediction = model.forward(&input);
        print("forward_pass", size, &prediction);
        print("mse_loss", size, &[mse_loss(&prediction, &target)]);
        // The outputs after a step depend on every gradient.
        let loss = model.training_step(&input, &target);
        print("training_step", size, model.forward(&input).iter().chain([&loss]));
    }
}
