//! A small multilayer perceptron in f32, on one thread. `mlp.py` is the same model in PyTorch.

use ndarray::{Array1, Array2, Axis, Zip};

/// Rows in a batch.
pub const SIZES: [usize; 4] = [8, 64, 512, 4096];
const WIDTHS: [usize; 4] = [16, 64, 64, 8];
const LEARNING_RATE: f32 = 0.05;

/// Values in [-1, 1) from integer arithmetic, so that both languages start from the same bits.
pub fn pattern(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        let index = (row * columns + column) as u64 + seed;
        (index * index * 7919 % 65521) as f32 / 32768.0 - 1.0
    })
}

/// Inputs and targets.
pub fn batch(rows: usize) -> (Array2<f32>, Array2<f32>) {
    (pattern(rows, WIDTHS[0], 101), pattern(rows, WIDTHS[3], 202))
}

pub fn mse_loss(prediction: &Array2<f32>, target: &Array2<f32>) -> f32 {
    let mut error = prediction - target;
    error.mapv_inplace(|value| value * value);
    error.sum() / error.len() as f32
}

struct Layer {
    weight: Array2<f32>,
    bias: Array1<f32>,
}

pub struct Mlp {
    layers: Vec<Layer>,
}

impl Default for Mlp {
    fn default() -> Self {
        let layers = WIDTHS.windows(2).zip(1..).map(|(widths, seed)| Layer {
            weight: pattern(widths[1], widths[0], 1000 * seed) / (widths[0] as f32).sqrt(),
            bias: pattern(1, widths[1], 77 * seed).remove_axis(Axis(0)) / 8.0,
        });
        Self {
            layers: layers.collect(),
        }
    }
}

impl Mlp {
    /// Every layer's output, with ReLU on all but the last.
    fn activations(&self, input: &Array2<f32>) -> Vec<Array2<f32>> {
        let mut outputs: Vec<Array2<f32>> = Vec::with_capacity(self.layers.len());
        for (depth, layer) in self.layers.iter().enumerate() {
            let mut output = outputs.last().unwrap_or(input).dot(&layer.weight.t()) + &layer.bias;
            if depth + 1 < self.layers.len() {
                output.mapv_inplace(|value| value.max(0.0));
            }
            outputs.push(output);
        }
        outputs
    }

    pub fn forward(&self, input: &Array2<f32>) -> Array2<f32> {
        self.activations(input).pop().expect("the model has layers")
    }

    /// One step of gradient descent. Returns the loss before it.
    pub fn training_step(&mut self, input: &Array2<f32>, target: &Array2<f32>) -> f32 {
        let mut outputs = self.activations(input);
        let prediction = outputs.pop().expect("the model has layers");
        let loss = mse_loss(&prediction, target);
        let mut gradient = (prediction - target) * (2.0 / target.len() as f32);
        for layer in self.layers.iter_mut().rev() {
            let below = outputs.pop();
            let weight_gradient = gradient.t().dot(below.as_ref().unwrap_or(input));
            let bias_gradient = gradient.sum_axis(Axis(0));
            if let Some(below) = below {
                gradient = gradient.dot(&layer.weight);
                Zip::from(&mut gradient)
                    .and(&below)
                    .for_each(|slope, &value| *slope = if value > 0.0 { *slope } else { 0.0 });
            }
            layer.weight.scaled_add(-LEARNING_RATE, &weight_gradient);
            layer.bias.scaled_add(-LEARNING_RATE, &bias_gradient);
        }
        loss
    }
}
