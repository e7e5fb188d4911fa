//! Reading LLVM's tokens.

pub type Parsed<T> = Result<T, String>;

#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    pub fn peek(&mut self) -> Option<char> {
        self.0 = self.0.trim_ascii_start();
        self.0.chars().next()
    }

    /// Takes punctuation, if it is next.
    pub fn eat(&mut self, text: &str) -> bool {
        self.peek();
        self.0.strip_prefix(text).map(|rest| self.0 = rest).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.unexpected() }
    }

    pub fn unexpected<T>(&self) -> Parsed<T> {
        Err(format!("cannot read `{}`", self.0.chars().take(60).collect::<String>().trim()))
    }

    /// A keyword, a number or a bare name. It is empty if something else is next.
    pub fn word(&mut self) -> &'a str {
        self.peek();
        let is_inside = |c: char| c.is_ascii_alphanumeric() || "_.$-+".contains(c);
        let word;
        (word, self.0) = self.0.split_at(self.0.find(|c| !is_inside(c)).unwrap_or(self.0.len()));
        word
    }

    pub fn peek_word(mut self) -> &'a str {
        self.word()
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && !self.word().is_empty()
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        let start = *self;
        self.word().parse().or_else(|_| start.unexpected())
    }

    pub fn bytes(&mut self) -> Parsed<Vec<u8>> {
        self.expect("\"")?;
        let Some((text, rest)) = self.0.split_once('"') else { return self.unexpected() };
        self.0 = rest;
        let (mut bytes, mut rest) = (Vec::new(), text);
        while let Some((plain, escape)) = rest.split_once('\\') {
            bytes.extend(plain.bytes());
            let code = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            bytes.push(code.unwrap_or(b'\\'));
            rest = escape.get(if code.is_some() { 2 } else { 1 }..).unwrap_or_default();
        }
        bytes.extend(rest.bytes());
        Ok(bytes)
    }

    pub fn string(&mut self) -> Parsed<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// What follows `%` or `@`, which may be quoted.
    pub fn name(&mut self) -> Parsed<String> {
        if self.0.starts_with('"') { self.string() } else { Ok(self.word().to_owned()) }
    }

    /// Goes past the `)` that matches a `(` that has been taken.
    pub fn close_group(&mut self) -> Parsed<()> {
        let (mut depth, mut is_quoted) = (1, false);
        for (at, byte) in self.0.bytes().enumerate() {
            match byte {
                b'"' => is_quoted = !is_quoted,
                b'(' if !is_quoted => depth += 1,
                b')' if !is_quoted => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                self.0 = &self.0[at + 1..];
                return Ok(());
            }
        }
        self.unexpected()
    }

    /// Items with commas between them, up to and including `end`.
    pub fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The number after the last `key` in what is left.
    pub fn trailing<T: std::str::FromStr>(self, key: &str) -> Option<T> {
        Cursor(self.0.rsplit_once(key)?.1).number().ok()
    }
}
