//! The scalars of plane rotations, as BLAS defines them.

/// Takes `a`, `b`, `c` and `s`. The first two become `r`, and the `z` that stands for the last two.
pub fn rotation(values: &mut [f64]) {
    let (a, b) = (values[0], values[1]);
    let a_leads = a.abs() > b.abs();
    let r = a.hypot(b).copysign(if a_leads { a } else { b });
    let (c, s) = if r == 0.0 { (1.0, 0.0) } else { (a / r, b / r) };
    let z = match a_leads || r == 0.0 {
        true => s,
        false if c == 0.0 => 1.0,
        false => 1.0 / c,
    };
    values.copy_from_slice(&[r, z, c, s]);
}

/// The matrix, by rows, that the flag and the four entries of a modified rotation stand for.
pub fn modified_matrix([flag, h11, h21, h12, h22]: [f64; 5]) -> Option<[f64; 4]> {
    match flag {
        -2.0 => None,
        ..0.0 => Some([h11, h12, h21, h22]),
        0.0 => Some([1.0, h12, h21, 1.0]),
        _ => Some([h11, 1.0, -1.0, h22]),
    }
}

/// Takes `d1`, `d2`, `x1`, `y1` and those five. Entries that the flag implies are left as they are.
pub fn modified_rotation(values: &mut [f64]) {
    const GAMMA: f64 = 4096.0;
    let (d1, d2, x, y) = (values[0], values[1], values[2], values[3]);
    let (p1, p2) = (d1 * x, d2 * y);
    if d1 >= 0.0 && p2 == 0.0 {
        values[4] = -2.0;
        return;
    }
    let x_leads = (p1 * x).abs() > (p2 * y).abs();
    let u = if x_leads { 1.0 + p2 / p1 * (y / x) } else { 1.0 + p1 / p2 * (x / y) };
    let (mut flag, mut rows, mut d, mut x) = match x_leads {
        true if d1 >= 0.0 && u > 0.0 => {
            (0.0, [[1.0, p2 / p1], [-y / x, 1.0]], [d1 / u, d2 / u], x * u)
        }
        false if d1 >= 0.0 && p2 * y >= 0.0 => {
            (1.0, [[p1 / p2, 1.0], [-1.0, x / y]], [d2 / u, d1 / u], y * u)
        }
        _ => (-1.0, [[0.0; 2]; 2], [0.0; 2], 0.0),
    };
    // Each weight is brought within 1 / γ² and γ².
    for at in 0..2 {
        while d[at] != 0.0 && d[at].is_finite() && d[at].abs().log2().abs() >= 2.0 * GAMMA.log2() {
            let factor = if d[at].abs() < 1.0 { 1.0 / GAMMA } else { GAMMA };
            (flag, d[at], rows[at]) = (-1.0, d[at] / factor / factor, rows[at].map(|h| h * factor));
            x *= if at == 0 { factor } else { 1.0 };
        }
    }
    (values[0], values[1], values[2], values[4]) = (d[0], d[1], x, flag);
    if flag != 0.0 {
        (values[5], values[8]) = (rows[0][0], rows[1][1]);
    }
    if flag != 1.0 {
        (values[6], values[7]) = (rows[1][0], rows[0][1]);
    }
}
