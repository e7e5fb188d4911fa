//! C's formatting, applied on the host to values that a device recorded.

/// One conversion of `printf`. Its value is recorded as 64 bits, and a float as an `f64`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conversion {
    /// Any of `-+ #0`.
    pub flags: String,
    /// The least number of characters.
    pub width: Count,
    /// What follows the dot.
    pub precision: Count,
    /// The size of an integer in bits.
    pub bits: u32,
    /// The last character, such as `d`.
    pub letter: char,
    /// The position of the value. The bytes of a string fill the values from there to its zero.
    pub value: usize,
}

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// It is not given.
    Absent,
    /// It is in the format.
    Fixed(u16),
    /// It is the `int` at this position.
    Value(usize),
}

impl Count {
    fn get(self, values: &[u64]) -> Option<i32> {
        match self {
            Self::Absent => None,
            Self::Fixed(count) => Some(count.into()),
            Self::Value(at) => Some((*values.get(at)? as i32).clamp(-0xffff, 0xffff)),
        }
    }
}

impl Conversion {
    /// The text for the recorded values.
    pub fn render(&self, values: &[u64]) -> String {
        let bits = values.get(self.value).copied().unwrap_or(0);
        let precision = self.precision.get(values).and_then(|count| usize::try_from(count).ok());
        let (prefix, body, pads_with_zeros) = match self.letter {
            'c' => (String::new(), String::from_utf8_lossy(&[bits as u8]).into_owned(), false),
            's' => {
                let bytes = values.iter().skip(self.value).flat_map(|word| word.to_le_bytes());
                let bytes = bytes.take_while(|&byte| byte != 0).take(precision.unwrap_or(!0));
                (String::new(), String::from_utf8_lossy(&Vec::from_iter(bytes)).into(), false)
            }
            'p' if bits == 0 => (String::new(), "(nil)".to_owned(), false),
            'p' => ("0x".to_owned(), format!("{bits:x}"), true),
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' => {
                let (prefix, digits) = self.integer(bits, precision);
                (prefix, digits, precision.is_none())
            }
            _ => {
                let value = f64::from_bits(bits);
                let hex = if value.is_finite() && "aA".contains(self.letter) { "0x" } else { "" };
                let prefix = format!("{}{hex}", self.sign(value.is_sign_negative()));
                (prefix, self.float(value.abs(), precision), value.is_finite())
            }
        };
        let width = self.width.get(values).unwrap_or(0);
        let room = (width.unsigned_abs() as usize).saturating_sub(prefix.len() + body.len());
        let text = if self.has('-') || width < 0 {
            format!("{prefix}{body}{}", " ".repeat(room))
        } else if self.has('0') && pads_with_zeros {
            format!("{prefix}{}{body}", "0".repeat(room))
        } else {
            format!("{}{prefix}{body}", " ".repeat(room))
        };
        if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match () {
            _ if is_negative => "-",
            _ if self.has('+') => "+",
            _ if self.has(' ') => " ",
            _ => "",
        }
    }

    fn integer(&self, bits: u64, precision: Option<usize>) -> (String, String) {
        let unused = 64 - self.bits;
        let (signed, unsigned) = ((bits << unused) as i64 >> unused, bits << unused >> unused);
        let (prefix, digits) = match self.letter {
            'd' | 'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            'u' => ("", unsigned.to_string()),
            'o' => ("", format!("{unsigned:o}")),
            _ => (if self.has('#') && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        let (digits, least) = (digits.trim_start_matches('0'), precision.unwrap_or(1));
        let least = least.max(digits.len() + usize::from(self.letter == 'o' && self.has('#')));
        (prefix.to_owned(), format!("{digits:0>least$}"))
    }

    /// `value` is not negative.
    fn float(&self, value: f64, precision: Option<usize>) -> String {
        let scientific = |decimals: usize| {
            let text = format!("{value:.decimals$e}");
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            (digits.to_owned(), exponent.parse::<i32>().unwrap_or(0))
        };
        let decimals = precision.unwrap_or(6);
        let (mut digits, suffix) = match self.letter.to_ascii_lowercase() {
            _ if value.is_nan() => return "nan".to_owned(),
            _ if value.is_infinite() => return "inf".to_owned(),
            'f' => (format!("{value:.decimals$}"), String::new()),
            'e' => {
                let (digits, exponent) = scientific(decimals);
                (digits, format!("e{exponent:+03}"))
            }
            'a' => hexadecimal(value, precision),
            _ => {
                let last = decimals.max(1) - 1;
                let (digits, suffix) = match scientific(last) {
                    (_, exponent) if (-4..=last as i32).contains(&exponent) => {
                        let decimals = (last as i32 - exponent).min(0xffff) as usize;
                        (format!("{value:.decimals$}"), String::new())
                    }
                    (digits, exponent) => (digits, format!("e{exponent:+03}")),
                };
                if self.has('#') || !digits.contains('.') {
                    (digits, suffix)
                } else {
                    (digits.trim_end_matches('0').trim_end_matches('.').to_owned(), suffix)
                }
            }
        };
        if self.has('#') && !digits.contains('.') {
            digits.push('.');
        }
        digits + &suffix
    }
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let (biased, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) as i32 - 1023 };
    let shown = precision.unwrap_or(13 - fraction.trailing_zeros().min(52) as usize / 4);
    let unit = 1u64 << (4 * 13usize.saturating_sub(shown));
    let whole = u64::from(biased != 0) << 52 | fraction;
    let rounds_up = 2 * (whole % unit) + whole / unit % 2 > unit;
    let digits = format!("{:014x}", whole + u64::from(rounds_up) * unit);
    let (first, rest) = digits.split_at(1);
    let dot = if shown == 0 { "" } else { "." };
    (format!("{first}{dot}{rest:0<shown$.shown$}"), format!("p{exponent:+}"))
}
