//! Just enough of a big unsigned integer to convert exactly between decimal and binary.

use smallvec::SmallVec;

/// Base 2^32, low limb first, with no zero limb on top.
#[derive(Default)]
pub struct Natural(SmallVec<[u32; 8]>);

impl Natural {
    pub fn new(value: u64) -> Self {
        let mut natural = Self(SmallVec::from_slice(&[value as u32, (value >> 32) as u32]));
        natural.trim();
        natural
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bits(&self) -> u32 {
        self.0.last().map_or(0, |top| self.0.len() as u32 * 32 - top.leading_zeros())
    }

    pub fn low_bits(&self) -> u128 {
        self.0.iter().take(4).rev().fold(0, |value, &limb| value << 32 | u128::from(limb))
    }

    pub fn multiply_add(&mut self, factor: u32, addend: u32) {
        let mut carry = u64::from(addend);
        for limb in &mut self.0 {
            carry += u64::from(*limb) * u64::from(factor);
            *limb = carry as u32;
            carry >>= 32;
        }
        if carry != 0 {
            self.0.push(carry as u32);
        }
    }

    /// Divides, and returns the remainder.
    pub fn divide(&mut self, divisor: u32) -> u32 {
        let mut remainder = 0u64;
        for limb in self.0.iter_mut().rev() {
            let part = remainder << 32 | u64::from(*limb);
            *limb = (part / u64::from(divisor)) as u32;
            remainder = part % u64::from(divisor);
        }
        self.trim();
        remainder as u32
    }

    /// Multiplies by `base` to the power `exponent`, rounding down. True if that lost a fraction.
    pub fn scale(&mut self, base: u32, exponent: i32) -> bool {
        let largest_step = u32::MAX.ilog(base);
        let (mut left, mut inexact) = (exponent.unsigned_abs(), false);
        while left > 0 && !self.is_zero() {
            let step = left.min(largest_step);
            if exponent > 0 {
                self.multiply_add(base.pow(step), 0);
            } else {
                inexact |= self.divide(base.pow(step)) != 0;
            }
            left -= step;
        }
        inexact
    }

    fn trim(&mut self) {
        while self.0.last() == Some(&0) {
            self.0.pop();
        }
    }
}
