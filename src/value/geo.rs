//! Places on Earth as the scores of a sorted set.
//!
//! Longitude and latitude are each cut into 2^26 steps, and a score interleaves the two numbers, longitude in
//! the odd bits. So every cell of a coarser grid is one range of scores, and a search reads a few ranges.

use core::f64::consts::{FRAC_PI_2, PI};
use core::ops::Range;

/// The radius that Redis uses, in metres.
const EARTH_RADIUS: f64 = 6_372_797.560_856;
/// Where the Web Mercator map ends.
const MAX_LATITUDE: f64 = 85.051_128_78;
const MAX_LONGITUDE: f64 = 180.0;
const STEPS: u32 = 1 << 26;
/// The most cells that a search reads. More would fit its area better, and each costs two lookups.
const MAX_CELLS: i64 = 12;

/// In degrees.
#[derive(Clone, Copy, Default)]
pub struct Point {
    pub longitude: f64,
    pub latitude: f64,
}

/// The step that holds `degrees`, on an axis from `-most` to `most`. `most` itself is one past the last step.
fn step(degrees: f64, most: f64) -> i64 {
    ((degrees + most) / (2.0 * most) * f64::from(STEPS)).floor() as i64
}

/// Taylor's series, for angles from -π to π. The standard library's takes any angle, for 3 KB of the wasm's budget.
#[inline(never)]
fn sin(angle: f64) -> f64 {
    /// What `PI` lacks of π.
    const REST_OF_PI: f64 = 1.224_646_799_147_353_2e-16;
    let x = if angle.abs() > FRAC_PI_2 { (PI - angle.abs() + REST_OF_PI).copysign(angle) } else { angle };
    const FACTORS: [f64; 11] = {
        let (mut factors, mut n) = ([0.0; 11], 1);
        while n <= 11 {
            factors[11 - n] = 1.0 / (2 * n * (2 * n + 1)) as f64;
            n += 1;
        }
        factors
    };
    x - x * FACTORS.iter().fold(0.0, |rest, factor| x * x * factor * (1.0 - rest))
}

fn cos(angle: f64) -> f64 {
    sin(FRAC_PI_2 - angle.abs())
}

fn middle(step: u32, most: f64) -> f64 {
    let edge = |step: u32| -most + f64::from(step) / f64::from(STEPS) * (2.0 * most);
    ((edge(step) + edge(step.wrapping_add(1))) / 2.0).max(-most).min(most)
}

/// The bits that are in use when a number is spread out in groups of 1, 2, 4 and so on.
const GROUPS: [u64; 6] = [
    0x5555_5555_5555_5555,
    0x3333_3333_3333_3333,
    0x0f0f_0f0f_0f0f_0f0f,
    0x00ff_00ff_00ff_00ff,
    0x0000_ffff_0000_ffff,
    0x0000_0000_ffff_ffff,
];

#[inline(never)]
fn interleave(column: i64, row: i64) -> u64 {
    let spread = |step| (0..5).rev().fold(step as u64, |bits, at| (bits | bits << (1 << at)) & GROUPS[at]);
    spread(column) << 1 | spread(row)
}

fn even_bits(bits: u64) -> u32 {
    (0..5).fold(bits & GROUPS[0], |bits, at| (bits | bits >> (1 << at)) & GROUPS[at + 1]) as u32
}

fn radians(degrees: f64) -> f64 {
    degrees * (PI / 180.0)
}

impl Point {
    pub fn is_on_the_map(self) -> bool {
        self.longitude.abs() <= MAX_LONGITUDE && self.latitude.abs() <= MAX_LATITUDE
    }

    /// The middle of a score's cell. A score that no place has gives what Redis gives on x86.
    #[inline(never)]
    pub fn from_score(score: f64) -> Self {
        let bits = match score {
            ..0.0 => score as i64 as u64,
            _ if score < u64::MAX as f64 => score as u64,
            _ => 0,
        };
        Self {
            longitude: middle(even_bits(bits >> 1), MAX_LONGITUDE),
            latitude: middle(even_bits(bits), MAX_LATITUDE),
        }
    }

