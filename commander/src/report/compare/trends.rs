//! Tells a real change in a series of times or measurements from noise.

use crate::record::Seconds;

/// Starting a process on a busy machine can cost this much more from one time to the next.
const SMALLEST_SLOWDOWN: Seconds = 0.2;
/// With fewer times than this their scatter is unknown, so a wider margin is used.
const ENOUGH_TIMES: usize = 3;
const MARGIN: f64 = 1.2;
const WIDE_MARGIN: f64 = 1.5;

/// The smallest jump and the smallest creep that count as drift, as fractions of a measurement's scale.
const SMALLEST_JUMP: f64 = 0.1;
const SMALLEST_CREEP: f64 = 0.05;
/// A slope counts when it is this many of its standard errors.
const SIGNIFICANT_SLOPE: f64 = 5.0;
const FEWEST_FOR_A_SLOPE: usize = 4;

/// Whether even the best of the new times is well beyond the old ones, leaving out their slowest tenth.
pub fn is_slower(before: &[Seconds], now: &[Seconds]) -> bool {
    let before = sorted(before);
    let (Some(&slow), Some(&best)) = (before.iter().nth_back(before.len() / 10), sorted(now).first()) else {
        return false;
    };
    let margin = if before.len() < ENOUGH_TIMES { WIDE_MARGIN } else { MARGIN };
    best > slow * margin && best > slow + SMALLEST_SLOWDOWN
}

/// Whether the values, oldest first, end in a jump or creep one way. `scale` is a change that surely matters.
pub fn is_drifting(values: &[f64], scale: f64) -> bool {
    jumps(values, scale) || creeps(values, scale)
}

pub fn median(values: &[f64]) -> Option<f64> {
    let values = sorted(values);
    let (low, high) = (values.get(values.len().checked_sub(1)? / 2)?, values[values.len() / 2]);
    Some(low.midpoint(high))
}

fn jumps(values: &[f64], scale: f64) -> bool {
    let Some((&last, earlier)) = values.split_last() else { return false };
    let earlier = sorted(earlier);
    let (Some(&low), Some(&high)) = (earlier.first(), earlier.last()) else { return false };
    (last - high).max(low - last) > (SMALLEST_JUMP * scale).max((high - low) / 2.0)
}

/// Fits a line by least squares.
fn creeps(values: &[f64], scale: f64) -> bool {
    if values.len() < FEWEST_FOR_A_SLOPE {
        return false;
    }
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let centred =
        || values.iter().enumerate().map(|(run, value)| (run as f64 - (count - 1.0) / 2.0, value - mean));
    let spread: f64 = centred().map(|(run, _)| run * run).sum();
    let slope = centred().map(|(run, value)| run * value).sum::<f64>() / spread;
    let unexplained: f64 = centred().map(|(run, value)| (value - slope * run).powi(2)).sum();
    let standard_error = (unexplained / (count - 2.0) / spread).sqrt();
    slope.abs() * (count - 1.0) > SMALLEST_CREEP * scale && slope.abs() > SIGNIFICANT_SLOPE * standard_error
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    values
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn a_slowdown_must_be_large_both_in_ratio_and_in_seconds() {
        assert!(is_slower(&[0.1], &[0.6]));
        assert!(!is_slower(&[0.002], &[0.15]));
        assert!(!is_slower(&[10.0], &[14.0]));
        assert!(is_slower(&[10.0, 10.2, 9.9], &[14.0]));
        assert!(!is_slower(&[], &[14.0]) && !is_slower(&[1.0], &[]));
    }

    #[test]
    fn a_time_that_was_seen_before_or_in_one_round_only_is_no_slowdown() {
        assert!(!is_slower(&[1.0, 3.0, 1.0], &[3.1]));
        assert!(!is_slower(&[1.0], &[5.0, 1.1, 5.0]));
    }

    #[test]
    fn one_stall_in_a_long_history_hides_no_slowdown() {
        let mut before = vec![1.0; 9];
        before.push(30.0);
        assert!(is_slower(&before, &[2.0]));
    }

    #[test]
    fn a_jump_and_a_creep_are_drift() {
        assert!(is_drifting(&[28.0, 28.3], 1.0));
        assert!(is_drifting(&[28.0, 27.98, 27.96, 27.93], 1.0));
        assert!(!is_drifting(&[28.0, 28.05], 1.0));
        assert!(!is_drifting(&[28.0; 5], 0.0));
        assert!(!is_drifting(&[28.0], 1.0));
    }

    #[test]
    fn noise_alone_is_hardly_ever_a_change_and_does_not_hide_one() {
        let mut random = StdRng::seed_from_u64(6);
        let (mut slower, mut drifting, mut creeping) = (0, 0, 0);
        for _ in 0..1000 {
            let noise: Vec<f64> = (0..20).map(|_| random.random_range(0.8..1.2)).collect();
            let rising: Vec<f64> =
                (0..).zip(&noise).map(|(run, value)| value + f64::from(run) * 0.05).collect();
            slower += usize::from(is_slower(&noise[..10], &noise[19..]));
            drifting += usize::from(is_drifting(&noise, 1.0));
            creeping += usize::from(is_drifting(&rising, 1.0));
        }
        assert!(slower <= 5 && drifting <= 5 && creeping >= 995, "{slower} {drifting} {creeping}");
    }
}