    pub fn score(self) -> f64 {
        self.bits(MAX_LATITUDE) as f64
    }

    /// The standard geohash, whose grid reaches the poles. As in Redis, the last letter is padding.
    pub fn geohash(self) -> [u8; 11] {
        let (bits, mut text) = (self.bits(90.0), [b'0'; 11]);
        for (at, letter) in text[..10].iter_mut().enumerate() {
            *letter = b"0123456789bcdefghjkmnpqrstuvwxyz"[(bits >> (47 - 5 * at)) as usize % 32];
        }
        text
    }

    /// Metres along a great circle, by the haversine formula.
    #[inline(never)]
    pub fn distance(self, other: Self) -> f64 {
        let (from, to) = (radians(self.latitude), radians(other.latitude));
        let across = sin((radians(other.longitude) - radians(self.longitude)) / 2.0);
        if across == 0.0 {
            return EARTH_RADIUS * (to - from).abs();
        }
        let along = sin((to - from) / 2.0);
        2.0 * EARTH_RADIUS * (along * along + cos(from) * cos(to) * across * across).min(1.0).sqrt().asin()
    }

    fn bits(self, max_latitude: f64) -> u64 {
        interleave(step(self.longitude, MAX_LONGITUDE), step(self.latitude, max_latitude))
    }
}

/// Sizes are in metres.
#[derive(Clone, Copy)]
pub enum Area {
    Circle { radius: f64 },
    Box { width: f64, height: f64 },
}

impl Area {
    /// The distance from `centre` to `point`, if that lies in the area.
    pub fn reaches(self, centre: Point, point: Point) -> Option<f64> {
        match self {
            Self::Circle { radius } => Some(centre.distance(point)).filter(|&distance| distance <= radius),
            Self::Box { width, height } => {
                let corner = Point { latitude: point.latitude, ..centre };
                (centre.distance(corner) <= height / 2.0 && point.distance(corner) <= width / 2.0)
                    .then(|| centre.distance(point))
            }
        }
    }

    /// Ranges of scores that do not overlap, and between them hold every place in the area.
    pub fn cover(self, centre: Point) -> Vec<Range<u64>> {
        let (sideways, upwards) = match self {
            Self::Circle { radius } => (radius, radius),
            Self::Box { width, height } => (width / 2.0, height / 2.0),
        };
        let rise = (upwards / EARTH_RADIUS).to_degrees().min(180.0);
        // Meridians are closest at the edge that is nearest a pole, so the area spans the most of them there.
        let narrowest = cos(radians((centre.latitude.abs() + rise).min(MAX_LATITUDE)));
        let half_angle = (sideways / EARTH_RADIUS).min(PI) / 2.0;
        let reach = 2.0 * (sin(half_angle) / narrowest).min(1.0).asin().to_degrees();

        // One more step on each side absorbs rounding. Columns wrap around, and rows do not.
        let steps = i64::from(STEPS);
        let span = |at: f64, by: f64, most| (step(at - by, most) - 1, step(at + by, most) + 1);
        let (west, east) = span(centre.longitude, reach, MAX_LONGITUDE);
        let (south, north) = span(centre.latitude, rise, MAX_LATITUDE);
        let (south, top) = (south.max(0), north.min(steps - 1));
        let columns = |shift: u32| ((east >> shift) - (west >> shift) + 1).min(steps >> shift);
        let mut shift = 0;
        while columns(shift) * ((top >> shift) - (south >> shift) + 1) > MAX_CELLS {
            shift += 1;
        }
        let mut ranges = Vec::new();
        for column in (west >> shift..).take(columns(shift) as usize) {
            for row in south >> shift..(top >> shift) + 1 {
                let start = interleave((column << shift) & (steps - 1), row << shift);
                ranges.push(start..start + (1 << (2 * shift)));
            }
        }
        // Places exactly on the map's eastern or northern edge are one step past the grid.
        if west < 0 || east >= steps || north >= steps {
            ranges.push(1 << 52..1 << 54);
        }
        ranges
    }
}
